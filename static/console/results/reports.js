/** From a file or typed rows to reports, and on to the server. The server reads them, as `rankcast import` would. */
import { path, withQuery } from "../api.js";
import { desk } from "../desk.js";

const REQUEST_CHARACTERS = 200_000; // So many stay within a request's limits on both bytes and results.

export const matchAddress = (board, matchId) => path`/v1/boards/${board.board}/matches/${matchId}`;

/**
 * Resolves to `{matches, notes, leaderboards, columns}`. A match is `{match_id, results, periods, stamp, reports}`,
 * where `results` is their number and a report is JSON text. `options` are the route's parameters.
 */
export function readFile(board, file, options = {}) {
  const address = withQuery(path`/v1/boards/${board.board}/files`, { name: file.name, ...options });
  return desk.client.request("POST", address, file);
}

/** Resolves to one match for each of `matchIds`, made of `rows`. A row is its cells, or null where it is empty. */
export async function readRows(board, rows, matchIds, options) {
  if (!rows.some(Boolean)) throw new Error("There are no results to report.");
  const lines = [];
  for (const id of matchIds) {
    lines.push(...rows.map((cells) => (cells ? JSON.stringify({ ...cells, match_id: id }) : "")));
  }
  try {
    const { matches } = await readFile(board, new File([lines.join("\n")], "rows.jsonl"), options);
    return matches;
  } catch (error) {
    error.message = error.message.replace(/^line /gm, "Row ").replace(/line (?=\d+$)/gm, "row ");
    throw error;
  }
}

export function countResults(matches) {
  return matches.reduce((sum, match) => sum + match.results, 0);
}

export function resultsOf(match) {
  return match.reports.flatMap((text) => Rankcast.parse(text).results);
}

/** Gives a match with one more field in each of its reports. The rest of their text stays, digit for digit. */
export function withField(match, name, value) {
  const field = `${JSON.stringify(name)}:${JSON.stringify(value)}`;
  return { ...match, reports: match.reports.map((text) => `{${field},${text.slice(1)}`) };
}

/** Packs the matches' reports into bodies that each fit one request. */
function requestsOf(matches) {
  const requests = [];
  let size = Infinity;
  for (const text of matches.flatMap((match) => match.reports)) {
    if (size + text.length > REQUEST_CHARACTERS) {
      requests.push([]);
      size = 0;
    }
    requests.at(-1).push(text);
    size += text.length;
  }
  return requests.map((texts) => new Blob([texts.length > 1 ? `[${texts}]` : texts[0]]));
}

/**
 * Asks the server what counts already, which logs nothing. Resolves to a Map from each match's id to
 * `{counted, periods, differences, hasNew}`: how many final results count under that id, and where; how the given results
 * differ from those; and whether any of the given ones is new.
 */
export async function compare(board, matches) {
  const found = new Map();
  for (const match of matches) found.set(match.match_id, { counted: 0, periods: [], differences: [], hasNew: false });
  for (const request of requestsOf(matches)) {
    const answer = await desk.client.request("POST", "/v1/scores/compare", request);
    for (const difference of answer.differences) found.get(difference.match_id).differences.push(difference);
    for (const id of answer.unseen) found.get(id).hasNew = true;
    for (const [id, count] of Object.entries(answer.counted)) found.get(id).counted = count;
    for (const [id, periods] of Object.entries(answer.periods)) found.get(id).periods = periods;
  }
  for (const [id, known] of found) {
    const mayBeProvisional = board.scoring === "tournament" && known.counted && known.hasNew;
    if (mayBeProvisional && isProvisional(await desk.client.get(matchAddress(board, id)))) known.counted = 0;
  }
  return found;
}

/** Whether a match, as its trail gives it, is still on: its final results will take the place of those that it has. */
export function isProvisional(trail) {
  return trail.status === "counted" && trail.results.every((result) => result.provisional !== undefined);
}

/**
 * Reports matches, and resolves to what the server said: `{accepted, notCounted, ranked}`. Each request waits to be
 * ranked, so live reports never queue behind more than one.
 */
export async function report(matches, onProgress = () => {}) {
  const requests = requestsOf(matches);
  const outcome = { accepted: 0, notCounted: [], ranked: true };
  try {
    for (const [index, request] of requests.entries()) {
      const answer = await desk.client.exchange("POST", "/v1/scores?wait=true", request, { Prefer: "return=minimal" });
      outcome.accepted += answer.data.accepted;
      outcome.notCounted.push(...(answer.data.not_counted ?? []));
      outcome.ranked = answer.status === 200;
      onProgress((index + 1) / requests.length);
    }
  } catch (error) {
    const mayBeLogged = outcome.accepted || error.code === "unreachable" || error.status >= 500;
    if (mayBeLogged) error.message += "\nSome of it may count already. Report it again: nothing counts twice.";
    throw error;
  } finally {
    desk.announce("changed");
  }
  return outcome;
}

export function requireWhole(match) {
  if (match.reports.length === 1) return;
  throw new Error(
    `To correct match ${match.match_id}, its rows must have one season and one time, and fit one request.`,
  );
}

/** Makes these the match's only results, unless it has changed since it was read with this `etag`. */
export function replace(board, match, { reason, etag, done }) {
  requireWhole(match);
  const change = { body: new Blob(match.reports), query: { reason }, etag, done };
  return desk.change("PUT", matchAddress(board, match.match_id), change);
}
