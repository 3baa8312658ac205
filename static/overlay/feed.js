/** Gathers what the overlay shows: its board's definition, the view's latest update, the period's times and a team's name. */
(function (ui) {
  "use strict";

  const RETRY_MS = 4000;

  /** The view that the settings ask for. `more` is added to its query. */
  ui.viewPath = function (settings, leaderboard, more) {
    const { layout, player, around, limit, offset, country, group, team_id } = settings;
    const query = Object.assign({ country, group, team_id }, more);
    if (layout === "cohort") return Rankcast.paths.cohort(leaderboard, player, query);
    if (layout === "player") return Rankcast.paths.player(leaderboard, player, Object.assign({ around }, query));
    return Rankcast.paths.top(leaderboard, Object.assign({ limit, offset }, query));
  };

  ui.Feed = class Feed {
    /** `onScene` gets `{update, board, teamName, summary}` whenever one of them changes. */
    constructor(client, settings, onScene, onError) {
      Object.assign(this, { client, settings, onScene, onError });
      this.refused = false;
      this.subscriptions = new Map();
      // While the view is served, a definition that cannot be read again is no problem: the last one stands.
      const onBoardError = (error) => this.update || onError(error);
      this.boards = new ui.BoardWatch(client, RETRY_MS, (board) => this.setBoard(board), onBoardError);
      this.boards.set(settings.leaderboard);
    }

    setBoard(entry) {
      const board = Object.assign({ title: entry.title }, ui.tableRules(entry));
      const changed = JSON.stringify(board) !== JSON.stringify(this.board);
      this.board = board;
      this.entry = entry;
      const leaderboard = this.settings.leaderboard || board.board;
      const path = ui.viewPath(this.settings, leaderboard, { matches: this.matches() });
      if (this.refused) ["view", "summary"].forEach((purpose) => this.subscribe(purpose, undefined));
      const onError = (error) => this.refuse(error);
      this.subscribe("view", path, (update) => this.setUpdate(update), onError);
      // The summary is refused only along with the view, which says why.
      this.subscribe(
        "summary",
        Rankcast.paths.leaderboard(leaderboard),
        ({ data }) => this.setSummary(data),
        () => {},
      );
      if (changed) this.publish();
    }

    /** How many matches to ask for. Without their columns, the last one still gives the live points. */
    matches() {
      if (!ui.isTournament(this.board)) return undefined;
      return (this.settings.columns || []).includes("matches") ? this.settings.matches : 1;
    }

    setUpdate(update) {
      this.update = update;
      this.refused = false;
      if (this.settings.team_id) this.watchTeam(ui.partsOf(update.leaderboard)[1]);
      this.publish();
    }

    setSummary(summary) {
      this.boards.notice(summary);
      const { leaderboard, status, starts_at, ends_at, next_starts_at } = summary;
      const times = { leaderboard, status, starts_at, ends_at, next_starts_at };
      if (JSON.stringify(times) === JSON.stringify(this.summary)) return;
      this.summary = times;
      this.publish();
    }

    refuse(error) {
      this.refused = true;
      this.boards.readLater();
      this.onError(error);
    }

    /** A row has only its team's id. The name is on the team board; without one, the id is put into words. */
    watchTeam(period) {
      const id = this.settings.team_id;
      const teams = ui.teamLeaderboard(this.entry, period);
      const setName = (name) => {
        this.teamName = name && name !== id ? name : ui.heading(id);
        this.publish();
      };
      const path = teams && Rankcast.paths.player(teams, id, { around: 0 });
      this.subscribe(
        "team",
        path,
        ({ data }) => setName(data && data.name),
        () => setName(null),
      );
      if (!teams) this.teamName = ui.heading(id);
    }

    /** Keeps one subscription for each purpose, and moves it when its path changes. */
    subscribe(purpose, path, onUpdate, onError) {
      const last = this.subscriptions.get(purpose);
      if (last && last.path === path) return;
      if (last) last.stop();
      this.subscriptions.delete(purpose);
      if (path) this.subscriptions.set(purpose, { path, stop: this.client.subscribe(path, onUpdate, { onError }) });
    }

    publish() {
      const { update, board, teamName, summary } = this;
      if (update && !this.refused && ui.partsOf(update.leaderboard)[0] === board.board)
        this.onScene({ update, board, teamName, summary });
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
