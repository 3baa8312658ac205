/** The audit trail: what operators have changed, and why. */
import { keepListed, table } from "./lists.js";
import { signed, some, when } from "./words.js";

const { byId, h, heading } = RankcastUI;

function describeCorrection({ player_id, was, now }) {
  if (was === null) return `${player_id}: added with ${now}`;
  if (now === null) return `${player_id}: ${was} removed`;
  return `${player_id}: ${was} → ${now}`;
}

/** The amount, the match and the old values of a change, where it has them. */
function detailsOf({ action, target, points, match_id, corrections = [] }) {
  const facts = [];
  if (points !== undefined) facts.push(action.includes("adjust") ? signed(points) : points);
  if (match_id !== undefined && match_id !== target) facts.push(`in match ${match_id}`);
  const lines = [facts.join(" "), some(corrections.map(describeCorrection), "\n")];
  return h("span.lines", null, lines.filter(Boolean).join("\n"));
}

function subjectOf({ board, target }) {
  if (!board || target === board || target?.startsWith(`${board}:`)) return target;
  return target ? `${board} · ${target}` : board;
}

export function changesTable(changes, whenEmpty) {
  const columns = {
    When: (change) => when(change.at),
    Change: (change) => h("span.whole", null, heading(change.action)),
    Of: subjectOf,
    Details: detailsOf,
    Reason: (change) => change.reason,
  };
  if (changes.some((change) => change.by)) columns.By = (change) => change.by;
  return table(changes, columns, whenEmpty);
}

export function startHistory() {
  const draw = (changes) => changesTable(changes, "Nothing has been changed yet.");
  keepListed(byId("changes"), () => ({ address: "/v1/changes" }), draw);
}
