/** Draws the overlay: its heading, its table or the current page of it, at the size that fits the frame. */
(function (ui) {
  "use strict";

  const { byId, h, setText } = ui;
  const TEXT_PER_FRAME_HEIGHT = { tower: 26 / 1080, table: 34 / 1080, player: 28 / 1080 };
  const SMALLEST_TEXT_PX = 17; // Unless the rows would not fit otherwise.
  const BRAND = ["accent", "background", "text", "font"];

  /** Black or white, whichever can be read on a colour. */
  function inkFor(colour) {
    const swatch = document.body.appendChild(h("span"));
    swatch.style.color = colour;
    const [red, green, blue] = getComputedStyle(swatch).color.match(/[\d.]+/g);
    swatch.remove();
    return 0.299 * red + 0.587 * green + 0.114 * blue > 150 ? "#0b0d18" : "#fff";
  }

  ui.Panel = class Panel {
    constructor(settings) {
      this.settings = settings;
      this.page = 0;
      const root = document.documentElement;
      const { layout, theme, position, motion, hide } = settings;
      Object.assign(root.dataset, { layout, theme, position, motion, hide: hide.join(" ") });
      BRAND.forEach((name) => settings[name] && root.style.setProperty(`--rc-${name}`, settings[name]));
      if (settings.accent) root.style.setProperty("--rc-on-accent", inkFor(settings.accent));
      // A mixer's own "reduce motion" setting says nothing about the audience, so only the URL decides.
      this.table = new ui.Table(byId("table"), {
        motion: motion === "on",
        detail: (row) => row.country || "",
      });
      this.table.highlight(settings.player);
      addEventListener("resize", () => this.fit());
      if (layout === "table") setInterval(() => this.turnPage(), settings.seconds * 1000);
    }

    /** `board` is the board's rules. `remembered` marks a table from before a reload. */
    show({ update, board }, remembered) {
      const { settings } = this;
      if (JSON.stringify(board) !== JSON.stringify(this.board)) this.setColumns(board);
      Object.assign(this, { update, board, remembered });
      const splits = Object.keys(ui.SPLITS).filter((field) => settings[field]);
      const subtitle = [ui.periodName(ui.partsOf(update.leaderboard)[1], settings.locale)]
        .concat(splits.map((field) => ui.splitName(field, settings[field])))
        .join(" · ");
      setText(byId("title"), settings.title || board.title);
      setText(byId("subtitle"), settings.subtitle || subtitle);
      byId("panel").hidden = false;
      this.draw();
    }

    /** An outage is not the audience's business, but a stale table must not claim to be live. */
    showStatus(connected) {
      const status = this.update ? this.update.status : "updating";
      ui.showState(byId("status"), status === "live" && (!connected || this.remembered) ? "updating" : status);
    }

    setColumns(board) {
      const { locale, format, stats } = this.settings;
      this.table.reset(board, { stats, locale, time: format === "time" });
      document.documentElement.style.setProperty("--stats", this.table.stats.length);
    }

    turnPage() {
      if (!this.update) return;
      this.page += 1;
      this.draw();
    }

    draw() {
      const { layout, rows: perPage, locale } = this.settings;
      const { data, leaderboard } = this.update;
      let rows = layout === "player" ? ui.neighbourhood(data) : data;
      let footer = [];
      if (layout === "table") {
        const pages = Math.ceil(rows.length / perPage);
        if (this.page >= pages) this.page = 0;
        // A short last page keeps the height of a full one, so that the panel does not jump.
        this.table.element.style.setProperty("--rows", Math.min(rows.length, perPage));
        rows = rows.slice(this.page * perPage, (this.page + 1) * perPage);
        if (pages > 1) footer = [h("span.pages", null, `${this.page + 1} / ${pages}`)];
      } else if (layout === "player" && data) {
        footer = ui.placing(data, locale).map((text) => h("span", null, text));
      }
      this.table.show(rows, [leaderboard, this.page].join());
      byId("table").hidden = !rows.length;
      byId("empty").hidden = rows.length > 0;
      setText(byId("empty"), layout === "player" ? "Not ranked yet" : "Waiting for the first results");
      byId("footer").hidden = !footer.length;
      byId("footer").textContent = "";
      byId("footer").append(...footer);
      this.fit();
    }

    /** Everything is measured in rem, and sized through the font rather than a transform, so text stays sharp. */
    fit() {
      const panel = byId("panel");
      if (panel.hidden) return;
      const root = document.documentElement;
      const rem = parseFloat(getComputedStyle(root).fontSize);
      const margins = 2 * parseFloat(getComputedStyle(panel).marginTop);
      const wanted = Math.max(SMALLEST_TEXT_PX, innerHeight * TEXT_PER_FRAME_HEIGHT[this.settings.layout]);
      const size = Math.min(
        wanted * this.settings.scale,
        (rem * innerWidth) / (panel.offsetWidth + margins),
        (rem * innerHeight) / (panel.offsetHeight + margins),
      );
      if (Math.abs(size - rem) > 0.1) root.style.fontSize = `${size}px`;
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
