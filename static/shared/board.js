/** Keeps a page's copy of its board's definition current, since an operator may change it while the page is open. */
(function (ui) {
  "use strict";

  const OUTAGE_RETRY_MS = 2000;

  /** The entry of the board that a leaderboard's name belongs to. A name that is no board's is the default board's. */
  async function readBoard(client, leaderboard) {
    const [name, period] = ui.partsOf(leaderboard || "");
    try {
      if (name) return await client.get(`/v1/boards/${encodeURIComponent(name)}`);
    } catch (error) {
      if (error.code !== "unknown_board" || period) throw error;
    }
    const [first] = await client.get("/v1/boards?limit=1");
    if (!first) throw new Rankcast.RankcastError("unauthorized", "Every board is private: add a viewer token.", 401);
    return first;
  }

  ui.BoardWatch = class BoardWatch {
    /** `onBoard` gets the entry after every read. A board that is refused is asked for about every `retryMs`. */
    constructor(client, retryMs, onBoard, onError) {
      Object.assign(this, { client, retryMs, onBoard, onError });
      this.reads = 0;
    }

    /** `leaderboard` is a name in any of its forms, or nothing for the default board. */
    set(leaderboard) {
      this.leaderboard = leaderboard;
      this.entry = this.summary = undefined;
      this.read();
    }

    /** Takes the leaderboard's summary, which is pushed. It tells of a new revision of the board, or a new period. */
    notice(summary) {
      const last = this.summary;
      this.summary = summary;
      const differs =
        last && (last.leaderboard !== summary.leaderboard || last.board_revision !== summary.board_revision);
      if (differs || this.isBehind()) this.read();
    }

    /** For a view that was refused: its board may yet be made, made public, or have other rules. */
    readLater(waitMs = this.retryMs) {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.read(), waitMs * (0.5 + Math.random()));
    }

    async read() {
      clearTimeout(this.timer);
      const read = ++this.reads;
      let entry;
      try {
        entry = await readBoard(this.client, this.leaderboard);
      } catch (error) {
        if (read !== this.reads) return;
        this.readLater(error.status < 500 ? this.retryMs : OUTAGE_RETRY_MS);
        return this.onError(error);
      }
      if (read !== this.reads) return;
      this.entry = entry;
      if (this.isBehind()) this.readLater(OUTAGE_RETRY_MS); // Another gateway answered, and has yet to learn of it.
      this.onBoard(entry);
    }

    isBehind() {
      return Boolean(this.entry && this.summary) && this.summary.board_revision > this.entry.revision;
    }
  };

  /** The leaderboard on which a board's teams have their names, if there is one. */
  ui.teamLeaderboard = function (board, period) {
    const [teams] = board.team_boards;
    return teams && (period ? `${teams}:${period}` : teams);
  };
})((self.RankcastUI = self.RankcastUI || {}));
