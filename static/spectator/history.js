/** The followed player's rank in each period of the leaderboard's window. */
import { showForm } from "./form.js";

const { partsOf, periodName } = RankcastUI;
const PERIODS = 12;

export class History {
  #subject;
  #standings = [];

  constructor(client) {
    this.client = client;
  }

  forget() {
    this.#subject = undefined;
    this.#standings = [];
  }

  /** Earlier periods are read once. The one on screen takes its rank from `view`, so it moves with the card. */
  async show({ board, player, split }, view, leaderboard) {
    const period = partsOf(leaderboard)[1];
    // A history has overall ranks, which a split's rank must not be mixed into.
    this.live = Object.keys(split).length ? undefined : { period, rank: view.rank };
    const path = Rankcast.paths.history(board.board, player, { window: windowOf(board, period), limit: PERIODS });
    const subject = path + period;
    if (subject !== this.#subject) {
      this.#subject = subject;
      const standings = await this.client.get(path).catch(() => []);
      if (subject !== this.#subject) return;
      this.#standings = standings.reverse();
    }
    const headings = this.#standings.map((standing) => shortName(standing.period));
    const ranks = this.#standings.map(
      (standing) => (standing.period === this.live?.period ? this.live : standing).rank,
    );
    showForm(this.live ? "Rank by period" : "Overall rank by period", headings, ranks);
  }
}

/** All time is one period, so beside it the chart is of the board's season. */
function windowOf({ windows, current, periods }, period) {
  const own =
    windows.find((window) => current[window] === period) ?? periods.find((known) => known.period === period)?.window;
  return [own, ...windows].find((window) => window && window !== "all-time");
}

/** "Oct", "W41" or "5 Oct". */
function shortName(period) {
  if (/^\d{4}-W\d\d$/.test(period)) return period.slice("2026-".length);
  const date = /^\d{4}-\d\d(-\d\d)?$/.exec(period);
  if (!date || isNaN(new Date(period))) return periodName(period);
  return new Date(period).toLocaleDateString(undefined, { timeZone: "UTC", month: "short", day: date[1] && "numeric" });
}
