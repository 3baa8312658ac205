/** Who is on the table of the board that takes reports: for suggesting ids, and filling in names and teams. */
import { leaderboardName } from "../shared/choices.js";
import { Watch } from "../shared/watch.js";
import { desk } from "./desk.js";

const { byId, h } = RankcastUI;
const LEADERS = 100;
const LOOKED_UP_AT_ONCE = 500; // The most that a friends view takes.

/** The rows of the leading players, by id, in rank order. */
export const leaders = new Map();

const playersLeaderboard = () => leaderboardName(desk.source, desk.period);

/** Offers ids to the fields that use a datalist. It is left alone while they stay the same, since it may be open. */
export function suggest(list, rows) {
  const ids = JSON.stringify(rows.map((row) => row.player_id).sort());
  if (list.dataset.ids === ids) return;
  list.dataset.ids = ids;
  list.replaceChildren(...rows.map((row) => h("option", { value: row.player_id }, row.name)));
}

/** Resolves to the rows of those of these players who are on the table, by id. Typing goes on if it cannot be read. */
export async function findStandings(ids) {
  const found = new Map(leaders);
  const others = [...new Set(ids)].filter((id) => !found.has(id));
  for (let start = 0; start < others.length; start += LOOKED_UP_AT_ONCE) {
    const players = others.slice(start, start + LOOKED_UP_AT_ONCE);
    const request = desk.client.request("POST", Rankcast.paths.friends(playersLeaderboard()), { players });
    for (const row of await request.catch(() => [])) found.set(row.player_id, row);
  }
  return found;
}

function setLeaders(rows) {
  leaders.clear();
  for (const row of rows) leaders.set(row.player_id, row);
  suggest(byId("known"), rows);
  desk.announce("leaders");
}

export function startStandings() {
  const watch = new Watch(
    desk.client,
    (update) => setLeaders(update.data),
    () => setLeaders([]),
  );
  desk.on("chosen", () => {
    if (watch.set(Rankcast.paths.top(playersLeaderboard(), { limit: LEADERS }))) leaders.clear();
  });
}
