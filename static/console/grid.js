/** The rows of one match, to type into or paste a spreadsheet's cells into. */
import { desk } from "./desk.js";
import { knownPlayers } from "./monitors.js";
import { columnName, pastedRows } from "./pasted.js";

const { h, heading, tieBreakers } = RankcastUI;
const LABELS = { player_id: "Player id", team_id: "Team id" };
const FIRST_ROWS = 4;

const PERSONAL = ["name", "team_id", "team_name", "group", "country"];

/** What is known of the player and missing from their cells. A result counts only for the team that it names. */
function missingFrom(cells) {
  const { name, team_id, group } = knownPlayers.get(cells.player_id) ?? {};
  const known = Object.entries({ name: name !== cells.player_id && name, team_id, group });
  return Object.fromEntries(known.filter(([column, value]) => value && !cells[column]));
}

function columnsFor(board) {
  const hasTeams = board.split_by.includes("team_id") || desk.boards.some(({ teams_of }) => teams_of === board.board);
  return [
    ...["player_id", "name", "points"],
    ...(hasTeams ? ["team_id"] : []),
    ...tieBreakers(board).map(columnName),
    ...["group", "country"].filter((field) => board.split_by.includes(field)),
    ...(hasTeams ? ["team_name"] : []),
  ];
}

export class Grid {
  /** `problems` is where to say why a paste cannot be read. `onPaste` gets the first pasted row's cells. */
  constructor(element, problems, onPaste = () => {}) {
    Object.assign(this, { element, problems, onPaste });
    element.addEventListener("paste", (event) => this.#paste(event));
    element.addEventListener("input", () => this.rows.at(-1).player_id && this.#addRow({}));
    element.addEventListener("keydown", (event) => this.#moveDown(event));
  }

  /** `rows` are objects of cells. A cell without a column, such as a result's time, is kept as it is. */
  fill(rows = []) {
    this.columns = columnsFor(desk.source);
    this.rows = [];
    this.body = h("tbody");
    const head = this.columns.map((name) => h("th", { scope: "col" }, LABELS[name] ?? heading(name)));
    this.element.replaceChildren(
      h("div.scroller", null, h("table.entry", null, h("thead", null, h("tr", null, head, h("td"))), this.body)),
      h(
        "p.muted",
        null,
        "Type, or paste cells from a spreadsheet: with a header row, in these columns, or just id and points.",
      ),
    );
    rows.forEach((cells) => this.#addRow(cells));
    do this.#addRow({});
    while (this.rows.length < FIRST_ROWS);
  }

  /** Each row's cells together with the `shared` ones, or null for an empty row. */
  read(shared) {
    return this.rows.map((cells) => (this.columns.some((name) => cells[name]) ? { ...cells, ...shared } : null));
  }

  #addRow(cells) {
    const number = this.rows.push(cells);
    const inputs = {};
    let owner = cells.player_id;
    // When a row passes from one known player to another id, the first one's name must not rename the second.
    const carryOver = () => {
      if (knownPlayers.has(owner)) PERSONAL.forEach((name) => delete cells[name]);
      owner = cells.player_id;
      Object.assign(cells, missingFrom(cells));
      for (const [name, input] of Object.entries(inputs)) input.value = cells[name] ?? "";
    };
    for (const name of this.columns) {
      inputs[name] = h("input", {
        "aria-label": `${LABELS[name] ?? heading(name)}, row ${number}`,
        "data-column": name,
        list: name === "player_id" && "known",
        autocomplete: "off",
        value: cells[name],
        oninput: ({ target }) => (cells[name] = target.value.trim()),
        onchange: name === "player_id" && carryOver,
      });
    }
    const clear = () => {
      for (const name of Object.keys(cells)) delete cells[name];
      carryOver();
    };
    const remove = h("button.small", { type: "button", "aria-label": `Clear row ${number}`, onclick: clear }, "×");
    this.body.append(
      h(
        "tr",
        null,
        [...Object.values(inputs), remove].map((control) => h("td", null, control)),
      ),
    );
  }

  /** Enter goes down a column, as in a spreadsheet. It must not put half a match on air. */
  #moveDown(event) {
    if (event.key !== "Enter" || !event.target.dataset.column) return;
    event.preventDefault();
    const cell = event.target.closest("td");
    cell.parentNode.nextSibling?.children[cell.cellIndex].firstChild.focus();
  }

  /** Cells land where the cursor is, as in a spreadsheet, unless a header row names their columns. */
  #paste(event) {
    const text = event.clipboardData.getData("text");
    if (!/[\t\n]/.test(text.trim())) return;
    event.preventDefault();
    try {
      const cell = event.target.closest("td");
      const [top, left] = [cell.parentNode.sectionRowIndex, cell.cellIndex];
      const unnamed = (width) => (width === 2 && !left ? ["player_id", "points"] : this.columns.slice(left));
      const pasted = pastedRows(text, unnamed);
      if (new Set(pasted.map((cells) => cells.match_id)).size > 1) {
        throw new Error("These rows are of several matches. Paste one at a time, or upload them as a file.");
      }
      const rows = [...this.rows];
      pasted.forEach((given, index) => {
        rows[top + index] = given.player_id ? { ...given, ...missingFrom(given) } : { ...rows[top + index], ...given };
      });
      this.fill(rows.filter((cells) => Object.values(cells).some(Boolean)));
      this.problems.textContent = "";
      this.onPaste(pasted[0] ?? {});
      this.body.lastChild.querySelector("input").focus();
    } catch (error) {
      this.problems.textContent = error.message;
    }
  }
}
