/** Letting the operator say which column each of a spreadsheet's headings is. The choice is kept for each board. */
import { ask } from "../dialogs.js";
import { recall, remember } from "../memory.js";
import { sentences } from "../words.js";
import { columnNamed, labelOf, readableColumns, suggestColumns } from "./columns.js";

const { h } = RankcastUI;

const itemFor = (board, headings) => `columns:${board.board}:${JSON.stringify(headings)}`;

/** The column for each heading, if the headings name them all or the operator has mapped them before. Else null. */
export function knownMapping(board, headings) {
  const columns = readableColumns(board);
  const chosen = recall(itemFor(board, headings));
  if (chosen?.every((column) => !column || columns.includes(column))) return chosen;
  const named = headings.map((text) => columnNamed(text, columns) ?? "");
  const isWhole = headings.every((text, index) => named[index] && named.indexOf(named[index]) === index);
  return isWhole ? named : null;
}

/** A drop-down list of `columns` for one heading. */
export function columnChoice(text, index, columns, chosen) {
  const options = columns.map((column) => h("option", { value: column }, labelOf(column)));
  const select = h("select", { name: `column-${index}` }, h("option", { value: "" }, "Leave out"), options);
  select.value = chosen;
  select.setAttribute("aria-label", `Read ${text || `column ${index + 1}`} as`);
  return h("label", null, h("bdi", null, text || `Column ${index + 1}`), select);
}

/** Marks a list as invalid while an earlier one has the same column, which keeps its form from being sent. */
export function refuseRepeats(selects) {
  selects.forEach((select, index) => {
    const isRepeat = select.value && selects.slice(0, index).some((earlier) => earlier.value === select.value);
    select.setCustomValidity(isRepeat ? `Only one column can be ${labelOf(select.value)}.` : "");
  });
}

/** Resolves to `{columns, isResult}`, or to null. `isResult` says that the "headings" are a result like the others. */
export async function askForMapping(board, headings) {
  const columns = readableColumns(board);
  const suggested = knownMapping(board, headings) ?? suggestColumns(headings, columns);
  const choices = headings.map((text, index) => columnChoice(text, index, columns, suggested[index]));
  const selects = choices.map((label) => label.lastChild);
  refuseRepeats(selects);
  const isResult = h("input", { type: "checkbox", name: "isResult" });
  const answer = await ask({
    question: "What are these columns?",
    effect: "Choose where each pasted column goes.",
    verb: "Paste",
    fields: [
      h("div.grid", { onchange: () => refuseRepeats(selects) }, choices),
      h("label.check", null, isResult, "The first row is a result, not headings"),
    ],
  });
  if (!answer) return null;
  const chosen = selects.map((select) => select.value);
  if (!answer.isResult) remember(itemFor(board, headings), chosen);
  return { columns: chosen, isResult: Boolean(answer.isResult) };
}

/** Says which headings were read as another column, and which were left out. It is "" if there are none. */
export function describeMapping(headings, columns) {
  const renamed = [];
  const leftOut = [];
  headings.forEach((text, index) => {
    const name = text || `column ${index + 1}`;
    if (!columns[index]) leftOut.push(name);
    else if (!columnNamed(text, [columns[index]])) renamed.push(`${name} as ${labelOf(columns[index])}`);
  });
  return sentences([
    renamed.length && `Read ${renamed.join(", ")}.`,
    leftOut.length && `Left out ${leftOut.join(", ")}.`,
  ]);
}
