/** The spectator page: turns its address into subscriptions, and their updates into what is on screen. */
import { leaderboardName, resolve } from "../shared/choices.js";
import { Watch, stateOf } from "../shared/watch.js";
import * as address from "./address.js";
import { Boards } from "./boards.js";
import { Chooser } from "./chooser.js";
import { Cohort } from "./cohort.js";
import { Find } from "./find.js";
import { Follow } from "./follow.js";
import { learnTeamNames, splitLabel } from "./labels.js";
import { Moves } from "./moves.js";
import { Progress } from "./progress.js";
import { restoreScroll } from "./scroll.js";
import { Standings } from "./standings.js";

const { BoardWatch, byId, counted, isPictureAddress, isTournament, periodCaption, setText, showState } = RankcastUI;
const BOARDS_RETRY_MS = 3000;
const REFUSED_RETRY_MS = 20000;
const CLOCK_MS = 250;

const client = Rankcast.connect({ token: address.current().token });
const boards = new Boards(client);
const definition = new BoardWatch(client, REFUSED_RETRY_MS, onBoard, onBoardError);
const chooser = new Chooser(client);
const standings = new Standings();
const follow = new Follow(client, standings);
const cohort = new Cohort();
const progress = new Progress();
const moves = new Moves();
const find = new Find(client, () => newest.top?.data ?? []);

let place;
let isBoardSettled = false; // Whether the server has said which board the address names, or that it names none.
let paused = false;
const newest = {}; // The last update of each view. A pause holds back the drawing, not the updates.

const DRAW = {
  top(update) {
    standings.show(update);
    moves.show(update, standings.table.scores);
  },
  player: (update) => follow.show(update, newest.about?.data),
  cohort: (update) => cohort.show(update),
  chart: (update) => progress.show(update),
  about(update) {
    showHeading(update);
    if (newest.player?.data === null) DRAW.player(newest.player); // Why they are absent depends on the period's end.
  },
};

function scrollOnceDrawn() {
  if (newest.top && (newest.player || !place.player) && (newest.chart || !place.charted)) restoreScroll();
}

function watch(name, onError) {
  return new Watch(
    client,
    (update) => {
      newest[name] = update;
      if (!paused) DRAW[name](update);
      if (name === "about") definition.notice(update.data);
      showStatus();
      scrollOnceDrawn();
    },
    onError,
  );
}

const watches = {
  top: watch("top", (error) => {
    newest.top = { status: error.code === "unavailable" ? "updating" : "unavailable", problem: error.message };
    standings.showProblem(error.message);
    definition.readLater();
    showStatus();
  }),
  player: watch("player", (error) => follow.showMessage(error.message)),
  cohort: watch("cohort", () => cohort.hide()),
  chart: watch("chart", () => byId("chart").replaceChildren()),
  about: watch("about", clearHeading),
};

function showStatus() {
  showState(byId("status"), paused ? "paused" : stateOf(client, newest.top?.status));
}

function showHeading({ data: about }) {
  const { board, split } = place;
  const facts = [
    periodCaption(about.leaderboard),
    ...Object.entries(split).map(([field, value]) => splitLabel(field, value)),
    counted(about.players, board?.teams_of ? "team" : "player") + (Object.keys(split).length ? " overall" : ""),
    RankcastUI.countdown(about),
  ];
  setText(byId("facts"), facts.filter(Boolean).join(" · "));
  const revealed = about.revealed ? ` The bottom ${about.revealed} ${about.revealed > 1 ? "are" : "is"} revealed.` : "";
  setText(byId("notice"), `Frozen: new results are hidden for now.${revealed}`);
  byId("notice").hidden = about.status !== "frozen";
}

function clearHeading() {
  setText(byId("facts"), "");
  byId("notice").hidden = true;
}

function setPaused(value) {
  paused = value;
  byId("pause").setAttribute("aria-pressed", paused);
  showStatus();
}

function drawNewest() {
  if (!paused) Object.entries(newest).forEach(([name, update]) => update?.path && DRAW[name](update));
  if (newest.top?.problem) standings.showProblem(newest.top.problem);
  showStatus();
}

/** Shows what the address names, as far as its board is known, and has that board's entry read. */
function followAddress() {
  const { leaderboard } = address.current();
  if (definition.leaderboard !== leaderboard) {
    isBoardSettled = false;
    definition.set(leaderboard);
  }
  showPlace();
}

function onBoard(entry) {
  const isNews = boards.learn(entry);
  isBoardSettled = true;
  const wasRefused = newest.top?.status === "unavailable";
  if (paused || (place.board && !isNews && !wasRefused)) return;
  if (wasRefused) subscribe(false);
  showPlace();
}

function onBoardError(error) {
  if (isBoardSettled || !(error.status < 500)) return;
  isBoardSettled = true;
  showPlace();
}

function showPlace() {
  const wanted = address.current();
  const { board, period } = resolve(boards.known, wanted.leaderboard);
  // A name that fits no board is still asked for: the server knows best why it cannot be shown.
  const leaderboard = board ? leaderboardName(board, period) : wanted.leaderboard;
  const charted = wanted.view === "chart" && Boolean(board) && isTournament(board);
  place = find.place = { ...wanted, board, period, leaderboard, charted };
  if (!leaderboard) {
    showState(byId("status"), "unavailable");
    return standings.showProblem("Every board here is private. Open the link that you were given, with its token.");
  }
  subscribe(board || isBoardSettled);
  setText(byId("title"), board?.title ?? "Leaderboard");
  document.title = `${byId("title").textContent} · Rankcast`;
  boards.show(board);
  chooser.show(place);
  standings.moveTo(place, !newest.top);
  follow.moveTo(place, !newest.player);
  cohort.moveTo(place, !newest.cohort);
  progress.moveTo(place, !newest.chart);
  if (!newest.about) clearHeading();
  if (!newest.top) moves.clear();
  drawNewest();
  scrollOnceDrawn();
  learnTeamNames(client, place).then((learnt) => learnt && showPlace());
}

/** Moves each subscription to the present place. Until the board's rules are known, rows could not be drawn right. */
function subscribe(isReady) {
  const paths = {
    top: Standings.path(place),
    player: Follow.path(place),
    cohort: Cohort.path(place),
    chart: Progress.path(place),
    about: Rankcast.paths.leaderboard(place.leaderboard),
  };
  for (const [name, path] of Object.entries(paths)) {
    if (watches[name].set(isReady ? path : undefined)) newest[name] = undefined;
  }
}

async function start() {
  try {
    await boards.readFirstPage();
  } catch (error) {
    showState(byId("status"), "reconnecting");
    standings.showProblem(error.message);
    setTimeout(start, BOARDS_RETRY_MS * (0.5 + Math.random()));
    return;
  }
  address.listen(() => {
    setPaused(false);
    find.close();
    followAddress();
  });
  followAddress();
}

byId("pause").onclick = () => {
  setPaused(!paused);
  if (place && !paused) showPlace();
};
client.onState(showStatus);
setInterval(() => newest.about && !paused && showHeading(newest.about), CLOCK_MS);
if (isPictureAddress(address.current().logo ?? "")) RankcastUI.showLogo(byId("sponsor"), address.current().logo);
start();
