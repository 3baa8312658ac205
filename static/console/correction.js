/** Correcting, voiding or restoring one match. Each is refused if the match has changed since it was opened. */
import { Refusal, action, submitByButtonOnly } from "./actions.js";
import { desk } from "./desk.js";
import { confirm } from "./dialogs.js";
import { columnName } from "./grid/columns.js";
import { Grid } from "./grid/grid.js";
import { Row } from "./grid/row.js";
import { changesTable } from "./history.js";
import { tag } from "./lists.js";
import { periodNames } from "./periods.js";
import { teamlessWarning } from "./results/checks.js";
import { isProvisional, matchAddress, readRows, replace, resultsOf } from "./results/reports.js";
import { closedAmong } from "./seasons.js";
import { some } from "./words.js";

const { byId, h, periodName } = RankcastUI;
const KEPT_FIELDS = ["player_id", "name", "points", "placement", "team_id", "group", "country"];

/** Of a player's results in a match, the grid shows the one whose status comes last here, and of those the latest. */
const SHOWN_STATUSES = ["set_aside", "voided", "held", "counted"];

const form = byId("correction");
const problems = byId("correction-problems");
let grid;

/** The match that is open: `{board, trail, etag}`. */
let opened;

/** A stored result as the grid's cells. Its season and time are left out, which keeps them as they are. */
function cellsOf(board, result) {
  const cells = {};
  for (const field of KEPT_FIELDS) {
    if (result[field] !== undefined) cells[field] = String(result[field]);
  }
  for (const [name, value] of Object.entries({ ...result.tie_breakers, ...result.stats })) {
    cells[columnName(name)] = String(value);
  }
  if (result.details) cells.details = JSON.stringify(result.details);
  if (board.points) delete cells.points; // The table works them out again from the corrected cells.
  return cells;
}

function rowsOf(board, trail) {
  const standing = (result) => SHOWN_STATUSES.indexOf(result.status);
  const shown = new Map();
  for (const result of trail.results) {
    const earlier = shown.get(result.player_id);
    if (standing(result) >= (earlier ? standing(earlier) : 0)) shown.set(result.player_id, result);
  }
  const statusOf = (result) => (result.status === trail.status ? "counted" : result.status); // The heading has that one.
  return Array.from(shown.values(), (result) => Row.ofResult(cellsOf(board, result), statusOf(result)));
}

export async function openMatch(matchId) {
  const board = desk.source;
  const { data: trail, etag } = await desk.client.exchange("GET", matchAddress(board, matchId));
  if (board.board !== desk.source.board) return;
  opened = { board, trail, etag };
  const rows = rowsOf(board, trail);
  grid.fill(rows);
  await grid.complete(rows); // A result has the name of its day; the table has today's.
  const status = isProvisional(trail) ? "provisional" : trail.status;
  byId("correction-heading").replaceChildren("Match ", h("bdi.as-typed", null, matchId), " ", tag(status));
  byId("correction-periods").textContent = periodNames(trail.periods);
  byId("match-changes").replaceChildren(changesTable(trail.changes, "No operator has changed this match."));
  byId("void").hidden = trail.status === "voided";
  byId("restore").hidden = trail.status !== "voided";
  problems.textContent = "";
  form.hidden = false;
  grid.focus();
}

function close() {
  form.hidden = true;
}

/** Asks before a change to the open match, makes it with `send(answer)`, and closes the form. */
async function changeMatch(verb, effects, send) {
  const { board, trail } = opened;
  const id = trail.match_id;
  const closed = await closedAmong(board, trail.periods);
  const finals = closed.map((period) => `${periodName(period)} is closed. Its final table will change.`);
  const answer = await confirm(`${verb} match ${id}?`, [...effects, ...finals], verb);
  if (!answer) return;
  try {
    const message = await send(answer);
    close();
    return message;
  } catch (error) {
    if (error.code !== "precondition_failed") throw error;
    const problem = `Match ${id} has changed since you opened it, so nothing was saved.`;
    throw new Refusal(problem, { label: "Open it as it is now", work: () => openMatch(id) });
  }
}

async function correct() {
  const { board, trail, etag } = opened;
  const [match] = await readRows(board, await grid.read(), [trail.match_id]);
  const held = grid.rows.filter((row) => row.status === "held" && row.isResult);
  const named = resultsOf(match).filter((result) => result.name);
  const names = named.map((result) => `${result.player_id} is ${result.name}`);
  const effects = [
    "These rows take the place of the match's results, on every screen.",
    trail.status === "voided" && "The match is voided, and will count again.",
    isProvisional(trail) && "The match is still on. These become its final results, and later reports are set aside.",
    held.length &&
      `Held results go on waiting for review, unless their points change: ${some(held.map((row) => row.cells.player_id))}.`,
    names.length && `On every board, ${some(names)}.`,
    teamlessWarning(board, [match]),
  ];
  const done = `Corrected match ${trail.match_id}.`;
  return changeMatch("Correct", effects, ({ reason }) => replace(board, match, { reason, etag, done }));
}

function setVoided(isVoided) {
  const { board, trail, etag } = opened;
  const [verb, method, effect, done] = isVoided
    ? ["Void", "DELETE", "Its results stop counting. You can restore it later.", "Voided"]
    : ["Restore", "PUT", "Its results count again, as they last stood.", "Restored"];
  const address = matchAddress(board, trail.match_id);
  const send = (body) => desk.change(method, address, { body, etag, done: `${done} match ${trail.match_id}.` });
  return changeMatch(verb, [effect], send);
}

export function startCorrection() {
  grid = new Grid(byId("correction-grid"), problems);
  submitByButtonOnly(form);
  form.onsubmit = action(correct, problems);
  byId("void").onclick = action(() => setVoided(true), problems);
  byId("restore").onclick = action(() => setVoided(false), problems);
  byId("close-match").onclick = close;
  desk.on("chosen", () => {
    if (opened?.board.board !== desk.source.board) close();
  });
}
