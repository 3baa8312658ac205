/** Keeps a page's copy of its board's definition current, since an operator may change it while the page is open. */
(function (ui) {
  "use strict";

  const RETRY_MS = 2000;

  /** The entry of the board that a leaderboard's name belongs to. A name that is no board's is the default board's. */
  async function readBoard(client, leaderboard) {
    const [name, period] = ui.partsOf(leaderboard || "");
    const boards = await client.list("/v1/boards");
    const board = boards.find((entry) => entry.board === name) || (!period && boards[0]);
    if (!board && name) await client.get(Rankcast.paths.leaderboard(leaderboard));
    if (!board) throw new Rankcast.RankcastError("unauthorized", "Every board is private: add a viewer token.", 401);
    board.team_boards = boards.filter((entry) => entry.teams_of === board.board).map((entry) => entry.board);
    return board;
  }

  ui.BoardWatch = class BoardWatch {
    /** `onBoard` gets the entry after every read, which is about every `intervalMs`. */
    constructor(client, intervalMs, onBoard, onError) {
      Object.assign(this, { client, intervalMs, onBoard, onError });
      this.reads = 0;
    }

    /** `leaderboard` is a name in any of its forms, or nothing for the default board. */
    set(leaderboard) {
      this.leaderboard = leaderboard;
      this.refresh();
    }

    async refresh() {
      clearTimeout(this.timer);
      const read = ++this.reads;
      const again = (wait) => (this.timer = setTimeout(() => this.refresh(), wait * (0.5 + Math.random())));
      let board;
      try {
        board = await readBoard(this.client, this.leaderboard);
      } catch (error) {
        if (read !== this.reads) return;
        again(error.status < 500 ? this.intervalMs : RETRY_MS);
        return this.onError(error);
      }
      if (read !== this.reads) return;
      again(this.intervalMs);
      this.onBoard(board);
    }
  };

  /** The part of a board's entry that decides how its table is drawn. */
  ui.tableRules = function ({ board, decimals, order, format, scoring, tie_breakers, stats, points, zones, teams_of }) {
    return { board, decimals, order, format, scoring, tie_breakers, stats, points, zones, teams_of };
  };

  /** The leaderboard on which a board's teams have their names, if there is one. */
  ui.teamLeaderboard = function (board, period) {
    const [teams] = board.team_boards;
    return teams && (period ? `${teams}:${period}` : teams);
  };
})((self.RankcastUI = self.RankcastUI || {}));
