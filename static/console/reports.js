/** From a file or typed rows to reports, and on to the server. The server reads them, as `rankcast import` would. */
import { desk, path } from "./desk.js";

const REQUEST_CHARACTERS = 200_000; // So many stay within a request's limits on both bytes and results.

/** Resolves to `{matches, notes}`. A match is `{match_id, results, reports}`, and a report is JSON text. */
export function readFile(file, season = "") {
  const query = new URLSearchParams({ name: file.name, season });
  return desk.admin.request("POST", path`/v1/boards/${desk.source.board}/files` + `?${query}`, file);
}

/** Resolves to the one match that `rows` make up. Each is an object of cells, or null where the row is empty. */
export async function readRows(rows) {
  if (!rows.some(Boolean)) throw new Error("There are no results to report.");
  const lines = rows.map((cells) => (cells ? JSON.stringify(cells) : ""));
  try {
    return (await readFile(new File([lines.join("\n")], "rows.jsonl"))).matches[0];
  } catch (error) {
    throw new Error(error.message.replace(/^line /gm, "Row ").replace(/line (?=\d+$)/gm, "row "));
  }
}

export const countResults = (matches) => matches.reduce((sum, { results }) => sum + results, 0);

function requestsOf(matches) {
  const requests = [];
  let size = Infinity;
  for (const report of matches.flatMap(({ reports }) => reports)) {
    if (size + report.length > REQUEST_CHARACTERS) {
      requests.push([]);
      size = 0;
    }
    requests.at(-1).push(report);
    size += report.length;
  }
  return requests.map((reports) => new Blob([reports.length > 1 ? `[${reports}]` : reports[0]]));
}

/** The server's dry run: it logs nothing, and says what counts already. */
export async function compare(matches) {
  const found = { differences: [], unseen: new Set(), counted: new Map() };
  for (const request of requestsOf(matches)) {
    const { differences, unseen, counted } = await desk.admin.request("POST", "/v1/scores/compare", request);
    found.differences.push(...differences);
    unseen.forEach((id) => found.unseen.add(id));
    Object.entries(counted).forEach(([id, count]) => found.counted.set(id, count));
  }
  return found;
}

/** Each request waits to be ranked, so live reports never queue behind more than one. */
export async function report(matches, onProgress = () => {}) {
  const requests = requestsOf(matches);
  for (const [index, request] of requests.entries()) {
    await desk.admin.request("POST", "/v1/scores?wait=true", request, { Prefer: "return=minimal" });
    onProgress((index + 1) / requests.length);
  }
}

export function requireWhole({ match_id, reports }) {
  if (reports.length === 1) return;
  throw new Error(`To correct match ${match_id}, its rows must have one season and one time, and fit one request.`);
}

/** Makes these the match's only results. */
export function replace(match, { reason }) {
  requireWhole(match);
  const to = path`/v1/boards/${desk.source.board}/matches/${match.match_id}`;
  return desk.change("PUT", to, new Blob(match.reports), reason && { reason });
}
