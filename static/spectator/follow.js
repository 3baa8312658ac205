/** The card of the followed player: their place, the gap to the next one, and their neighbours. */
import { PAGE_SIZE, go, linkTo } from "./address.js";

const { Scores, Table, byId, h, neighbourhood, placing, setText } = RankcastUI;
const COPIED_MS = 2000;

export class Follow {
  table = new Table(byId("neighbours"), { link: (player) => linkTo({ player }) });

  constructor(standings) {
    byId("locate").onclick = () => {
      // Under shared ranks a player may be further down than their rank says, so look where they are first.
      if (!standings.table.rows.has(this.view.player_id)) {
        const page = Math.ceil(this.view.rank / PAGE_SIZE);
        go(linkTo({ page: page > 1 && page }));
      }
      standings.locate(this.view.player_id);
    };
    // Browsers offer the clipboard only over HTTPS and on localhost. The address bar holds the same link.
    byId("share").hidden = !navigator.clipboard;
    byId("share").onclick = async ({ target }) => {
      await navigator.clipboard.writeText(location.origin + linkTo({ token: null, page: null }));
      target.textContent = "Copied";
      setTimeout(() => (target.textContent = "Copy link"), COPIED_MS);
    };
  }

  static path({ leaderboard, player, split }) {
    return player ? Rankcast.paths.player(leaderboard, player, { around: 2, ...split }) : undefined;
  }

  moveTo({ board, player }, isNewView) {
    this.player = player;
    byId("follow").hidden = !player;
    byId("unfollow").href = linkTo({ player: null });
    if (!isNewView) return;
    this.table.reset(board);
    this.table.highlight(player);
    this.showMessage("");
  }

  show({ data: view, leaderboard }) {
    if (!view) return this.showMessage("Not on this leaderboard yet. This card fills in when they score.");
    this.view = view;
    const [rank, top] = placing(view);
    const [number, ...field] = rank.split(" ");
    setText(byId("follow-name"), view.name);
    byId("follow-place").replaceChildren(h("strong", null, number), ` ${field.join(" ")} `, h("span.share", null, top));
    setText(byId("follow-gap"), this.#gap(view));
    byId("neighbours").hidden = byId("locate").hidden = false;
    this.table.show(neighbourhood(view), leaderboard);
  }

  showMessage(message) {
    setText(byId("follow-name"), this.player ?? "");
    setText(byId("follow-place"), "");
    setText(byId("follow-gap"), message);
    byId("neighbours").hidden = byId("locate").hidden = true;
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
