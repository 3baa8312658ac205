/** One line of a table. It shows what changed: the score counts, a gain flashes, an arrow gives the places moved. */
(function (ui) {
  "use strict";

  const { h, setText, Scores } = ui;
  const GLIDE = { duration: 650, easing: "cubic-bezier(0.22, 0.8, 0.24, 1)" };
  const STAGGER_MS = 25;
  const STAGGERED_ROWS = 15;
  const COUNT_MS = 700;
  const FLASH_MS = 1400;
  const GAIN_MS = 2600;
  const ARROW_MS = 8000;
  const MARKS = {
    discarded: "Discarded",
    live: "Live: may still change",
    "live discarded": "Live, and discarded so far",
    won: "Won",
  };

  /** A steady colour for an id. Steps of the golden angle keep those of similar ids far apart. */
  function hueOf(id) {
    return Array.from(id).reduce((hue, letter) => (hue * 31 + letter.codePointAt(0) * 137) % 360, 7);
  }
  ui.hueOf = hueOf;

  function initials(name) {
    const words = name.match(/[\p{L}\p{N}]+/gu) || ["?"];
    return words
      .slice(0, /^\p{Cased}/u.test(words[0]) ? 2 : 1) // In a joined script, two initials would spell a word.
      .map((word) => Array.from(word)[0].toUpperCase())
      .join("");
  }

  function honourOf(row) {
    if (row.champion) return "Champion";
    return row.match_point ? "Match point" : "";
  }

  ui.rankText = (row) => (row.exact === false ? "≈" : "") + row.rank;

  ui.Row = class Row {
    constructor(table, id) {
      this.table = table;
      this.moved = 0;
      const cell = (name, ...children) => h(`div.${name}`, { role: "cell" }, ...children);
      this.rank = h("span.place");
      this.arrow = h("span.arrow", { "aria-hidden": "true" });
      this.avatar = h("span.avatar", { "aria-hidden": "true" });
      this.name = h(table.link ? "a.name" : "span.name", { dir: "auto" });
      this.honour = h("span.honour");
      this.detail = h("span.detail");
      this.gain = h("span.gain", { "aria-hidden": "true" });
      this.livePoints = h("span.live-points", { title: "Points in the match that is on" });
      this.score = h("span.score");
      this.flash = h("span.flash", { "aria-hidden": "true" });
      this.cells = [];
      this.total = cell("total", this.score, this.gain, this.livePoints);
      this.element = h(
        "div.row",
        { role: "row", "data-player": id },
        cell("rank", this.flash, this.rank, this.arrow),
        cell("who", this.avatar, h("span.label", null, this.name, this.honour, this.detail)),
        this.total,
      );
      this.element.style.setProperty("--hue", hueOf(id));
    }

    /** Text that is the same for two rows only if they are equally wide. Every digit is as wide as a zero. */
    static shape(table, row) {
      const score = table.scores.format(Scores.exact(row.score));
      const numbers = [score, ...table.columns.map((column) => column.cell(row).text)].join(" ").replace(/\d/g, "0");
      const detail = table.detail ? table.detail(row) : "";
      return JSON.stringify([row.name, honourOf(row), detail, numbers, row.player_id === table.highlighted]);
    }

    /** An element like the row's own, for measuring. It loads no picture. */
    static copy(table, row) {
      const copy = new Row(table, row.player_id);
      copy.show(Object.assign({}, row, { avatar: undefined }), false, false);
      copy.element.classList.toggle("followed", row.player_id === table.highlighted);
      return copy.element;
    }

    /** `changes`: whether a difference from the last row is news. `motion`: whether it may be animated. */
    show(row, changes, motion) {
      const before = this.row;
      this.row = row;
      this.showProfile(row, before);
      setText(this.rank, ui.rankText(row));
      this.element.dataset.rank = row.rank;
      this.rank.title = row.zone || "";
      ui.markZone(this.element, this.table.board, row.zone);
      this.showCells(row);
      this.showTournament(row);

      const score = Scores.exact(row.score);
      const from = before ? Scores.exact(before.score) : score;
      if (this.table.lastingArrows) this.showArrow(row.previous_rank ? row.previous_rank - row.rank : 0);
      else if (changes && before && before.rank !== row.rank) this.showMove(before.rank - row.rank);
      if (changes && from !== score) this.showGain(from, score, motion);
      if (changes && motion && from !== score) this.count(this.shown, score);
      else if (!changes || !before || from !== score) this.settle(score);
    }

    showCells(row) {
      const { columns } = this.table;
      while (this.cells.length > columns.length) this.cells.pop().remove();
      while (this.cells.length < columns.length) {
        this.cells.push(this.element.insertBefore(h("div.stat", { role: "cell" }, h("span")), this.total));
      }
      columns.forEach((column, index) => {
        const { text, mark = "" } = column.cell(row);
        const cell = this.cells[index];
        cell.classList.toggle("match", column.kind === "match");
        if (cell.dataset.mark !== mark) {
          cell.dataset.mark = mark;
          cell.title = MARKS[mark] || "";
        }
        setText(cell.firstChild, text);
      });
    }

    showTournament(row) {
      setText(this.honour, honourOf(row));
      this.honour.classList.toggle("champion", Boolean(row.champion));
      const live = (row.matches || []).filter((result) => result.provisional && result.points !== null).pop();
      setText(this.livePoints, live ? this.table.scores.signed(Scores.exact(live.points)) : "");
    }

    showProfile(row, before) {
      setText(this.name, row.name);
      const link = this.table.link && this.table.link(row.player_id);
      if (link && link !== this.name.getAttribute("href")) this.name.href = link;
      setText(this.detail, this.table.detail ? this.table.detail(row) : "");
      if (before && before.avatar === row.avatar && before.name === row.name && before.team_id === row.team_id) return;
      this.element.dataset.team = row.team_id || (this.table.ofTeams ? row.player_id : "");
      this.element.style.setProperty("--team-hue", hueOf(this.element.dataset.team));
      this.avatar.textContent = initials(row.name);
      this.avatar.classList.remove("pictured");
      if (!ui.isPictureAddress(row.avatar || "")) return;
      const onload = () => this.avatar.classList.toggle("pictured", this.avatar.contains(picture));
      const picture = h("img", { alt: "", referrerpolicy: "no-referrer", onload, onerror: () => picture.remove() });
      picture.src = row.avatar;
      this.avatar.append(picture);
    }

    /** Moves in the same direction add up while the arrow is showing. */
    showMove(places) {
      this.showArrow(this.moved * places > 0 ? this.moved + places : places);
      clearTimeout(this.arrowTimer);
      this.arrowTimer = setTimeout(() => this.showArrow(0), ARROW_MS);
    }

    showArrow(places) {
      this.moved = places;
      this.arrow.classList.toggle("up", places > 0);
      this.arrow.classList.toggle("down", places < 0);
      setText(this.arrow, !places || Math.abs(places) > 99 ? "" : Math.abs(places));
    }

    showGain(from, to, motion) {
      const better = this.table.scores.improves(from, to);
      this.element.dataset.change = better ? "gain" : "loss";
      this.gain.textContent = this.table.scores.signed(to - from);
      clearTimeout(this.gainTimer);
      this.gainTimer = setTimeout(() => this.element.classList.remove("changed"), GAIN_MS);
      this.element.classList.add("changed");
      if (motion) this.flash.animate([{ opacity: 1 }, { opacity: 0 }], { duration: FLASH_MS, easing: "ease-in" });
    }

    /** Fades in, after the `earlier` rows that come in with it. */
    enter(earlier) {
      const frames = [
        { transform: "translateY(0.6em)", opacity: 0 },
        { transform: "none", opacity: 1 },
      ];
      const delay = Math.min(earlier, STAGGERED_ROWS) * STAGGER_MS;
      this.element.animate(frames, Object.assign({ delay, fill: "backwards" }, GLIDE));
    }

    /** Slides home from `distance` pixels below. A later glide overrides one in progress. */
    glide(distance) {
      this.element.style.zIndex = distance > 0 ? 2 : 1; // The one who overtakes passes in front.
      this.element.animate([{ transform: `translateY(${distance}px)` }, { transform: "none" }], GLIDE);
      this.element.classList.add("gliding");
      clearTimeout(this.glideTimer);
      this.glideTimer = setTimeout(() => this.element.classList.remove("gliding"), GLIDE.duration);
    }

    count(from, to) {
      const start = performance.now();
      const step = () => {
        const share = Math.min(1, (performance.now() - start) / COUNT_MS);
        this.settle(this.table.scores.between(from, to, 1 - (1 - share) ** 3));
        if (share < 1) this.frame = requestAnimationFrame(step);
      };
      step();
    }

    settle(score) {
      cancelAnimationFrame(this.frame);
      this.shown = score;
      setText(this.score, this.table.scores.format(score));
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
