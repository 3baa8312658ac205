/** Putting the server's answer to a report into words. */
import { sentences, some } from "../words.js";

const { counted } = RankcastUI;

const REASONS = {
  held: "Held for review",
  repeat: "Reported before, and the first report stands",
  voided: "An operator has voided the match",
  replaced: "An operator has replaced the match",
  closed: "Left out of a period that is closed",
  overflow: "Would take a total past the board's max_total",
};

/**
 * Gives `{isClean, text}` for what `report` resolved to. `subject` is such as "match round-1". A report is clean if
 * every result counts or waits for review.
 */
export function describeOutcome({ accepted, notCounted, ranked }, subject, nameOf = (result) => result.player_id) {
  const byReason = new Map();
  for (const result of notCounted) {
    if (!byReason.has(result.reason)) byReason.set(result.reason, []);
    byReason.get(result.reason).push(nameOf(result));
  }
  const details = Array.from(byReason, ([reason, names]) => `${REASONS[reason] ?? reason}: ${some(names)}.`);
  const affected = new Set(notCounted.map((result) => JSON.stringify([result.match_id, result.player_id]))).size;
  const isClean = notCounted.every((result) => result.reason === "held");
  const results = counted(accepted, "result");
  const caveat = !ranked && "Ranking is behind, so the tables do not show it yet.";
  if (isClean) {
    const headline = `${ranked ? "Reported" : "The server has stored"} ${subject}: ${results}.`;
    return { isClean, text: sentences([headline, ...details, caveat]) };
  }
  const headline = `Not counted: ${affected.toLocaleString()} of ${results} in ${subject}.`;
  return { isClean, text: [headline, ...details, caveat].filter(Boolean).join("\n") };
}
