/** The spectator page: turns its address into subscriptions, and their updates into what is on screen. */
import { leaderboardName, resolve } from "../shared/choices.js";
import { Watch, stateOf } from "../shared/watch.js";
import * as address from "./address.js";
import { Chooser } from "./chooser.js";
import { Find } from "./find.js";
import { Follow } from "./follow.js";
import { learnTeamNames, splitLabel, timeLeft } from "./labels.js";
import { Moves } from "./moves.js";
import { Standings } from "./standings.js";

const { byId, counted, partsOf, periodName, setText, showState } = RankcastUI;
const BOARDS_RETRY_MS = 3000;
const CLOCK_MS = 30000;

const client = Rankcast.connect({ token: address.current().token });
const chooser = new Chooser(client);
const standings = new Standings();
const follow = new Follow(standings);
const moves = new Moves();
const find = new Find(client, () => newest.top?.data ?? []);

let boards = [];
let place;
let paused = false;
const newest = {}; // The last update of each view. A pause holds back the drawing, not the updates.

const DRAW = {
  top(update) {
    standings.show(update);
    moves.show(update, standings.table.scores);
  },
  player: (update) => follow.show(update),
  about: showHeading,
};

function watch(name, onError) {
  return new Watch(
    client,
    (update) => {
      const rolledOver = name === "about" && newest.about && newest.about.leaderboard !== update.leaderboard;
      newest[name] = update;
      if (!paused) DRAW[name](update);
      if (rolledOver) loadBoards();
      showStatus();
    },
    onError,
  );
}

const watches = {
  top: watch("top", (error) => {
    newest.top = { status: error.code === "unavailable" ? "updating" : "unavailable" };
    standings.showProblem(error.message);
    showStatus();
  }),
  player: watch("player", (error) => follow.showMessage(error.message)),
  about: watch("about", () => setText(byId("facts"), "")),
};

function showStatus() {
  showState(byId("status"), paused ? "paused" : stateOf(client, newest.top?.status));
}

function showHeading({ data: about }) {
  const { board, split } = place;
  const facts = [
    periodName(partsOf(about.leaderboard)[1]),
    ...Object.entries(split).map(([field, value]) => splitLabel(field, value)),
    counted(about.players, board?.teams_of ? "team" : "player") + (Object.keys(split).length ? " overall" : ""),
    about.status !== "final" && timeLeft(about.ends_at),
  ];
  setText(byId("facts"), facts.filter(Boolean).join(" · "));
  const revealed = about.revealed ? ` The bottom ${about.revealed} ${about.revealed > 1 ? "are" : "is"} revealed.` : "";
  setText(byId("notice"), `Frozen: new results are hidden for now.${revealed}`);
  byId("notice").hidden = about.status !== "frozen";
}

function setPaused(value) {
  paused = value;
  byId("pause").setAttribute("aria-pressed", paused);
  if (!paused) Object.entries(newest).forEach(([name, update]) => update?.path && DRAW[name](update));
  showStatus();
}

function followAddress() {
  const wanted = address.current();
  const { board, period } = resolve(boards, wanted.leaderboard);
  // A name that fits no listed board is still asked for: the server knows best why it cannot be shown.
  const leaderboard = board ? leaderboardName(board, period) : wanted.leaderboard;
  place = find.place = { ...wanted, board, period, leaderboard };
  if (!leaderboard) {
    showState(byId("status"), "unavailable");
    return standings.showProblem("Every board here is private. Open the link that you were given, with its token.");
  }
  const paths = {
    top: Standings.path(place),
    player: Follow.path(place),
    about: Rankcast.paths.leaderboard(leaderboard),
  };
  for (const [name, path] of Object.entries(paths)) if (watches[name].set(path)) newest[name] = undefined;
  setText(byId("title"), board?.title ?? "Leaderboard");
  document.title = `${byId("title").textContent} · Rankcast`;
  chooser.show(boards, place);
  standings.moveTo(place, !newest.top);
  follow.moveTo(place, !newest.player);
  setPaused(paused);
  learnTeamNames(client, boards, place).then((learnt) => learnt && followAddress());
}

async function loadBoards() {
  try {
    boards = await client.get("/v1/boards");
  } catch (error) {
    if (boards.length) return;
    const refused = error.status < 500;
    showState(byId("status"), refused ? "unavailable" : "reconnecting");
    standings.showProblem(error.message);
    if (!refused) setTimeout(loadBoards, BOARDS_RETRY_MS * (0.5 + Math.random()));
    return;
  }
  followAddress();
}

byId("pause").onclick = () => setPaused(!paused);
address.listen(() => {
  paused = false;
  find.close();
  followAddress();
});
client.onState(showStatus);
setInterval(() => newest.about && !paused && showHeading(newest.about), CLOCK_MS);
loadBoards();
