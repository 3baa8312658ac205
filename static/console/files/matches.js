/** Turns records into matches as a report has them. The board's own limits are left to the server's dry run. */
import { numberReader } from "./numbers.js";
import { BadInput, columnName } from "./records.js";
import { timeReader } from "./times.js";

const { tieBreakers } = RankcastUI;
const TEXT = ["match_id", "season", "player_id", "name", "avatar", "country", "group", "team_id", "team_name"];
const MOST_PROBLEMS = 20;

// What a spreadsheet leaves in place of a value: the error of a formula, or a long id cut down to 7.65612E+16.
const WRECKAGE = /^(#(N\/A|REF!|VALUE!|NAME\?|DIV\/0!|NUM!|NULL!|SPILL!)|\d[.,]\d+E\+\d\d)$/;

function readText(cell) {
  if (WRECKAGE.test(cell)) throw new Error("is what a spreadsheet leaves of a broken formula or a long id");
  return cell;
}

/** A JSON number with exactly these digits. Browsers without JSON.rawJSON cannot send one past 2^53. */
function exactNumber(value, digits) {
  if (Number.isSafeInteger(value) || digits?.length < 16) return value;
  if (!JSON.rawJSON) throw new Error("has more digits than this browser can send; use `rankcast import`");
  return JSON.rawJSON(digits);
}

function readObject(cell) {
  const keepDigits = (_, value, found) =>
    typeof value === "number" ? exactNumber(value, found?.source ?? `${value}`) : value;
  if (!cell.startsWith("{")) throw new Error("is not a JSON object");
  return JSON.parse(cell, keepDigits);
}

function readersFor(table, board) {
  const column = (name) => table.records.map(({ cells }) => cells[name] ?? "");
  const breakers = tieBreakers(board).map(columnName);
  const number = numberReader(["points", ...breakers].flatMap(column), table);
  const whole = (cell) => {
    const digits = number(cell, 0).replace(/\.0+$/, "");
    if (digits.includes(".")) throw new Error("is not a whole number");
    return exactNumber(Number(digits), digits);
  };
  return new Map([
    ...breakers.map((name) => [name, whole]),
    ...TEXT.map((name) => [name, readText]),
    ["points", (cell) => number(cell, board.decimals)],
    ["occurred_at", timeReader(column("occurred_at"), board.timezone)],
    ["metadata", readObject],
    ["tie_breakers", readObject],
  ]);
}

function readRow({ cells, board: named }, readers, board) {
  if (named && named !== board.board) throw new Error(`this result is for the board ${named}`);
  const row = {};
  for (const [name, read] of readers) {
    try {
      if (cells[name]) row[name] = read(cells[name]);
    } catch (error) {
      throw new Error(`${name} "${cells[name].slice(0, 80)}" ${error.message}`);
    }
  }
  const missing = ["match_id", "player_id", "points"].find((name) => !row[name]);
  if (missing) throw new Error(`${missing} is missing`);
  for (const name of tieBreakers(board)) {
    if (row[columnName(name)]) row.tie_breakers = { ...row.tie_breakers, [name]: row[columnName(name)] };
    delete row[columnName(name)];
  }
  return row;
}

/**
 * Gives `parts`, each `{match, places}`: rows of one match with one season and time, and where each row came from.
 * `ignored` names the columns that mean nothing. `unit` is what the user calls a row. Throws BadInput.
 */
export function toMatches(table, board, defaultSeason, unit = "Line") {
  const readers = readersFor(table, board);
  const parts = new Map();
  const seen = new Map();
  const problems = [];
  for (const record of table.records) {
    const place = `${unit} ${record.line}`;
    try {
      const { match_id, season = defaultSeason, occurred_at, ...result } = readRow(record, readers, board);
      const identity = JSON.stringify([match_id, result.player_id]);
      if (seen.has(identity))
        throw new Error(`${result.player_id} is in match ${match_id} already, on ${seen.get(identity)}`);
      seen.set(identity, place.toLowerCase());
      const key = JSON.stringify([match_id, season, occurred_at]);
      if (!parts.has(key))
        parts.set(key, { match: { board: board.board, match_id, season, occurred_at, results: [] }, places: [] });
      parts.get(key).match.results.push(result);
      parts.get(key).places.push(place);
    } catch (error) {
      if (problems.push(`${place}: ${error.message}.`) === MOST_PROBLEMS) break;
    }
  }
  if (problems.length || !parts.size)
    throw new BadInput(problems.length ? problems : ["There are no results to report."]);
  const columns = new Set(table.records.flatMap(({ cells }) => Object.keys(cells)));
  return { parts: [...parts.values()], ignored: [...columns].filter((name) => name && !readers.has(name)) };
}
