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
import { some } from "../words.js";
import { otherOwner, prefixFor, teamlessWarning } from "./checks.js";
import { describeOutcome } from "./outcome.js";
import { compare, readRows, report } from "./reports.js";

const { byId, counted, periodName, setText } = RankcastUI;
const RECENT_MATCHES = 5; // How many are looked at for the same results under another id.

const form = byId("entry");
const problems = byId("entry-problems");
const { match_id: matchId, season } = form.elements;
let grid;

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
  for (const [id, known] of await compare(await readRows(board, rows, ids))) {
    if (known.counted && !known.hasNew && !known.differences.length) {
      return `Match ${id} has exactly these results. Reporting them as ${match.match_id} counts them a second time.`;
    }
  }
  return "";
}

/** Resolves to what the ledger has against reporting a match: a list of warnings. It throws where one is not enough. */
async function ledgerWarnings(board, rows, match) {
  const id = match.match_id;
  const found = await unlessRefused(compare([match]), "unavailable");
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

async function submit() {
  const { board } = grid;
  const id = matchId.value.trim();
  const rows = await grid.read();
  await requireOpen(board, [seasonAmong(board, periodsNow(board, chosenSeason()))]);
  const [match] = await readRows(board, rows, [id], { season: chosenSeason() });
  const warnings = [...(await ledgerWarnings(board, rows, match)), teamlessWarning(board, [match])];
  if (!(await acceptsWarnings(`Report match ${id}?`, warnings, "Report anyway"))) return;
  const { isClean, text } = describeOutcome(await report([match]), `match ${id}`);
  if (!isClean) throw new Error(text);
  remember(`draft:${board.board}`, { ...recall(`draft:${board.board}`), matchId: nextId(id), rows: [] });
  if (grid.board.board === board.board) loadDraft(); // The operator may have gone on to another board meanwhile.
  return text;
}

/** Adds a row for each player of the table who has none yet. */
function addRoster() {
  const rows = grid.rows.filter((row) => !row.isEmpty);
  const present = new Set(rows.map((row) => row.cells.player_id));
  const absent = [...leaders.values()].filter((standing) => !present.has(standing.player_id));
  if (!leaders.size) throw new Error("No one is on this table yet. Type or paste the players of the first match.");
  absent.sort((first, second) => first.name.localeCompare(second.name));
  grid.fill([...rows, ...absent.map(Row.ofRoster)]);
  grid.focus(rows.length, grid.columns[2]);
  saveDraft();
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
    loadDraft();
    showTarget();
  });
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
    grid.fill();
    saveDraft();
  }, problems);
  submitByButtonOnly(form);
  form.onsubmit = action(submit, problems);
}
