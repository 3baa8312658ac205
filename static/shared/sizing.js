/**
 * Sizes a table's columns by their content, and gives the name room first.
 *
 * Rows are laid out one by one, so that they can glide, and no browser aligns them. So each is measured in a hidden
 * copy, and all are told the widths. Where room is short, things give way in this order: the text beside a name, the
 * lesser columns, the room for a gain, the last two columns, the badges, the avatars. Only then does a name take a
 * second line.
 */
(function (ui) {
  "use strict";

  const { h } = ui;
  const GAIN_PER_SCORE_WIDTH = 0.66; // A gain has smaller digits than the score, and seldom more of them.
  const GAIN_PADDING_EM = 1.9; // Its sign, its own padding and its distance from the score.
  const COLUMNS_BEFORE_GAIN = 2;
  const MOST_SPACING_EM = 1.4; // What a column may take of the room that is left over.

  /** The name's cell is measured four times, each time with one more part left out. */
  const WHO_WITHOUT = { whole: "", badged: "no-details", named: "no-badges", bare: "no-avatars" };

  const widthOf = (element) => Math.ceil(element.getBoundingClientRect().width);
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

  ui.Sizing = class Sizing {
    /** `onResize` is called when the table's width or its font has changed. */
    constructor(element, onResize) {
      this.element = element;
      this.sample = element.appendChild(h("span.sample", { "aria-hidden": "true" }));
      this.measured = new Map();
      const observer = new ResizeObserver(() => requestAnimationFrame(onResize));
      observer.observe(element);
      observer.observe(this.sample);
    }

    /**
     * Finds the widest content of each part, among lines that are each `{shape, copy()}`. Lines of one shape are
     * equally wide, so a busy table measures only its newcomers.
     */
    measure(lines) {
      const look = [this.sample.getBoundingClientRect().width, innerWidth, this.element.dataset.look].join();
      const known = look === this.look ? this.measured : new Map();
      const fresh = lines.filter((line) => !known.has(line.shape));
      const widths = this.measureCopies(fresh.map((line) => line.copy()));
      fresh.forEach((line, index) => known.set(line.shape, widths[index]));
      this.look = look;
      this.measured = new Map(lines.map((line) => [line.shape, known.get(line.shape)]));

      const all = Array.from(this.measured.values());
      const widest = (part) => Math.max(...all.map(part));
      this.widths = { columns: all[0].columns.map((_, index) => widest((line) => line.columns[index])) };
      for (const part of ["padding", "rank", "score", ...Object.keys(WHO_WITHOUT)]) {
        this.widths[part] = widest((line) => line[part]);
      }
      this.em = parseFloat(getComputedStyle(this.element).fontSize);
      const gain = Math.ceil(this.widths.score * GAIN_PER_SCORE_WIDTH + GAIN_PADDING_EM * this.em);
      this.widths.gain = this.element.classList.contains("no-gains") ? 0 : gain;
    }

    measureCopies(copies) {
      if (!copies.length) return [];
      const ruler = this.element.appendChild(h("div.ruler", null, copies));
      const widths = copies.map((copy) => ({
        padding: parseFloat(getComputedStyle(copy).paddingLeft) + parseFloat(getComputedStyle(copy).paddingRight),
        rank: widthOf(copy.querySelector(".rank")),
        columns: Array.from(copy.querySelectorAll(".stat"), widthOf),
        score: widthOf(copy.querySelector(".total")),
      }));
      for (const [part, leftOut] of Object.entries(WHO_WITHOUT)) {
        if (leftOut) ruler.classList.add(leftOut);
        copies.forEach((copy, index) => (widths[index][part] = widthOf(copy.querySelector(".who"))));
      }
      ruler.remove();
      return widths;
    }

    /** In pixels, the width that shows everything, and the least that shows every name whole. */
    needs(hasLivePoints) {
      const { padding, rank, score, gain, columns, whole, badged, bare } = this.widths;
      const fixed = padding + rank + score;
      // Without columns between them, a passing gain may take the place of the text beside the name.
      const middle = columns.length || hasLivePoints ? whole + sum(columns) + gain : Math.max(whole, badged + gain);
      return { full: fixed + middle, least: fixed + bare };
    }

    /**
     * Shares out the table's width. `order` lists the columns' indexes, the most wanted first.
     * Returns each column's width in pixels, which is 0 for one that has to give way.
     */
    allot(order) {
      const { padding, rank, score, gain, columns, whole, badged, named, bare } = this.widths;
      const room = this.element.getBoundingClientRect().width - this.scrollbar() - padding - rank - score;
      let spare = room - badged;
      const shown = [];
      function showWhileThereIsRoom(indexes) {
        for (const index of indexes) {
          if (columns[index] > spare) return false;
          spare -= columns[index];
          shown.push(index);
        }
        return true;
      }
      const hasRoomForMore = showWhileThereIsRoom(order.slice(0, COLUMNS_BEFORE_GAIN));
      const gainRoom = spare >= gain ? gain : 0;
      spare -= gainRoom;
      if (hasRoomForMore) showWhileThereIsRoom(order.slice(COLUMNS_BEFORE_GAIN));
      const leftOver = Math.max(0, spare - (whole - badged));
      const spacing = Math.floor(Math.min(leftOver / shown.length, MOST_SPACING_EM * this.em));

      const { style, classList } = this.element;
      style.setProperty("--rank-width", `${rank}px`);
      style.setProperty("--total-width", `${score + (shown.length ? gainRoom : 0)}px`);
      classList.toggle("no-columns", !shown.length);
      classList.toggle("crowded", named > room);
      classList.toggle("wraps", bare > room);
      return columns.map((width, index) => (shown.includes(index) ? width + spacing : 0));
    }

    scrollbar() {
      return this.element.offsetWidth - this.element.clientWidth;
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
