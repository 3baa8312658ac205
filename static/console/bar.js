/** The bar across the top: which leaderboard is being operated, and how the service is doing. */
import { fillSelect, periodChoices, resolve } from "../shared/choices.js";
import { desk } from "./desk.js";

const { byId, setText } = RankcastUI;
const REFRESH_MS = 2000;
const STALE_AFTER_S = 2; // When views begin to say `updating`.

function choose(leaderboard) {
  const found = resolve(desk.boards, leaderboard);
  const { board, period } = found.board ? found : resolve(desk.boards, "");
  const before = desk.board && desk.leaderboard;
  Object.assign(desk, { board, period });
  fillSelect(
    byId("board"),
    desk.boards.map((each) => [each.board, each.title]),
    board.board,
  );
  fillSelect(byId("period"), periodChoices(board, period), period);
  if (desk.leaderboard === before) return;
  history.replaceState(null, "", `?${new URLSearchParams({ leaderboard: desk.leaderboard })}`);
  desk.announce("chosen");
}

function showLag(element, seconds) {
  const known = typeof seconds === "number";
  setText(element, known ? `${seconds.toFixed(1)} s` : "Unknown");
  element.classList.toggle("problem", !known || seconds > STALE_AFTER_S);
}

async function refresh(onRefused) {
  const status = await desk.admin.get("/v1/status").catch((error) => error);
  if (status.status === 401) return onRefused();
  setText(byId("viewers"), status.connections?.toLocaleString() ?? "–");
  setText(byId("views"), status.subscriptions?.toLocaleString() ?? "–");
  showLag(byId("apply-lag"), status.lag?.apply);
  showLag(byId("ledger-lag"), status.lag?.ledger);
  desk.boards = await desk.admin.get("/v1/boards").catch(() => desk.boards);
  choose(desk.leaderboard);
  setTimeout(refresh, REFRESH_MS, onRefused);
}

/** `onRefused` is called if the server stops taking the key. */
export function startBar(onRefused) {
  byId("board").onchange = ({ target }) => choose(target.value);
  byId("period").onchange = ({ target }) => choose(`${desk.board.board}:${target.value}`);
  choose(new URLSearchParams(location.search).get("leaderboard"));
  refresh(onRefused);
}
