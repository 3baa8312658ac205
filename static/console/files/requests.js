/** Sends checked matches in requests that fit the server's limits. */
import { desk } from "../desk.js";
import { BadInput } from "./records.js";

const PART_RESULTS = 100; // This many fit in a request even with every field at its longest.
const REQUEST_RESULTS = 5000;
const REQUEST_BYTES = 900_000;

export function requestsOf(parts) {
  const requests = [];
  let [results, bytes] = [Infinity, 0];
  for (const { match, places } of parts) {
    for (let from = 0; from < places.length; from += PART_RESULTS) {
      const slice = (list) => list.slice(from, from + PART_RESULTS);
      const piece = { match: { ...match, results: slice(match.results) }, places: slice(places) };
      const size = new TextEncoder().encode(JSON.stringify(piece.match)).length + 1;
      if (results + piece.places.length > REQUEST_RESULTS || bytes + size > REQUEST_BYTES) {
        requests.push([]);
        [results, bytes] = [0, 0];
      }
      requests.at(-1).push(piece);
      [results, bytes] = [results + piece.places.length, bytes + size];
    }
  }
  return requests;
}

/** A refusal names `[match].results[row].field`; the user knows that row by its line. */
export function located(error, parts) {
  if (error.code !== "invalid_field") return error;
  const [prefix, match = 0, row = 0] = /^(?:\[(\d+)\]\.)?(?:results\[(\d+)\]\.)?/.exec(error.message);
  return new BadInput([`${parts[match].places[row]}: ${error.message.slice(prefix.length)}.`]);
}

function post(path, request) {
  const matches = request.map(({ match }) => match);
  return desk.admin.request("POST", path, matches).catch((error) => Promise.reject(located(error, request)));
}

/** The server's dry run: it checks every row as a report would, logs nothing, and says what counts already. */
export async function compare(requests) {
  const found = { differences: [], unseen: new Set(), counted: new Map() };
  for (const request of requests) {
    const { differences, unseen, counted } = await post("/v1/scores/compare", request);
    found.differences.push(...differences);
    unseen.forEach((id) => found.unseen.add(id));
    Object.entries(counted).forEach(([id, count]) => found.counted.set(id, count));
  }
  return found;
}

/** Each request waits to be ranked, so live reports never queue behind more than one. */
export async function report(requests, onProgress = () => {}) {
  for (const [index, request] of requests.entries()) {
    await post("/v1/scores?wait=true", request);
    onProgress((index + 1) / requests.length);
  }
}
