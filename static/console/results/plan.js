/** Working out what reporting a file would do. */
import { Refusal } from "../actions.js";
import { periodNames, seasonAmong } from "../periods.js";
import { requireOpen } from "../seasons.js";
import { some } from "../words.js";
import { otherOwner, prefixFor, teamlessWarning } from "./checks.js";
import { compare, countResults, requireWhole, withField } from "./reports.js";

const { counted, partsOf } = RankcastUI;

export const countMatches = (matches) => counted(matches.length, "match", "matches");

/** Throws if the file uses ids that are another season's, whose matches it would otherwise replace. */
function requireOwnIds(board, matches, found, usePrefix) {
  const ownerOf = (match) => otherOwner(board, match, found.get(match.match_id));
  const taken = matches.filter(ownerOf);
  if (!taken.length) return;
  const owners = periodNames([...new Set(taken.map(ownerOf))]);
  const prefix = prefixFor(board, taken[0]);
  const problem = [
    `These match ids belong to ${owners}: ${some(taken.map((match) => match.match_id))}.`,
    "An id is used once on a board. Give the file's ids a prefix, or choose that season to correct its matches.",
  ];
  throw new Refusal(problem.join("\n"), { label: `Prefix them with ${prefix}`, work: () => usePrefix(prefix) });
}

/**
 * Sorts the matches of a file that has been read. Resolves to `{fresh, wrong, summary, warning}`: those to report,
 * those that count already with other results, and what to tell the operator. `usePrefix(text)` reads it again.
 */
export async function planFor(board, { matches, notes, leaderboards }, usePrefix) {
  const found = await compare(board, matches);
  requireOwnIds(board, matches, found, usePrefix);
  const [fresh, wrong, differences] = [[], [], []];
  for (const match of matches) {
    const known = found.get(match.match_id);
    const hasOtherPlayers = known.counted && (known.hasNew || known.counted > match.results);
    if (known.differences.length || hasOtherPlayers) wrong.push(match);
    // The stamps keep the order of a file that has no times.
    else if (known.hasNew) fresh.push(match.stamp ? withField(match, "occurred_at", match.stamp) : match);
    differences.push(...known.differences);
  }
  wrong.forEach(requireWhole);
  await requireOpen(
    board,
    fresh.map((match) => seasonAmong(board, match.periods)),
  );

  const periods = new Set(leaderboards.map((leaderboard) => partsOf(leaderboard)[1]));
  const lines = differences.map(({ match_id, player_id, message }) => `${match_id}, ${player_id}: ${message}`);
  const summary = [
    `${counted(countResults(matches), "result")} in ${countMatches(matches)}, for ${board.title}.`,
    `Counts in ${some([...periods].map((period) => periodNames([period])))}.`,
    ...notes.map((note) => `Note: ${note}.`),
    !fresh.length && !wrong.length && "All of them were reported before; there is nothing to do.",
    wrong.length && `Reported before with other results: ${countMatches(wrong)}.`,
    some(lines, "\n"),
  ];
  const warning = teamlessWarning(board, [...fresh, ...wrong]);
  return { fresh, wrong, warning, summary: summary.filter(Boolean).join("\n") };
}
