/** The list of boards, a page at a time. */
import { action } from "../actions.js";
import { desk } from "../desk.js";
import { button, pager, table } from "../lists.js";
import { periodNames } from "../periods.js";
import { editBoard } from "./editor.js";

const { byId, h } = RankcastUI;
const FIRST_PAGE = "/v1/boards?limit=20";

const COLUMNS = {
  Board: (board) => board.board,
  Title: (board) => board.title,
  Ranks: (board) => (board.teams_of ? `Teams of ${board.teams_of}` : "Players"),
  Season: (board) => periodNames([board.current[board.windows[0]]]),
  Edit: (board) => button("Edit", board.board, () => editBoard(board.board)),
};

export function startBoardList() {
  const list = byId("board-list");

  /** `pages` are the addresses of those before the one to show, and of that one. */
  async function show(pages) {
    try {
      const { data: boards, next } = await desk.client.exchange("GET", pages.at(-1));
      const onPrevious = pages.length > 1 ? () => show(pages.slice(0, -1)) : null;
      const onNext = next ? () => show([...pages, next]) : null;
      list.replaceChildren(table(boards, COLUMNS, "There are no more boards."), pager(onPrevious, onNext));
      byId("board-names").replaceChildren(...boards.map((board) => h("option", { value: board.board }, board.title)));
    } catch (error) {
      list.replaceChildren(h("p.problem", null, error.message));
    }
  }

  desk.on(["tab", "changed"], () => list.offsetParent && show([FIRST_PAGE]));
  byId("new-board").onclick = action(() => editBoard());
  byId("edit-board").onclick = action(() => editBoard(desk.board.board));
}
