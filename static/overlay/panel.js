/** Draws the overlay: its heading, its table or the current page of it, and what stands below. */
(function (ui) {
  "use strict";

  const { byId, h, setText } = ui;
  const CLOCK_MS = 250;

  /** Up to `limit` rows of a cohort, with the player as near their middle as the cohort's ends allow. */
  function rowsAround(rows, player, limit) {
    const own = rows.findIndex((row) => row.player_id === player);
    const first = Math.max(0, Math.min(own - Math.floor(limit / 2), rows.length - limit));
    return rows.slice(first, first + limit);
  }

  ui.Panel = class Panel {
    constructor(settings) {
      this.settings = settings;
      this.page = 0;
      const { layout, position, motion, hide } = settings;
      Object.assign(document.documentElement.dataset, { layout, position, motion, hide: hide.join(" ") });
      if (settings.logo) ui.showLogo(byId("sponsor"), settings.logo, () => this.fit());
      ui.applyBrand(settings);
      // A mixer's own "reduce motion" setting says nothing about the audience, so only the URL decides.
      this.table = new ui.Table(byId("table"), {
        motion: motion === "on",
        detail: (row) => row.country || "",
        onResize: () => this.fit(),
      });
      this.table.highlight(settings.player);
      addEventListener("resize", () => this.fit());
      setInterval(() => this.tick(), CLOCK_MS);
      if (layout === "table") setInterval(() => this.turnPage(), settings.seconds * 1000);
    }

    /** Takes a scene from the Feed. `remembered` marks one from before a reload. */
    show({ update, board, teamName, summary }, remembered) {
      if (!this.update || !this.table.hasRulesOf(board)) this.setColumns(board);
      Object.assign(this, { update, teamName, summary, remembered });
      setText(byId("title"), this.settings.title || board.title);
      this.showSubtitle();
      byId("panel").hidden = false;
      this.draw();
    }

    showSubtitle() {
      const { settings, update } = this;
      const splits = ["country", "group"].filter((field) => settings[field]);
      const facts = [
        ui.periodCaption(update.leaderboard, settings.locale),
        ...splits.map((field) => ui.splitName(field, settings[field])),
        this.teamName,
        settings.layout === "cohort" && update.data && ui.cohortName(update.data[0]),
      ];
      const parts = (settings.subtitle ? [settings.subtitle] : facts).concat(this.countdown());
      setText(byId("subtitle"), parts.filter(Boolean).join(" · "));
    }

    /** Unless the URL says otherwise, only a scheduled period counts down. Its summary alone names the next start. */
    countdown() {
      const { summary, update, settings } = this;
      if (!summary || summary.leaderboard !== update.leaderboard) return "";
      const isWanted = settings.countdown ? settings.countdown === "on" : Boolean(summary.next_starts_at);
      return isWanted ? ui.countdown(summary) : "";
    }

    tick() {
      if (!this.update) return;
      const before = byId("subtitle").textContent;
      this.showSubtitle();
      if (byId("subtitle").textContent.length !== before.length) this.fit();
    }

    /** An outage is not the audience's business, but a stale table must not claim to be live. */
    showStatus(connected) {
      const status = this.update ? this.update.status : "updating";
      ui.showState(byId("status"), status === "live" && (!connected || this.remembered) ? "updating" : status);
      this.fit();
    }

    setColumns(board) {
      const { locale, format, stats, arrows } = this.settings;
      const columns = this.settings.columns && this.settings.columns.filter((name) => ui.hasColumn(board, name));
      this.table.reset(board, { stats, columns, arrows, locale, format });
    }

    turnPage() {
      if (!this.update) return;
      this.page += 1;
      this.draw();
    }

    draw() {
      const { layout, rows: perPage, locale } = this.settings;
      const { data, leaderboard } = this.update;
      const allRows = layout === "player" ? ui.neighbourhood(data) : data || [];
      let rows = allRows;
      let notes = [];
      if (layout === "table") {
        const pages = Math.ceil(rows.length / perPage);
        if (this.page >= pages) this.page = 0;
        // A short last page keeps the height of a full one, so that the panel does not jump.
        this.table.element.style.setProperty("--rows", Math.min(rows.length, perPage));
        rows = rows.slice(this.page * perPage, (this.page + 1) * perPage);
        if (pages > 1) notes = [h("span.note.pages", null, `${this.page + 1} / ${pages}`)];
      } else if (layout === "cohort") {
        rows = rowsAround(rows, this.settings.player, this.settings.limit);
      } else if (layout === "player" && data) {
        notes = ui.placing(data, locale).map((text) => h("span.note", null, text));
      }
      byId("table").hidden = !rows.length;
      this.table.show(rows, [leaderboard, this.page].join(), allRows);
      byId("empty").hidden = rows.length > 0;
      setText(byId("empty"), data ? "Waiting for the first results" : "Not ranked yet");
      const footer = this.legend(rows).concat(notes);
      byId("footer").hidden = !footer.length;
      byId("footer").textContent = "";
      byId("footer").append(...footer);
      this.fit();
    }

    /** Names the zones on this page that no cut line names. */
    legend(rows) {
      if (this.settings.hide.includes("zones")) return [];
      const named = Array.from(this.table.body.querySelectorAll(".zone"), (tag) => tag.dataset.zone);
      const unnamed = new Set(rows.map((row) => row.zone).filter((zone) => zone && !named.includes(zone)));
      const tags = Array.from(unnamed, (zone) => ui.zoneTag(this.table.board, zone));
      return tags.length ? [h("span.legend", null, tags)] : [];
    }

    fit() {
      ui.fitFrame(this.table, this.settings);
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
