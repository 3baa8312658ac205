/** A table of standings that keeps one element per player, so that rows glide to their new places. */
(function (ui) {
  "use strict";

  const { h, Row, Scores, Sizing } = ui;

  const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

  /** The rows of a player view: those above, the player, those below. */
  ui.neighbourhood = (view) => (view ? view.above.concat(view, view.below) : []);

  /** The part of a board's entry that decides how its table is drawn. */
  ui.tableRules = function ({ board, decimals, order, format, scoring, tie_breakers, stats, points, zones, teams_of }) {
    return { board, decimals, order, format, scoring, tie_breakers, stats, points, zones, teams_of };
  };

  ui.Table = class Table {
    /**
     * `link(id)` makes names into links, `detail(row)` gives the text beside a name, and `motion` overrides the
     * device. `onResize` is for a page that sizes the table by its content: it is called in place of `fit`.
     */
    constructor(element, { link, detail, motion, onResize } = {}) {
      Object.assign(this, { element, link, detail, motion });
      this.head = h("div.head", { role: "row" });
      this.body = h("div.rows", { role: "rowgroup" });
      element.classList.add("table");
      element.setAttribute("role", "table");
      element.append(this.head, this.body);
      this.sizing = new Sizing(element, onResize || (() => this.fit()));
      this.reset();
    }

    /**
     * Empties the table and takes a board's rules. `columns` names the stats and `matches` to show; without it,
     * `stats` is how many tie-breakers. With `arrows: "match"`, an arrow shows the move since the last match.
     */
    reset(board = {}, { stats = 0, columns, arrows = "live", locale, format = board.format } = {}) {
      this.board = board;
      this.scores = new Scores({ decimals: board.decimals, order: board.order, locale, time: format === "time" });
      this.columnNames = columns || ui.tieBreakers(board).slice(0, stats);
      this.lastingArrows = arrows === "match" && ui.isTournament(board);
      this.ofTeams = Boolean(board.teams_of);
      this.body.textContent = "";
      this.rows = new Map();
      this.subject = undefined;
      this.setColumns([]);
      this.fit();
    }

    /**
     * Rows are compared with the last ones only while `subject` stays the same: a new period is not a loss.
     * If `rows` are one page of several, `allRows` keeps the columns the same on each.
     */
    show(rows, subject, allRows = rows) {
      const changes = subject === this.subject;
      const motion = !document.hidden && (this.motion === undefined ? !reducedMotion.matches : this.motion);
      const places = this.measure();
      const focused = document.activeElement;
      if (!changes) this.rows = new Map();
      this.subject = subject;
      this.setColumns(allRows);

      this.rows = new Map(rows.map(({ player_id: id }) => [id, this.rows.get(id) || new Row(this, id)]));
      // Only rows that come from or go to a place on screen are animated: a busy top 100 is too much for a phone.
      const slots = Array.from(places.values());
      const isLively = (row, index) =>
        motion && [places.get(row), slots[index] || { inSight: true }].some((place) => place && place.inSight);
      const lively = new Set(Array.from(this.rows.values()).filter(isLively));
      Array.from(this.rows.values()).forEach((row, index) => row.show(rows[index], changes, lively.has(row)));
      this.arrange(this.withCutLines(rows));
      this.highlight(this.highlighted);
      this.fit();
      if (focused !== document.activeElement && this.body.contains(focused)) focused.focus({ preventScroll: true });
      this.glide(lively, places, changes);
    }

    hasRulesOf(board = {}) {
      return JSON.stringify(ui.tableRules(board)) === JSON.stringify(ui.tableRules(this.board));
    }

    highlight(id) {
      this.highlighted = id;
      this.rows.forEach((row, playerId) => row.element.classList.toggle("followed", playerId === id));
    }

    setColumns(rows) {
      this.allRows = rows;
      this.columns = ui.columnsOf(this.board, this.columnNames, rows, this.scores);
      const rankDigits = Math.max(2, ...rows.map((row) => ui.rankText(row).length));
      const hasLogos = this.ofTeams && rows.some((row) => row.avatar);
      this.element.style.setProperty("--rank-digits", rankDigits);
      this.element.classList.toggle("logos", hasLogos);
      this.element.classList.toggle("with-columns", this.columns.length > 0);

      const who = this.ofTeams ? "Team" : "Player";
      const total = this.scores.time ? "Time" : "Score";
      const look = JSON.stringify([rankDigits, hasLogos, who, total, this.columns]);
      if (look === this.element.dataset.look) return;
      this.element.dataset.look = look;
      const heading = (name, text, more) =>
        h(`div.${name}`, Object.assign({ role: "columnheader" }, more), h("span", null, text));
      this.headings = this.columns.map((column) =>
        heading(`stat.${column.kind}`, column.heading, { title: column.title, "data-mark": column.mark }),
      );
      this.head.textContent = "";
      this.head.append(heading("rank", "Rank"), heading("who", who), ...this.headings, heading("total", total));
    }

    /** The rows' elements, with a line wherever one zone ends or another begins. */
    withCutLines(rows) {
      const elements = [];
      rows.forEach((row, index) => {
        const line = index > 0 && ui.cutLine(this.board, rows[index - 1].zone, row.zone);
        if (line) elements.push(line);
        elements.push(this.rows.get(row.player_id).element);
      });
      return elements;
    }

    /** The widths that `Sizing.needs` gives for the present rows and font. The table must not be hidden. */
    needs() {
      const lines = this.allRows.map((row) => ({ shape: Row.shape(this, row), copy: () => Row.copy(this, row) }));
      this.sizing.measure([{ shape: "head", copy: () => this.head.cloneNode(true) }, ...lines]);
      return this.sizing.needs(ui.isTournament(this.board));
    }

    /** Shares the table's width among its columns. A hidden table is fitted when it comes into sight. */
    fit() {
      if (!this.element.clientWidth) return;
      this.needs();
      const widths = this.sizing.allot(this.columnsByWorth());
      for (const cells of [this.headings, ...Array.from(this.rows.values(), (row) => row.cells)]) {
        cells.forEach((cell, index) => {
          cell.style.width = `${widths[index]}px`;
          cell.classList.toggle("no-room", !widths[index]);
        });
      }
      const showsMatches = this.columns.some((column, index) => column.kind === "match" && widths[index]);
      this.element.classList.toggle("with-matches", showsMatches);
    }

    /** The columns' indexes, in the order in which they get room: the last match, a stat, then the rest. */
    columnsByWorth() {
      const indexes = Array.from(this.columns.keys());
      const matches = indexes.filter((index) => this.columns[index].kind === "match").reverse();
      const stats = indexes.filter((index) => this.columns[index].kind === "stat");
      return [...matches.slice(0, 1), ...stats.slice(0, 1), ...matches.slice(1), ...stats.slice(1)];
    }

    /** Where each row belongs, and where a glide in progress has it. */
    measure() {
      const top = this.body.getBoundingClientRect().top;
      function place({ element }) {
        const home = element.offsetTop;
        const inSight = top + home < innerHeight && top + home + element.offsetHeight > 0;
        return { home, inSight, seen: element.getBoundingClientRect().top - top };
      }
      return new Map(Array.from(this.rows.values(), (row) => [row, place(row)]));
    }

    arrange(elements) {
      const wanted = new Set(elements);
      Array.from(this.body.children).forEach((child) => wanted.has(child) || child.remove());
      let next = this.body.firstChild;
      for (const element of elements) {
        if (next && element === next.nextSibling) next = element; // One row fell: move it later, not all it passed.
        if (element === next) next = next.nextSibling;
        else this.body.insertBefore(element, next);
      }
    }

    glide(rows, places, changes) {
      const homes = Array.from(rows, (row) => [row, row.element.offsetTop]);
      homes.forEach(([row, home], index) => {
        const place = places.get(row);
        if (!place) row.enter(changes ? 0 : index);
        else if (place.home !== home) row.glide(place.seen - home);
      });
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
