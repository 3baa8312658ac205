/** Entering one match by hand. What is typed is kept for each board, across a reload too. */
import { Refusal, action, submitByButtonOnly } from "../actions.js";
import { path, unlessRefused, withQuery } from "../api.js";
import { desk } from "../desk.js";
import { acceptsWarnings } from "../dialogs.js";
import { Grid } from "../grid/grid.js";
import { Row } from "../grid/row.js";
import { recall, remember } from "../memory.js";
import { nextId, periodNames, periodsNow, seasonAmong } from "../periods.js";
import { requireOpen } from "../seasons.js";
import { leaders } from "../standings.js";
import { sentences, some } from "../words.js";
import { otherOwner, prefixFor, teamlessWarning } from "./checks.js";
import { describeOutcome } from "./outcome.js";
import { compare, readRows, report, withField } from "./reports.js";
import { keepsRoster, nextRoster, withRoster } from "./roster.js";

const { byId, counted, periodName, setText } = RankcastUI;
const RECENT_MATCHES = 5; // How many are looked at for the same results under another id.

const form = byId("entry");
const problems = byId("entry-problems");
const { match_id: matchId, season } = form.elements;
let grid;
/** Whether the operator has asked for an empty grid on this leaderboard. */
let wasCleared = false;

/** The season that the operator has typed or chosen, for a typed match and a file alike; or "". */
export const chosenSeason = () => season.value.trim();

function saveDraft() {
  const rows = grid.rows.slice(0, grid.rows.findLastIndex((row) => !row.isEmpty) + 1);
  remember(`draft:${grid.board.board}`, { matchId: matchId.value, season: season.value, period: desk.period, rows });
}

function loadDraft() {
  const draft = recall(`draft:${desk.source.board}`);
  grid.fill(draft?.rows.map((row) => new Row(row)));
  matchId.value = draft?.matchId ?? "";
  season.value = draft?.period === desk.period ? draft.season : (desk.season ?? "");
}

function showTarget() {
  const { source } = desk;
  byId("provisional").hidden = source.scoring !== "tournament";
  season.placeholder = source.current[source.windows[0]];
  setText(byId("entry-heading"), `Enter a match · ${source.title}`);
  setText(byId("entry-target"), `Counts in ${periodNames(periodsNow(source, chosenSeason()))}`);
}

/** Throws if the match's id is another season's, or has other results for these players. */
function requireFreeId(board, match, known) {
  const id = match.match_id;
  const owner = otherOwner(board, match, known);
  if (owner) {
    const prefixed = prefixFor(board, match) + id;
    const usePrefixed = () => {
      matchId.value = prefixed;
      saveDraft();
    };
    const problem = `Match ${id} belongs to ${periodName(owner)}, and an id is used once on a board. Nothing was reported.`;
    throw new Refusal(problem, { label: `Call it ${prefixed}`, work: usePrefixed });
  }
  if (known.differences.length) {
    const lines = known.differences.map((difference) => `${difference.player_id}: ${difference.message}`);
    throw new Error(
      `Match ${id} was reported before. Use another id, or correct it under Matches.\n${some(lines, "\n")}`,
    );
  }
}

/** Warns if a recent match has exactly these results, as it has when the same cells are pasted twice. */
async function twinWarning(board, rows, match) {
  const address = withQuery(path`/v1/boards/${board.board}/matches`, { limit: RECENT_MATCHES });
  const recent = await desk.client.get(address);
  const alike = recent.filter((other) => other.results === match.results && other.match_id !== match.match_id);
  if (!alike.length) return "";
  const ids = alike.map((other) => other.match_id);
  for (const [id, known] of await compare(board, await readRows(board, rows, ids))) {
    if (known.counted && !known.hasNew && !known.differences.length) {
      return `Match ${id} has exactly these results. Reporting them as ${match.match_id} counts them a second time.`;
    }
  }
  return "";
}

/** Resolves to what the ledger has against reporting a match: a list of warnings. It throws where one is not enough. */
async function ledgerWarnings(board, rows, match) {
  const id = match.match_id;
  const found = await unlessRefused(compare(board, [match]), "unavailable");
  if (!found)
    return [`The ledger is not answering, so the console cannot tell whether match ${id} was reported before.`];
  const known = found.get(id);
  requireFreeId(board, match, known);
  if (!known.hasNew) throw new Error(`Match ${id} was reported before with these results. Nothing changed.`);
  if (!known.counted) return [await twinWarning(board, rows, match)];
  return [
    `Match ${id} already has ${counted(known.counted, "result")}. The players that it lacks will be added to it.`,
  ];
}

/** Resolves to the grid's `rows`, and the `match` that they make. It throws if that could not count. */
async function readMatch(board) {
  const id = matchId.value.trim();
  const rows = await grid.read();
  await requireOpen(board, [seasonAmong(board, periodsNow(board, chosenSeason()))]);
  const [match] = await readRows(board, rows, [id], { season: chosenSeason() });
  return { rows, match };
}

/** Reports a match, and resolves to the message for it. It throws if some of it did not count. */
async function send(match, subject) {
  const { isClean, text } = describeOutcome(await report([match]), subject);
  if (!isClean) throw new Error(text);
  return text;
}

async function reportFinal() {
  const { board } = grid;
  const nextRows = keepsRoster(board) ? nextRoster(grid.rows) : [];
  const { rows, match } = await readMatch(board);
  const id = match.match_id;
  const warnings = [...(await ledgerWarnings(board, rows, match)), teamlessWarning(board, [match])];
  if (!(await acceptsWarnings(`Report match ${id}?`, warnings, "Report anyway"))) return;
  const message = await send(match, `match ${id}`);
  remember(`draft:${board.board}`, { ...recall(`draft:${board.board}`), matchId: nextId(id), rows: nextRows });
  if (grid.board.board === board.board) loadDraft(); // The operator may have gone on to another board meanwhile.
  return message;
}

/** Puts the grid on air as the match stands so far, and keeps it for the next report. */
async function reportProvisional() {
  const { board } = grid;
  const { match } = await readMatch(board);
  const id = match.match_id;
  const known = (await unlessRefused(compare(board, [match]), "unavailable"))?.get(id);
  if (known) requireFreeId(board, match, known);
  if (known?.counted) throw new Error(`Match ${id} has its final results. Correct it under Matches.`);
  // The clock gives a number that grows, across a reload and from one operator to the next.
  const message = await send(withField(match, "provisional", Date.now()), `match ${id} provisionally`);
  return sentences([message, teamlessWarning(board, [match])]);
}

function addRoster() {
  if (!leaders.size) throw new Error("No one is on this table yet. Type or paste the players of the first match.");
  grid.fill(withRoster(grid.rows));
  grid.focus(0, grid.columns[2]);
  saveDraft();
}

/** Starts an untouched grid from the table, once that has been read. */
function offerRoster() {
  const isUntouched = !recall(`draft:${grid.board.board}`)?.rows.length && !grid.table.contains(document.activeElement);
  if (keepsRoster(grid.board) && isUntouched && !wasCleared) grid.fill(withRoster([]));
}

export function startEntry() {
  function onPaste(fields) {
    matchId.value = fields.match_id ?? matchId.value;
    if (!fields.season) return;
    season.value = fields.season;
    for (const type of ["input", "change"]) season.dispatchEvent(new Event(type)); // As if it had been typed.
  }
  grid = new Grid(byId("entry-grid"), problems, { onEdit: saveDraft, onPaste });

  desk.on("chosen", () => {
    problems.textContent = "";
    wasCleared = false;
    loadDraft();
    showTarget();
    offerRoster();
  });
  desk.on("leaders", offerRoster);
  desk.on("rules", () => {
    grid.fill(grid.rows);
    showTarget();
  });
  matchId.oninput = saveDraft;
  season.oninput = () => {
    saveDraft();
    showTarget();
  };
  byId("roster").onclick = action(addRoster, problems);
  byId("clear-entry").onclick = action(async () => {
    const typed = grid.rows.filter((row) => row.isResult).length;
    const warning = typed && `The ${counted(typed, "row")} typed here will be gone.`;
    if (!(await acceptsWarnings("Clear the grid?", [warning], "Clear"))) return;
    wasCleared = true;
    grid.fill();
    saveDraft();
  }, problems);
  submitByButtonOnly(form);
  form.onsubmit = action(({ submitter }) => (submitter.value ? reportProvisional() : reportFinal()), problems);
}
