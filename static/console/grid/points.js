/** A preview of the points that a board's `points` table gives a row. The server works out those that count. */
import { columnName } from "./columns.js";

const { Scores } = RankcastUI;

/** Gives the points as text, or "" while the row has no numbers, or one that is not whole. */
export function previewPoints(board, cells) {
  let total = 0n;
  let hasNumbers = false;
  for (const [name, rate] of Object.entries(board.points)) {
    const text = cells[columnName(name)];
    if (!text) continue;
    if (!/^-?\d+$/.test(text)) return "";
    hasNumbers = true;
    if (name === "placement") total += Scores.exact(rate[Number(text) - 1] ?? 0);
    else total += Scores.exact(rate) * BigInt(text);
  }
  return hasNumbers ? new Scores({ decimals: board.decimals }).format(total) : "";
}
