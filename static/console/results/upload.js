/** Reporting a file. All of it is checked when it is chosen; nothing counts until the operator says so. */
import { action, showProblem, submitByButtonOnly } from "../actions.js";
import { desk } from "../desk.js";
import { confirm } from "../dialogs.js";
import { labelOf } from "../grid/columns.js";
import { columnChoice, refuseRepeats } from "../grid/mapping.js";
import { seasonAmong } from "../periods.js";
import { closedAmong, requireOpen } from "../seasons.js";
import { sentences, some } from "../words.js";
import { chosenSeason } from "./entry.js";
import { describeOutcome } from "./outcome.js";
import { countMatches, planFor } from "./plan.js";
import { matchAddress, readFile, replace, report } from "./reports.js";

const { byId, periodName } = RankcastUI;

const form = byId("upload");
const [input, summary, warning, problems] = ["file", "file-summary", "file-warning", "file-problems"].map(byId);
const [send, options, mapping] = ["send-file", "file-options", "file-columns"].map(byId);

/** What the server last said of the file's columns. */
let columns;
/** The operator's choices of a heading by field. "" leaves out a column that has the field's name. */
let mapped = {};
let plan;
let latestCheck = 0;
/** Whether the file has been read, or is being read, under the present options. */
let isChecked = false;

function forgetPlan() {
  latestCheck += 1;
  isChecked = false;
  plan = null;
  summary.textContent = warning.textContent = problems.textContent = "";
  send.hidden = true;
}

function forgetFile() {
  forgetPlan();
  input.value = "";
  columns = undefined;
  mapped = {};
  mapping.replaceChildren();
  options.hidden = true;
}

function readingOptions() {
  const chosen = { season: chosenSeason(), show_columns: true };
  for (const field of form.querySelectorAll("[data-option]")) chosen[field.dataset.option] = field.value.trim();
  chosen.column = Object.entries(mapped).map(([field, heading]) => `${field}=${heading}`);
  return chosen;
}

/** Offers a choice of field for each of the file's headings. The lists stay while those do, and so does the focus. */
function showColumns(found) {
  const isSame = JSON.stringify(found?.headings) === JSON.stringify(columns?.headings);
  columns = found;
  if (found?.missing.length || found?.ignored.length) options.open = true;
  if (isSame) return;
  const fieldOf = (heading) => Object.keys(found.used).find((field) => found.used[field] === heading) ?? "";
  const headings = found?.headings ?? [];
  mapping.replaceChildren(...headings.map((text, index) => columnChoice(text, index, found.fields, fieldOf(text))));
}

function takeMapping() {
  const selects = [...mapping.querySelectorAll("select")];
  refuseRepeats(selects);
  for (const field of Object.keys({ ...columns.used, ...mapped })) mapped[field] = "";
  selects.forEach((select, index) => {
    if (select.value) mapped[select.value] = columns.headings[index];
  });
}

/** Says which of the controls above settle the columns that a file lacks. The server would name command-line options. */
function lacking(missing) {
  const lines = [`Choose which column is ${missing.map(labelOf).join(", and which is ")}.`];
  if (missing.includes("match_id")) {
    lines.push(
      'If the file is one match, give its id. If each match has a column, name them under "A match a column".',
    );
  }
  return new Error(lines.join("\n"));
}

function usePrefix(prefix) {
  form.querySelector('[data-option="match_prefix"]').value = prefix;
  options.open = true;
  return check();
}

/** Reads the chosen file under the present options, and says what reporting it would do. */
async function check() {
  const [file] = input.files;
  const board = desk.source;
  forgetPlan();
  if (!file) return;
  const thisCheck = latestCheck;
  isChecked = true;
  options.hidden = false;
  if (!form.reportValidity()) return;
  summary.textContent = "Checking…";
  try {
    if (chosenSeason()) await requireOpen(board, [chosenSeason()]);
    const read = await readFile(board, file, readingOptions());
    if (thisCheck === latestCheck) showColumns(read.columns);
    const made = await planFor(board, read, usePrefix);
    if (thisCheck !== latestCheck) return;
    plan = made;
    summary.textContent = plan.summary;
    warning.textContent = plan.warning;
    send.hidden = !plan.fresh.length && !plan.wrong.length;
  } catch (error) {
    if (thisCheck !== latestCheck) return;
    const found = error.details?.columns;
    if (found) showColumns(found);
    summary.textContent = "The file cannot be reported as it is.";
    showProblem(problems, found?.missing.length ? lacking(found.missing) : error);
  }
}

/** Asks before matches are replaced. Resolves to `{reason, etags}`, with each one's ETag by id; or to null. */
async function confirmReplacing(board, matches) {
  const etags = new Map();
  const [seasons, voided] = [new Set(), []];
  for (const { match_id: id } of matches) {
    const { etag, data: trail } = await desk.client.exchange("GET", matchAddress(board, id));
    etags.set(id, etag);
    if (trail.periods.length) seasons.add(seasonAmong(board, trail.periods));
    if (trail.status === "voided") voided.push(id);
  }
  const closed = await closedAmong(board, seasons);
  const effect = [
    `The file's rows replace all results of ${some([...etags.keys()])}.`,
    voided.length && `These are voided, and will count again: ${some(voided)}.`,
    ...closed.map((season) => `${periodName(season)} is closed. Its final table will change.`),
  ];
  const answer = await confirm(`Replace ${countMatches(matches)}?`, effect, "Replace");
  return answer && { ...answer, etags };
}

async function submit() {
  const { fresh, wrong } = plan;
  const board = desk.source;
  const answer = wrong.length ? await confirmReplacing(board, wrong) : {};
  if (!answer) return;
  const said = [];
  let isClean = true;
  try {
    if (fresh.length) {
      const showProgress = (share) => (summary.textContent = `Reporting… ${Math.round(share * 100)}%`);
      const nameOf = (result) => `${result.player_id} in ${result.match_id}`;
      const outcome = describeOutcome(await report(fresh, showProgress), countMatches(fresh), nameOf);
      said.push(outcome.text);
      isClean = outcome.isClean;
    }
    const line = said.length;
    for (const [index, match] of wrong.entries()) {
      const done = `Replaced ${countMatches(wrong.slice(0, index + 1))}.`;
      said[line] = await replace(board, match, { reason: answer.reason, etag: answer.etags.get(match.match_id), done });
    }
  } catch (error) {
    await check(); // What is left to do is no longer what was planned.
    throw new Error([...said, error.message].join("\n"));
  }
  forgetFile();
  if (!isClean) throw new Error(said.join("\n"));
  return sentences(said);
}

export function startUpload() {
  let board;
  desk.on("chosen", () => {
    if (board !== desk.source.board) {
      form.reset();
      forgetFile();
    }
    board = desk.source.board;
    check();
  });
  desk.on("rules", check);
  byId("entry").elements.season.addEventListener("input", forgetPlan);
  byId("entry").elements.season.addEventListener("change", () => isChecked || check());
  input.onclick = forgetFile; // A browser says nothing when the same file is chosen again, though it may have been edited.
  form.oninput = forgetPlan;
  form.onchange = ({ target }) => {
    if (mapping.contains(target)) takeMapping();
    if (!isChecked || target === input) check();
  };
  submitByButtonOnly(form);
  form.onsubmit = action(submit, problems);
}
