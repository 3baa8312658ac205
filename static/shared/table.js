/** A table of standings that keeps one element per player, so that rows glide to their new places. */
(function (ui) {
  "use strict";

  const { h, Row, Scores } = ui;

  const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

  /** The rows of a player view: those above, the player, those below. */
  ui.neighbourhood = (view) => (view ? view.above.concat(view, view.below) : []);

  ui.Table = class Table {
    /** `link(id)` makes names into links, `detail(row)` gives the text beside a name, `motion` overrides the device. */
    constructor(element, { link, detail, motion } = {}) {
      Object.assign(this, { element, link, detail, motion });
      this.head = h("div.head", { role: "row" });
      this.body = h("div.rows", { role: "rowgroup" });
      element.classList.add("table");
      element.setAttribute("role", "table");
      element.append(this.head, this.body);
      this.reset();
    }

    /** Empties the table and sets its columns from a board's rules. `stats` is how many tie-breakers to show. */
    reset(board = {}, { stats: count = 0, locale, time } = {}) {
      const scores = new Scores({ decimals: board.decimals, order: board.order, locale, time });
      const stats = ui.tieBreakers(board).slice(0, count);
      Object.assign(this, { scores, stats, ofTeams: Boolean(board.teams_of), rows: new Map(), subject: undefined });
      const column = (name, text) => h(`div.${name}`, { role: "columnheader" }, text);
      this.head.textContent = this.body.textContent = "";
      this.head.append(
        column("rank", "Rank"),
        column("who", this.ofTeams ? "Team" : "Player"),
        ...stats.map((name) => column("stat", ui.heading(name))),
        column("total", "Score"),
      );
    }

    /** Rows are compared with the last ones only while `subject` stays the same: a new period is not a loss. */
    show(rows, subject) {
      const changes = subject === this.subject;
      const motion = !document.hidden && (this.motion === undefined ? !reducedMotion.matches : this.motion);
      const places = this.measure();
      const focused = document.activeElement;
      if (!changes) this.rows = new Map();
      this.subject = subject;

      this.rows = new Map(rows.map(({ player_id: id }) => [id, this.rows.get(id) || new Row(this, id)]));
      // Only rows that come from or go to a place on screen are animated: a busy top 100 is too much for a phone.
      const slots = Array.from(places.values());
      const isLively = (row, index) =>
        motion && [places.get(row), slots[index] || { inSight: true }].some((place) => place && place.inSight);
      const lively = new Set(Array.from(this.rows.values()).filter(isLively));
      Array.from(this.rows.values()).forEach((row, index) => row.show(rows[index], changes, lively.has(row)));
      this.arrange(Array.from(this.rows.values(), (row) => row.element));
      this.highlight(this.highlighted);
      this.sizeColumns(rows);
      if (focused !== document.activeElement && this.body.contains(focused)) focused.focus({ preventScroll: true });
      this.glide(lively, places, changes);
    }

    highlight(id) {
      this.highlighted = id;
      this.rows.forEach((row, each) => row.element.classList.toggle("followed", each === id));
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

    /** Rows are laid out one by one, so they are told how wide the widest rank and score are. */
    sizeColumns(rows) {
      const widest = (text) => Math.max(2, ...rows.map((row) => text(row).length));
      const rankDigits = widest((row) => (row.exact === false ? "≈" : "") + row.rank);
      const scoreDigits = widest((row) => this.scores.format(Scores.exact(row.score)));
      this.element.style.setProperty("--rank-digits", rankDigits);
      this.element.style.setProperty("--score-digits", scoreDigits);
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
