/** What every part of the console shares: the signed-in client, and the leaderboard that is being operated. */
import { leaderboardName } from "../shared/choices.js";

const PERIOD_SHAPES = { monthly: /^\d{4}-\d\d$/, weekly: /^\d{4}-W\d\d$/, daily: /^\d{4}-\d\d-\d\d$/ };

const events = new EventTarget();

/** Joins the pieces of a path, escaping the values: path`/v1/players/${id}`. */
export const path = (pieces, ...values) => String.raw(pieces, ...values.map(encodeURIComponent));

/** crypto.randomUUID is missing on plain HTTP, which a console on a venue's network may well be. */
export const randomId = () => [...crypto.getRandomValues(new Uint32Array(3))].map((part) => part.toString(36)).join("");

export const desk = {
  admin: null,
  boards: [],
  board: null,
  /** "" for the board's season, or a window, or a period. */
  period: "",

  get leaderboard() {
    return leaderboardName(this.board, this.period);
  },

  /** The board that takes reports: a team board's results are those of its players. */
  get source() {
    return this.boards.find(({ board }) => board === this.board.teams_of) ?? this.board;
  },

  /** The chosen period, if a report would have to name it. */
  get season() {
    const { windows } = this.board;
    if (!this.period || windows.includes(this.period)) return undefined;
    const window = windows.find((each) => PERIOD_SHAPES[each]?.test(this.period)) ?? "named";
    return window === windows[0] ? this.period : undefined;
  },

  /** `chosen`: another leaderboard. `tab`: another tab. `changed`: the operator did something. */
  on: (name, listener) => events.addEventListener(name, () => listener()),
  announce: (name) => events.dispatchEvent(new Event(name)),

  /** An operator change. A lost answer is asked for once more, under the same key, so it cannot happen twice. */
  async change(method, to, body, query) {
    const headers = { "Idempotency-Key": randomId() };
    const send = () => this.admin.request(method, `${to}?${new URLSearchParams({ wait: true, ...query })}`, body ?? {}, headers);
    await send().catch((error) => (error.code === "unreachable" ? send() : Promise.reject(error)));
    this.announce("changed");
  },
};
