/** The chart of a tournament: each entrant's rank, match by match. */
import { PAGE_SIZE, linkTo } from "./address.js";
import { plot } from "./plot.js";

const { byId, h, hueOf, matchHeadings, matchIds } = RankcastUI;
const LEADERS = 3; // Their lines stand out until one is chosen.
export const CHARTED = { matches: 30, ranks: true };

export class Progress {
  #pointedAt;

  constructor() {
    const chart = byId("chart");
    const onPoint = ({ target }) => this.#point(target.closest("[data-player]"));
    chart.addEventListener("focusin", onPoint);
    chart.onpointerover = onPoint;
    chart.onpointerleave = () => this.#point(null);
  }

  static path({ leaderboard, page, split, charted }) {
    const rows = { limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE };
    return charted ? Rankcast.paths.top(leaderboard, { ...rows, ...CHARTED, ...split }) : undefined;
  }

  moveTo({ player, charted }, isNewView) {
    this.followed = player;
    byId("chart").hidden = !charted;
    if (isNewView) byId("chart").replaceChildren();
  }

  show({ data: rows }) {
    const headings = matchHeadings(matchIds(rows));
    if (!headings.length) return byId("chart").replaceChildren();
    // Those who share a rank still need a line each for their names, so a name's place is counted, not its rank.
    const places = rows.map((_, index) => rows[0].rank + index);
    const lines = rows.map((row, index) => ({ id: row.player_id, ranks: ranksOf(row), endsAt: places[index] }));
    const description = "Each entrant's rank after each match. Their names follow, with those ranks.";
    const parts = plot({
      lines,
      headings,
      top: places[0] - 0.5,
      bottom: places.at(-1) + 0.5,
      ticks: places,
      description,
    });
    const focused = document.activeElement.closest("#chart [data-player]")?.dataset.player;
    const names = rows.map(nameOf);
    byId("chart").replaceChildren(...parts, h("ol.plot-names", null, names));
    names.find((name) => name.dataset.player === focused)?.firstChild.focus({ preventScroll: true });
    this.#highlight();
  }

  #point(element) {
    this.#pointedAt = element?.dataset.player;
    this.#highlight();
  }

  #highlight() {
    const parts = [...byId("chart").querySelectorAll("[data-player]")];
    const chosen = this.#pointedAt ?? this.followed;
    const names = [...byId("chart").querySelectorAll("li")].map((name) => name.dataset.player);
    const strong = names.includes(chosen) ? [chosen] : names.slice(0, LEADERS);
    for (const part of parts) part.classList.toggle("faint", !strong.includes(part.dataset.player));
  }
}

export function ranksOf(row) {
  return row.matches.map((result) => result.rank);
}

function nameOf(row) {
  const story = `${row.name}: ${ranksOf(row)
    .map((rank) => rank ?? "–")
    .join(", ")}`;
  const link = h(
    "a",
    { href: linkTo({ player: row.player_id }), dir: "auto", title: story, "aria-label": story },
    row.name,
  );
  const item = h("li", { "data-player": row.player_id }, link);
  item.style.setProperty("--hue", hueOf(row.player_id));
  return item;
}
