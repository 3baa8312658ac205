/** The choice of leaderboard in the top bar. There may be thousands of boards, so only the chosen one is followed. */
import { fillSelect, periodChoices } from "../shared/choices.js";
import { hasEveryBoard } from "./access.js";
import { action, toast } from "./actions.js";
import { path, unlessRefused } from "./api.js";
import { desk } from "./desk.js";
import { ask, textField } from "./dialogs.js";

const { byId, partsOf } = RankcastUI;
const REFRESH_MS = 2000;
const LIST_REFRESH_MS = 30_000;
const BY_NAME = ":"; // The list's entry for a board that is not in it. No board has this name.

/** The first page of boards, and whether there are more. */
let listed = { boards: [], hasMore: false };
let latestChoice = 0;

const readBoard = (name) => desk.client.get(path`/v1/boards/${name}`);

/** Resolves to the entries of the boards that a limited key names, each followed by its team boards. */
async function readOwnBoards() {
  const boards = [];
  for (const name of desk.key.boards) {
    const board = await unlessRefused(readBoard(name), "unknown_board");
    if (board) boards.push(board, ...(await Promise.all(board.team_boards.map(readBoard))));
  }
  if (!boards.length) throw new Error(`None of this key's boards exists: ${desk.key.boards.join(", ")}.`);
  return boards;
}

export async function readBoardList() {
  if (hasEveryBoard()) {
    const { data, next } = await desk.client.exchange("GET", "/v1/boards");
    listed = { boards: data, hasMore: Boolean(next) };
  } else {
    listed = { boards: await readOwnBoards(), hasMore: false };
  }
  if (desk.board) showChoices();
}

/** What the rest of the console is drawn from, as one text. Periods come and go without changing that. */
function rulesOf({ board, source }) {
  return JSON.stringify([board, source], (key, value) => (["periods", "frozen"].includes(key) ? undefined : value));
}

function showChoices() {
  const titles = new Map(listed.boards.map((board) => [board.board, board.title]));
  titles.set(desk.board.board, desk.board.title);
  if (listed.hasMore) titles.set(BY_NAME, "Another board…");
  fillSelect(byId("board"), [...titles], desk.board.board);
  fillSelect(byId("period"), periodChoices(desk.board, desk.period), desk.period);
}

/** Reads a leaderboard's board and makes it the console's, unless another has been chosen meanwhile. */
async function load(leaderboard, choice) {
  const [name, period] = partsOf(leaderboard);
  const board = await readBoard(name);
  const source = board.teams_of ? await readBoard(board.teams_of) : board;
  if (choice !== latestChoice) return;
  const before = desk.board && { leaderboard: desk.leaderboard, rules: rulesOf(desk) };
  Object.assign(desk, { board, source, period: period === board.windows[0] ? "" : period });
  showChoices();
  if (desk.leaderboard !== before?.leaderboard) {
    history.replaceState(null, "", `?${new URLSearchParams({ leaderboard: desk.leaderboard })}`);
    desk.announce("chosen");
  } else if (rulesOf(desk) !== before.rules) {
    desk.announce("rules");
  }
}

/** Turns the console to `BOARD`, `BOARD:WINDOW` or `BOARD:PERIOD`; by default, to the first board. */
export async function choose(leaderboard = listed.boards[0].board) {
  const choice = ++latestChoice;
  // Until it has loaded, a click would go to the board that the lists no longer show.
  byId("workspace").inert = leaderboard !== (desk.board && desk.leaderboard);
  try {
    await load(leaderboard, choice);
  } finally {
    if (choice === latestChoice) {
      latestChoice += 1;
      byId("workspace").inert = false;
      if (desk.board) showChoices();
    }
  }
}

async function chooseByName() {
  const fields = [textField("Name of the board", { name: "name", required: true })];
  const answer = await ask({ question: "Open another board", verb: "Open", fields });
  await choose(answer ? answer.name.trim() : desk.leaderboard);
}

/** Follows changes to the chosen board. During an outage the console goes on with what it has. */
async function follow() {
  try {
    const isChoosing = byId("workspace").inert || byId("board").value === BY_NAME;
    if (!isChoosing) await load(desk.leaderboard, latestChoice);
  } catch (error) {
    if (error.code === "unknown_board") {
      toast(`The board ${desk.board.board} is gone.`, "failed");
      await readBoardList().then(() => choose(), console.warn);
    }
  } finally {
    setTimeout(follow, REFRESH_MS);
  }
}

/** Chooses the leaderboard that the page's address names. `readBoardList` must have run. */
export async function startBar() {
  const changeBoard = ({ target }) => (target.value === BY_NAME ? chooseByName() : choose(target.value));
  byId("board").onchange = action(changeBoard);
  byId("period").onchange = action(({ target }) => choose(`${desk.board.board}:${target.value}`));
  const wanted = new URLSearchParams(location.search).get("leaderboard");
  const isOwn = hasEveryBoard() || listed.boards.some(({ board }) => board === partsOf(wanted ?? "")[0]);
  if (wanted && isOwn) await unlessRefused(choose(wanted), "unknown_board", "forbidden");
  if (!desk.board) {
    await choose();
    if (wanted) toast(`There is no board ${partsOf(wanted)[0]} for this key. This is ${desk.board.title}.`, "failed");
  }
  setTimeout(follow, REFRESH_MS);
  setInterval(() => readBoardList().catch(console.warn), LIST_REFRESH_MS);
}
