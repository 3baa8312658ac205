/** Starting a match's grid from those who play, so that only the numbers are left to type. */
import { Row } from "../grid/row.js";
import { leaders } from "../standings.js";

/** Whether a board's grid starts so by itself: the same field plays match after match there. */
export const keepsRoster = (board) => board.scoring === "tournament";

/** Gives these rows, less the empty ones, and then by name a row for each player of the table who has none. */
export function withRoster(rows) {
  const filled = rows.filter((row) => !row.isEmpty);
  const present = new Set(filled.map((row) => row.cells.player_id));
  const absent = [...leaders.values()].filter((standing) => !present.has(standing.player_id));
  absent.sort((first, second) => first.name.localeCompare(second.name));
  return [...filled, ...absent.map(Row.ofRoster)];
}

/** The rows for the match after one: the same players in the same order, as the operator's own sheet has them. */
export function nextRoster(rows) {
  const filled = rows.filter((row) => row.cells.player_id);
  return filled.map((row) => Row.ofRoster(row.cells));
}
