/** The card of the followed player: their place, the gap to the next one, and their neighbours. */
import { NO_SPLIT, PAGE_SIZE, go, linkTo } from "./address.js";
import { hideForm, showForm } from "./form.js";
import { History } from "./history.js";
import { splitLabel } from "./labels.js";
import { positionOf } from "./position.js";
import { CHARTED, ranksOf } from "./progress.js";

const { Scores, Table, byId, h, isTournament, neighbourhood, placing, setText } = RankcastUI;

export class Follow {
  table = new Table(byId("neighbours"), { link: (player) => linkTo({ player }) });
  #shown = 0;

  constructor(client, standings) {
    Object.assign(this, { client, standings, history: new History(client) });
    byId("locate").onclick = () => this.#locate().catch((error) => this.#note(error.message));
    // Browsers offer the clipboard only over HTTPS and on localhost. The address bar holds the same link.
    byId("share").hidden = !navigator.clipboard;
    byId("share").onclick = () => this.#copyLink().catch(() => this.#note("The browser did not allow copying."));
  }

  static path({ leaderboard, board, player, split }) {
    const matches = board && isTournament(board) ? CHARTED : {};
    return player ? Rankcast.paths.player(leaderboard, player, { around: 2, ...matches, ...split }) : undefined;
  }

  moveTo(place, isNewView) {
    const { board = {}, player } = place;
    this.place = place;
    byId("follow").hidden = !player;
    byId("unfollow").href = linkTo({ player: null });
    setText(byId("share"), board.private ? "Copy private link" : "Copy link");
    if (isNewView || !this.table.hasRulesOf(board)) this.table.reset(board, { arrows: "match" });
    if (!isNewView) return;
    this.table.highlight(player);
    this.showMessage("");
    this.#note("");
  }

  /** `about` is the leaderboard's summary, if it has come. */
  show({ data: view, leaderboard, status }, about) {
    if (!view) return this.#showAbsence(status === "final" || Date.parse(about?.ends_at) <= Date.now());
    this.#shown += 1;
    this.view = view;
    const [rank, top] = placing(view);
    const [number, ...field] = rank.split(" ");
    const zone = view.zone ? RankcastUI.zoneTag(this.table.board, view.zone) : "";
    setText(byId("follow-name"), view.name);
    byId("follow-place").replaceChildren(
      h("strong", null, number),
      ` ${field.join(" ")} `,
      h("span.share", null, top),
      zone,
    );
    setText(byId("follow-gap"), this.#gap(view));
    byId("neighbours").hidden = byId("locate").hidden = false;
    this.table.show(neighbourhood(view), leaderboard);
    if (view.matches) showForm("Rank by match", RankcastUI.matchHeadings(RankcastUI.matchIds([view])), ranksOf(view));
    else if (this.place.board) this.history.show(this.place, view, leaderboard);
  }

  showMessage(...message) {
    this.#shown += 1;
    setText(byId("follow-name"), this.place.player ?? "");
    setText(byId("follow-place"), "");
    byId("follow-gap").replaceChildren(...message);
    byId("neighbours").hidden = byId("locate").hidden = true;
    this.history.forget();
    hideForm();
  }

  /** Says why the player is not here. It promises no score, since they may be in another split or play no more. */
  async #showAbsence(isOver) {
    const { leaderboard, player, split } = this.place;
    const [field, value] = Object.entries(split)[0] ?? [];
    if (!field)
      return this.showMessage(isOver ? "No result in this period, which is over." : "Not on this leaderboard yet.");
    const notHere = `Not in the ranking of ${splitLabel(field, value)}.`;
    this.showMessage(notHere);
    const shown = this.#shown;
    const overall = await this.client.get(Rankcast.paths.player(leaderboard, player, { around: 0 })).catch(() => null);
    if (!overall || shown !== this.#shown) return;
    const own = overall[field] ? { [field]: overall[field] } : {};
    const where = overall[field] ? `in ${splitLabel(field, overall[field])}` : "overall";
    this.showMessage(
      `${notHere} `,
      h("a", { href: linkTo({ ...NO_SPLIT, ...own, page: null }) }, `See their place ${where}`),
    );
    setText(byId("follow-name"), overall.name);
  }

  async #locate() {
    const { place, view } = this;
    let { page } = place;
    if (!this.standings.table.rows.has(view.player_id)) {
      const position = await positionOf(this.client, place, view);
      if (Follow.path(place) !== Follow.path(this.place)) return;
      if (position === undefined) return this.#note("They have just moved. Try again.");
      page = Math.floor(position / PAGE_SIZE) + 1;
    }
    if (page !== place.page || place.charted) go(linkTo({ page: page > 1 && page, view: null }));
    this.standings.locate(view.player_id);
  }

  /** A private board's link is of no use without the token. On a public one, a token would only skip the delay. */
  async #copyLink() {
    const isPrivate = this.place.board?.private;
    const link = linkTo({ token: isPrivate && this.place.token, page: null });
    await navigator.clipboard.writeText(location.origin + link);
    this.#note(isPrivate ? "Copied with your token: whoever has the link sees all that the token opens." : "Copied.");
  }

  #note(text) {
    setText(byId("follow-note"), text);
  }

  #gap(view) {
    const rival = view.above.at(-1) ?? view.below[0];
    if (!rival) return "";
    const gap = Scores.exact(rival.score) - Scores.exact(view.score);
    const words = gap
      ? `${this.table.scores.format(gap < 0 ? -gap : gap)} ${view.above.length ? "behind" : "ahead of"}`
      : "Level with";
    return `${words} \u2068${rival.name}\u2069`;
  }
}
