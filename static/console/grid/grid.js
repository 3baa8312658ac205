/** The rows of one match, to type into or paste a spreadsheet's cells into. */
import { showProblem } from "../actions.js";
import { desk } from "../desk.js";
import { tag } from "../lists.js";
import { findStandings } from "../standings.js";
import { MATCH_FIELDS, columnsFor, holdsNumbers, labelOf, readableColumns } from "./columns.js";
import { askForMapping, describeMapping, knownMapping } from "./mapping.js";
import { cellsByColumn, findHeadings, readClipboard } from "./pasted.js";
import { previewPoints } from "./points.js";
import { Row } from "./row.js";

const { h } = RankcastUI;
const FIRST_ROWS = 4;
const HINT = "Type, or paste cells from a spreadsheet: with a header row, in these columns, or just id and points.";

export class Grid {
  /** The look-ups of players that are under way. */
  #completing = Promise.resolve();

  /**
   * `problems` is where to say why a paste cannot be read. `onEdit()` is called after every change to the rows, and
   * `onPaste(cells)` with the match's own fields, if a paste has them.
   */
  constructor(element, problems, { onEdit = () => {}, onPaste = () => {} } = {}) {
    Object.assign(this, { problems, onEdit, onPaste });
    this.table = h("table.entry", {
      onpaste: (event) => this.#onPaste(event),
      onkeydown: (event) => this.#onKeyDown(event),
    });
    this.note = h("p.muted", { role: "status" });
    element.append(h("div.scroller.sheet", null, this.table), this.note);
  }

  /** Shows these Rows, and some empty ones under them. */
  fill(rows = []) {
    this.board = desk.source;
    const inUse = readableColumns(this.board).filter((column) => rows.some((row) => row.reported[column]));
    this.columns = [...new Set([...columnsFor(this.board), ...inUse])];
    this.rows = [];
    this.body = h("tbody");
    this.table.replaceChildren(h("thead", null, this.#headings()), this.body);
    rows.forEach((row) => this.#addRow(row));
    while (this.rows.length < FIRST_ROWS || !this.rows.at(-1).isEmpty) this.#addRow(new Row());
    this.note.textContent = HINT;
  }

  /** Resolves to each row's cells, or null for a row that is no result. */
  async read() {
    await this.#completing;
    return this.rows.map((row) => (row.isResult ? row.reported : null));
  }

  /** Fills in what is known of these rows' players. */
  complete(rows) {
    const ids = rows.map((row) => row.cells.player_id);
    const lookUp = findStandings(ids.filter(Boolean)).then((standings) => {
      rows.forEach((row, index) => {
        if (row.cells.player_id !== ids[index]) return; // It was typed over meanwhile, and is looked up again.
        row.complete(standings.get(ids[index]));
        this.#redraw(row);
      });
      this.onEdit();
    });
    this.#completing = Promise.all([this.#completing, lookUp]);
    return this.#completing;
  }

  focus(rowIndex = 0, column = "player_id") {
    this.body.rows[rowIndex]?.querySelector(`[data-column="${CSS.escape(column)}"]`)?.focus();
  }

  #headings() {
    const cell = (column) => h("th", { scope: "col", class: widthOf(column) }, labelOf(column));
    const preview = this.board.points && h("th.number", { scope: "col" }, "Earns");
    return h("tr", null, h("td.edge"), this.columns.map(cell), preview, h("td.edge"));
  }

  #addRow(row) {
    const number = this.rows.push(row);
    const inputs = this.columns.map((column) => h("td", null, this.#input(row, column, number)));
    const preview = this.board.points && h("td.earns", { "data-row": number });
    const clear = {
      type: "button",
      tabindex: -1,
      "aria-label": `Clear row ${number}`,
      onclick: () => this.#clear(row),
    };
    if (row.status && row.status !== "counted") inputs[0].append(tag(row.status));
    const line = h(
      "tr",
      null,
      h("th", { scope: "row" }, number),
      inputs,
      preview,
      h("td", null, h("button", clear, "×")),
    );
    this.body.append(line);
    this.#redraw(row);
  }

  #input(row, column, number) {
    return h("input", {
      "aria-label": `${labelOf(column)}, row ${number}`,
      "data-column": column,
      class: widthOf(column),
      list: column === "player_id" && "known",
      autocomplete: "off",
      spellcheck: "false",
      oninput: ({ target }) => this.#type(row, column, target.value.trim()),
      onchange: column === "player_id" && (() => this.complete([row])),
    });
  }

  #redraw(row) {
    const line = this.body.rows[this.rows.indexOf(row)];
    if (!line) return;
    for (const input of line.querySelectorAll("input")) {
      const { column } = input.dataset;
      const text = row.cells[column] ?? "";
      if (input.value.trim() !== text) {
        input.value = text;
        if (input === document.activeElement) input.select(); // So that typing replaces what has just been filled in.
      }
      input.classList.toggle("filled-in", row.filledIn.includes(column));
    }
    if (this.board.points) line.querySelector(".earns").textContent = previewPoints(this.board, row.cells);
  }

  #type(row, column, text) {
    row.type(column, text);
    this.#redraw(row);
    if (!this.rows.at(-1).isEmpty) this.#addRow(new Row());
    this.onEdit();
  }

  #clear(cleared) {
    const index = this.rows.indexOf(cleared);
    this.fill(this.rows.with(index, new Row()));
    this.focus(index);
    this.onEdit();
  }

  /** Enter goes down a column and Shift+Enter up, as in a spreadsheet. */
  #onKeyDown(event) {
    if (event.key !== "Enter" || event.isComposing || !event.target.dataset.column) return;
    event.preventDefault();
    const rowIndex = event.target.closest("tr").sectionRowIndex;
    this.focus(rowIndex + (event.shiftKey ? -1 : 1), event.target.dataset.column);
  }

  #onPaste(event) {
    const pasted = readClipboard(event.clipboardData);
    const { column } = event.target.dataset;
    if (!column || !pasted) return;
    event.preventDefault();
    this.#paste(pasted, event.target.closest("tr").sectionRowIndex, column);
  }

  /** Cells land where the cursor is, as in a spreadsheet, unless headings name their columns. */
  async #paste(pasted, top, column, { askAgain = false } = {}) {
    const before = structuredClone(this.rows);
    this.problems.textContent = "";
    try {
      const reading = await this.#readPaste(pasted, column, askAgain);
      if (!reading) return;
      this.#place(reading.rows, top, column);
      if (!reading.note) return;
      const again = () => {
        this.fill(before.map((row) => new Row(row)));
        this.onEdit();
        this.#paste(pasted, top, column, { askAgain: true });
      };
      this.note.replaceChildren(reading.note, " ", h("button.small", { type: "button", onclick: again }, "Map again"));
    } catch (error) {
      showProblem(this.problems, error);
    }
  }

  /** Resolves to `{rows, note}`, where each row is its cells by column; or to null if the operator backs out. */
  async #readPaste(pasted, column, askAgain) {
    const at = findHeadings(pasted, readableColumns(this.board), column);
    if (at < 0) {
      const isIdAndPoints = column === "player_id" && pasted[0].length === 2 && !pasted.some(hasWordsSecond);
      const scoring = this.columns.find(holdsNumbers);
      const columns = isIdAndPoints ? ["player_id", scoring] : this.columns.slice(this.columns.indexOf(column));
      return { rows: cellsByColumn(pasted, columns) };
    }
    const headings = pasted[at];
    const known = !askAgain && knownMapping(this.board, headings);
    const mapping = known ? { columns: known } : await askForMapping(this.board, headings);
    if (!mapping) return null;
    const rows = cellsByColumn(pasted.slice(mapping.isResult ? at : at + 1), mapping.columns);
    return { rows, note: mapping.isResult ? "" : describeMapping(headings, mapping.columns) };
  }

  #place(pasted, top, column) {
    const matchFields = takeMatchFields(pasted);
    const bringsPlayers = pasted.some((cells) => cells.player_id);
    // Pasted players take the place of a roster that is in another order.
    const rows = this.rows.map((row) => (bringsPlayers && !row.isResult ? new Row() : row));
    const changed = pasted.map((cells, index) => {
      const old = rows[top + index];
      const isAnotherPlayer = "player_id" in cells && old?.cells.player_id && old.cells.player_id !== cells.player_id;
      const row = !old || (isAnotherPlayer && Object.keys(cells).length > 1) ? new Row() : old;
      Object.entries(cells).forEach(([name, text]) => row.type(name, text));
      rows[top + index] = row;
      return row;
    });
    this.fill(rows.slice(0, rows.findLastIndex((row) => !row.isEmpty) + 1));
    this.onPaste(matchFields);
    this.onEdit();
    if (bringsPlayers) this.complete(changed);
    this.focus(Math.min(top + pasted.length, this.rows.length - 1), column);
  }
}

function widthOf(column) {
  if (column === "points") return "number wide";
  if (column === "name") return "text wide";
  if (holdsNumbers(column)) return "number";
  return ["group", "country"].includes(column) ? "code" : "text";
}

/** Two columns without headings are id and points, unless the second has names in it. */
function hasWordsSecond(cells) {
  return /^\p{L}/u.test(cells[1] ?? "");
}

/** Removes the match's own fields from pasted rows, and gives them. The rows must agree on them. */
function takeMatchFields(pasted) {
  const fields = {};
  for (const name of MATCH_FIELDS) {
    const values = new Set(pasted.map((cells) => cells[name]).filter(Boolean));
    if (values.size > 1) throw new Error("These rows are of several matches. Paste one at a time, or upload a file.");
    [fields[name]] = values;
    pasted.forEach((cells) => delete cells[name]);
  }
  return fields;
}
