/** One row of the grid: its cells, and which of them the console filled in rather than the operator. */

/** These belong to the player. Sending one changes it on every board, so one that nobody typed is not sent. */
const PROFILE = ["name", "country", "avatar", "metadata", "team_name", "team_avatar"];

/** What the console fills in from a player's standing. A result counts only for the team and group that it names. */
const FROM_STANDING = ["name", "country", "team_id", "group"];

export class Row {
  /**
   * `cells` is text by column. `filledIn` lists the columns that the console filled in. `status` is that of the stored
   * result that the row shows, if it does. `owner` is the id that the other cells were last checked against.
   */
  constructor({ cells = {}, filledIn = [], status, owner = cells.player_id } = {}) {
    Object.assign(this, { cells, filledIn, status, owner });
  }

  /** A row for a player of the roster. It is no result until something is typed into it. */
  static ofRoster(standing) {
    const row = new Row({ cells: { player_id: standing.player_id }, filledIn: ["player_id"] });
    row.complete(standing);
    return row;
  }

  /** A row for a stored result. */
  static ofResult(cells, status) {
    return new Row({ cells, filledIn: PROFILE.filter((column) => cells[column]), status });
  }

  get isEmpty() {
    return !Object.values(this.cells).some(Boolean);
  }

  get isResult() {
    return Object.entries(this.cells).some(([column, text]) => text && !this.filledIn.includes(column));
  }

  /** The cells to send. */
  get reported() {
    const isSent = ([column, text]) => text && !(PROFILE.includes(column) && this.filledIn.includes(column));
    return Object.fromEntries(Object.entries(this.cells).filter(isSent));
  }

  /** Sets a cell as the operator typed or pasted it. */
  type(column, text) {
    this.cells[column] = text;
    this.filledIn = this.filledIn.filter((filled) => filled !== column);
  }

  /** Fills in the cells that the operator has left alone from the player's `standing`, if they have one. */
  complete(standing) {
    if (this.owner !== this.cells.player_id) this.#changeOwner(standing);
    if (!standing) return;
    const known = { ...standing, name: standing.name === standing.player_id ? "" : standing.name };
    for (const column of FROM_STANDING) {
      const isOpen = !this.cells[column] || this.filledIn.includes(column);
      const wasStoredEmpty = this.status && !PROFILE.includes(column); // The player may have joined a team since.
      if (known[column] && isOpen && !wasStoredEmpty) this.#fillIn(column, known[column]);
    }
  }

  /** Keeps one player's name from renaming another, without losing what was stored under a mistyped id. */
  #changeOwner(standing) {
    this.owner = this.cells.player_id;
    if (this.status && !standing) {
      this.filledIn = []; // The id is new, so it needs the name to be sent.
      return;
    }
    for (const column of this.filledIn) delete this.cells[column];
    this.filledIn = [];
    if (!this.status) return;
    for (const column of ["team_id", "group"]) this.cells[column] = standing[column] ?? this.cells[column];
  }

  #fillIn(column, text) {
    this.type(column, text);
    this.filledIn.push(column);
  }
}
