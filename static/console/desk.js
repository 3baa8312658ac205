/** What every part of the console shares: the signed-in client, and the leaderboard that is being operated. */
import { leaderboardName } from "../shared/choices.js";
import { randomId, unlessRefused, withQuery } from "./api.js";
import { windowOf } from "./periods.js";

const events = new EventTarget();

export const desk = {
  /** The Rankcast client, with the operator's key. */
  client: null,
  /** The key's `name`, `role` and `boards`. */
  key: null,
  /** The chosen board's entry. */
  board: null,
  /** The entry of the board that takes its reports: itself, or the board whose teams it ranks. */
  source: null,
  /** "" for the board's season, or a window, or a period. */
  period: "",

  get leaderboard() {
    return leaderboardName(this.board, this.period);
  },

  /** The period that is on the two tables. */
  get shownPeriod() {
    return this.board.current[this.period || this.board.windows[0]] ?? this.period;
  },

  /** The chosen period, if a report would have to name it. */
  get season() {
    const { windows } = this.board;
    if (!this.period || windows.includes(this.period)) return undefined;
    return windowOf(this.board, this.period) === windows[0] ? this.period : undefined;
  },

  /**
   * Listens for one or more events.
   * `chosen`: another leaderboard. `rules`: the same board, with another definition or current period.
   * `tab`: another tab. `changed`: the operator did something. `leaders`: the top of the table moved.
   */
  on(names, listener) {
    for (const name of [names].flat()) events.addEventListener(name, () => listener());
  },

  announce(name) {
    events.dispatchEvent(new Event(name));
  },

  /**
   * Makes an operator's change, and resolves to the message for it: `done`, with a caveat if the server has not ranked
   * the change yet. A lost answer is asked for once more under the same key, so the change cannot happen twice.
   */
  async change(method, address, { body = {}, query, etag, done = "" } = {}) {
    const headers = { "Idempotency-Key": randomId() };
    if (etag) headers["If-Match"] = etag;
    const send = () => this.client.exchange(method, withQuery(address, { wait: true, ...query }), body, headers);
    const answer = (await unlessRefused(send(), "unreachable")) ?? (await send());
    this.announce("changed");
    return answer.status === 202 ? `${done} The tables do not show it yet, because ranking is behind.` : done;
  },
};
