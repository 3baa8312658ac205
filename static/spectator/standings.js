/** The main table: one page of the leaderboard, or what to do when there is none. */
import { leaderboardName } from "../shared/choices.js";
import { NO_SPLIT, PAGE_SIZE, go, linkTo } from "./address.js";
import { detail } from "./labels.js";

const { Table, byId, h, isTournament, periodName, statNames, tableRules } = RankcastUI;
const STATS = 4;
const MATCHES = 12;
const SUGGESTED_PERIODS = 12;

export class Standings {
  table = new Table(byId("table"), { link: (player) => linkTo({ player }), detail });

  constructor() {
    byId("previous").onclick = () => this.#turnTo(this.place.page - 1);
    byId("next").onclick = () => this.#turnTo(this.place.page + 1);
  }

  /** One row more than a page is asked for, to know whether there is a next page. */
  static path({ leaderboard, board, page, split }) {
    const matches = board && isTournament(board) ? MATCHES : undefined;
    return Rankcast.paths.top(leaderboard, { limit: PAGE_SIZE + 1, offset: (page - 1) * PAGE_SIZE, matches, ...split });
  }

  /** While a page turns, the last one stays, dimmed. Another leaderboard's rows go at once, however long the wait. */
  moveTo(place, isNewView) {
    const { board = {}, leaderboard, split, charted } = place;
    const subject = JSON.stringify([leaderboard, split, tableRules(board)]);
    this.place = place;
    if (subject !== this.subject) {
      const stats = statNames(board).filter((name) => name !== "played");
      this.table.reset(board, { columns: ["matches", ...stats.slice(0, STATS)], arrows: "match" });
      this.#showMessage([h("p", null, "Waiting for the table…")]);
      byId("pages").hidden = true;
    }
    this.subject = subject;
    this.table.highlight(place.player);
    byId("standings").setAttribute("aria-busy", isNewView);
    byId("standings").classList.toggle("charted", charted);
    byId("views").hidden = !isTournament(board);
    for (const link of byId("views").children) {
      link.href = linkTo({ view: link.dataset.view });
      link.setAttribute("aria-current", Boolean(link.dataset.view) === charted && "page");
    }
  }

  show({ data, path, leaderboard }) {
    const { page } = this.place;
    const rows = data.slice(0, PAGE_SIZE);
    const first = (page - 1) * PAGE_SIZE + 1;
    this.#showMessage(rows.length ? [] : this.#whyEmpty(leaderboard));
    this.table.show(rows, path + leaderboard);
    byId("pages").hidden = !rows.length || (page === 1 && data.length <= PAGE_SIZE);
    byId("previous").disabled = page === 1;
    byId("next").disabled = data.length <= PAGE_SIZE;
    byId("range").textContent = `${first.toLocaleString()} – ${(first + rows.length - 1).toLocaleString()}`;
    if (this.wanted) this.locate(this.wanted);
  }

  showProblem(message) {
    byId("pages").hidden = true;
    this.#showMessage([h("h2", null, "This leaderboard cannot be shown"), h("p", null, message)]);
  }

  /** Scrolls to a player, as soon as they are in the table. */
  locate(player) {
    const isWaiting = byId("standings").getAttribute("aria-busy") === "true";
    const row = isWaiting ? undefined : this.table.rows.get(player);
    this.wanted = isWaiting ? player : undefined;
    row?.element.scrollIntoView({ block: "center" });
    row?.name.focus({ preventScroll: true });
  }

  #showMessage(parts) {
    byId("standings").setAttribute("aria-busy", false);
    byId("empty").replaceChildren(...parts);
    byId("empty").hidden = !parts.length;
    byId("table").hidden = parts.length > 0;
  }

  #whyEmpty(leaderboard) {
    const { board, page, split } = this.place;
    const link = (changes, text) => h("a", { href: linkTo({ ...changes, page: null }) }, text);
    if (page > 1) return [h("h2", null, "The table ends before this page"), link({}, "Back to the top")];
    const others = (board?.periods ?? [])
      .map(({ period }) => [leaderboardName(board, period), periodName(period)])
      .filter(([name]) => name !== leaderboard)
      .slice(0, SUGGESTED_PERIODS)
      .map(([name, text]) => link({ leaderboard: name }, text));
    if (Object.keys(split).length) others.unshift(link(NO_SPLIT, "Overall"));
    return [
      h("h2", null, "No results here yet"),
      h("p", null, others.length ? "These have some:" : "The table fills by itself as they come in."),
      h("div.line", null, others),
    ];
  }

  #turnTo(page) {
    go(linkTo({ page: page > 1 && page }));
    scrollTo(0, 0);
  }
}
