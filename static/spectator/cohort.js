/** In a league, the followed player's cohort, with the places that go up and down. */
import { linkTo } from "./address.js";
import { detail } from "./labels.js";

const { Table, byId, cohortName, setText } = RankcastUI;

export class Cohort {
  table = new Table(byId("cohort-table"), { link: (player) => linkTo({ player }), detail });

  /** Only the periods of a league's first window have cohorts. For another, the server's refusal hides the card. */
  static path({ leaderboard, board, player }) {
    return board?.league && player ? Rankcast.paths.cohort(leaderboard, player) : undefined;
  }

  moveTo({ board, player }, isNewView) {
    this.table.highlight(player);
    if (this.table.hasRulesOf(board) && !isNewView) return;
    this.table.reset(board);
    this.hide();
  }

  show({ data: rows, leaderboard }) {
    if (!rows?.length) return this.hide();
    byId("cohort").hidden = false;
    setText(byId("cohort-heading"), cohortName(rows[0]));
    this.table.show(rows, leaderboard);
  }

  hide() {
    byId("cohort").hidden = true;
  }
}
