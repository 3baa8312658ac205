/** What is looked at before a match is reported, whether it was typed or is in a file. */
import { hasTeams } from "../grid/columns.js";
import { seasonAmong } from "../periods.js";
import { some } from "../words.js";
import { resultsOf } from "./reports.js";

const { counted } = RankcastUI;

/** Warns of results that would miss the team table. It is "" if there are none. */
export function teamlessWarning(board, matches) {
  if (!hasTeams(board)) return "";
  const teamless = matches.flatMap(resultsOf).filter((result) => result.team_id === undefined);
  if (!teamless.length) return "";
  const players = new Set(teamless.map((result) => result.player_id));
  return `${counted(teamless.length, "result")} without a team id will count for no team: ${some([...players])}.`;
}

/** The other season that already has a match with this one's id, if one does. `known` is what `compare` found. */
export function otherOwner(board, match, known) {
  if (!known.periods.length) return undefined;
  const owner = seasonAmong(board, known.periods);
  return owner === seasonAmong(board, match.periods) ? undefined : owner;
}

/** The prefix that makes a match's id its season's own. */
export function prefixFor(board, match) {
  return `${seasonAmong(board, match.periods)}-`;
}
