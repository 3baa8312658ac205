/** Finds the line of the table on which a player stands. Under shared or dense ties, or an estimate, it is not their rank. */
const { Scores } = RankcastUI;
const ROWS_PER_READ = 1000;

/** Resolves to the number of rows above the player, or to undefined if they have left the table. */
export async function positionOf(client, { leaderboard, split, board }, view) {
  if (view.exact && board.ties === "earliest") return view.rank - 1;
  const read = (offset, limit) => client.get(Rankcast.paths.top(leaderboard, { offset, limit, ...split }));
  const isAbove = view.exact ? byRankAndId(view) : byScore(view, new Scores(board));

  let low = view.exact ? view.rank - 1 : 0;
  let high = view.players;
  while (high - low > ROWS_PER_READ) {
    const middle = Math.floor((low + high) / 2);
    const [row] = await read(middle, 1);
    if (row && isAbove(row)) low = middle + 1;
    else high = middle;
  }

  // An estimate is searched for by score alone, so the player may be anywhere among those who have that score.
  for (let offset = low; ; offset += ROWS_PER_READ) {
    const rows = await read(offset, ROWS_PER_READ);
    const index = rows.findIndex((row) => row.player_id === view.player_id);
    if (index >= 0) return offset + index;
    const last = rows[ROWS_PER_READ - 1];
    if (!last || !(isAbove(last) || last.score === view.score)) return undefined;
  }
}

/** Players who share a rank are in the order of their ids' bytes. */
function byRankAndId(view) {
  const bytes = (id) => Array.from(new TextEncoder().encode(id), (byte) => String.fromCharCode(byte)).join("");
  return (row) => row.rank < view.rank || (row.rank === view.rank && bytes(row.player_id) < bytes(view.player_id));
}

function byScore(view, scores) {
  return (row) => scores.improves(Scores.exact(view.score), Scores.exact(row.score));
}
