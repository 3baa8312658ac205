/** The choice of period and split. */
import { fillSelect, leaderboardName, periodChoices } from "../shared/choices.js";
import { Watch } from "../shared/watch.js";
import { NO_SPLIT, go, linkTo } from "./address.js";
import { splitLabel } from "./labels.js";

const { SPLITS, byId } = RankcastUI;

export class Chooser {
  #values = {};

  constructor(client) {
    this.watch = new Watch(client, ({ data }) => this.#showSplits(data));
    byId("period").onchange = ({ target }) => {
      go(linkTo({ leaderboard: leaderboardName(this.board, target.value), page: null }));
    };
    byId("split").onchange = ({ target }) => go(linkTo({ ...NO_SPLIT, ...JSON.parse(target.value), page: null }));
  }

  show({ board, period, leaderboard, split }) {
    Object.assign(this, { board, split });
    const periods = board ? periodChoices(board, period) : [];
    fillSelect(byId("period"), periods, period);
    byId("period").parentNode.hidden = periods.length < 2;
    const changed = this.watch.set(board?.split_by.length ? Rankcast.paths.splits(leaderboard) : undefined);
    this.#showSplits(changed ? {} : this.#values);
  }

  #showSplits(values) {
    this.#values = values;
    const choices = (this.board?.split_by ?? []).flatMap((field) =>
      [...new Set([...(values[field] ?? []), this.split[field]].filter(Boolean))]
        .map((value) => [JSON.stringify({ [field]: value }), splitLabel(field, value), SPLITS[field]])
        .sort((one, other) => one[1].localeCompare(other[1], undefined, { numeric: true })),
    );
    fillSelect(byId("split"), [["{}", "Overall"], ...choices], JSON.stringify(this.split));
    byId("split").parentNode.hidden = !this.board?.split_by.length;
  }
}
