/** A short list of who has just scored among the rows on screen. */
import { linkTo } from "./address.js";

const { Scores, byId, h } = RankcastUI;
const KEPT = 7;
const PER_UPDATE = 2; // A busy board changes dozens of rows at once; the list stays readable.

export class Moves {
  #rows = new Map();

  clear() {
    this.#rows.clear();
    byId("move-list").replaceChildren();
  }

  show({ data, path, leaderboard }, scores) {
    const list = byId("move-list");
    if (this.subject !== path + leaderboard) this.clear();
    this.subject = path + leaderboard;
    const before = this.#rows;
    this.#rows = new Map(data.map((row) => [row.player_id, row]));
    if (list.matches(":hover, :focus-within")) return; // Hold still for someone who is picking a name.
    const climb = (row) => before.get(row.player_id).rank - row.rank;
    const changed = data.filter((row) => before.has(row.player_id) && before.get(row.player_id).score !== row.score);
    for (const row of changed.sort((one, other) => climb(other) - climb(one)).slice(0, PER_UPDATE)) {
      const [from, to] = [Scores.exact(before.get(row.player_id).score), Scores.exact(row.score)];
      const verb = ["down to", "stays", "up to"][Math.sign(climb(row)) + 1];
      list.prepend(
        h(
          "li",
          null,
          h("a.name", { href: linkTo({ player: row.player_id }), dir: "auto" }, row.name),
          h("span.muted", null, `${verb} #${row.rank}`),
          h(scores.improves(from, to) ? "b.up" : "b.down", null, scores.signed(to - from)),
        ),
      );
      list.children[KEPT]?.remove();
    }
  }
}
