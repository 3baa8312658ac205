/** Finding a match: the latest ones of a period, or any by its id. */
import { fillSelect } from "../shared/choices.js";
import { action } from "./actions.js";
import { path } from "./api.js";
import { openMatch } from "./correction.js";
import { desk } from "./desk.js";
import { button, keepListed, table, tag } from "./lists.js";
import { periodNames, seasonAmong } from "./periods.js";
import { when } from "./words.js";

const { byId, h, periodName } = RankcastUI;
const PAGE_SIZE = 20;

const COLUMNS = {
  Match: (match) => match.match_id,
  Period: ({ periods }) =>
    h("span", { title: periodNames(periods) }, periodName(seasonAmong(desk.source, periods) ?? "")),
  Received: (match) => when(match.received_at),
  Results: (match) => match.results,
  Status: (match) => tag(match.status),
  Edit: (match) => button("Open", match.match_id, () => openMatch(match.match_id)),
};

export function startMatches() {
  const filter = byId("match-period");

  /** The list follows the top bar's period, until the operator picks another here. */
  function showPeriods(chosen) {
    const periods = new Set([desk.shownPeriod, ...Object.values(desk.source.current)]);
    for (const { period } of desk.source.periods) periods.add(period);
    const choices = Array.from(periods, (period) => [period, periodName(period)]);
    fillSelect(filter, [["", "Every period"], ...choices], chosen);
  }
  desk.on(["chosen", "rules"], () => showPeriods(desk.shownPeriod));
  filter.onfocus = () => showPeriods(filter.value);

  const source = () => ({ address: path`/v1/boards/${desk.source.board}/matches`, query: { period: filter.value } });
  const draw = (matches) => table(matches, COLUMNS, `No match has been reported${filter.value && " in this period"}.`);
  filter.onchange = keepListed(byId("recent"), source, draw, { pageSize: PAGE_SIZE });
  byId("open-match").onsubmit = action(({ target }) => openMatch(target.elements.match_id.value.trim()));
}
