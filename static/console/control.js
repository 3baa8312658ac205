/** What the audience may see: freeze, reveal and unfreeze; and closing a period, or starting the next. */
import { Watch } from "../shared/watch.js";
import { action } from "./actions.js";
import { path } from "./api.js";
import { desk } from "./desk.js";
import { confirm } from "./dialogs.js";
import { startSeason } from "./seasons.js";

const { byId, partsOf, periodName, setText } = RankcastUI;

/** The server's summary of the chosen leaderboard. Everything that this card says comes from it. */
let summary;

function show() {
  const frozen = summary?.revealed !== undefined;
  const final = summary?.status === "final";
  // The buttons keep their places, so that a double click on one cannot land on another.
  byId("freeze").disabled = byId("close-period").disabled = !summary || frozen || final;
  byId("reveal").disabled = !frozen || summary.revealed >= summary.players;
  byId("unfreeze").disabled = !frozen;
  byId("close-period").hidden = final;
  byId("reopen").hidden = !final;
  byId("next-season").hidden = !desk.source.windows.includes("named");
  const facts = [
    frozen && `Frozen, ${summary.revealed} revealed of ${summary.players}, from the bottom`,
    final && "Closed",
    desk.board.delay && `The audience is ${desk.board.delay} s behind`,
  ];
  const usual = summary ? "The audience sees results as they come" : "";
  setText(byId("air"), facts.filter(Boolean).join(" · ") || usual);
}

/** Makes a handler that asks about one of the leaderboard's calls, then makes it. `words(period)` gives the texts. */
function asking(call, words) {
  return action(async () => {
    const { leaderboard } = summary;
    const { question, effect, verb, done, danger = false } = words(periodName(partsOf(leaderboard)[1]));
    const body = await confirm(question, effect, verb, { danger });
    return body && desk.change("POST", path`/v1/leaderboards/${leaderboard}/${call}`, { body, done });
  });
}

export function startControl() {
  function onUpdate(update) {
    summary = update.data;
    show();
  }
  const watch = new Watch(desk.client, onUpdate, show);
  desk.on(["chosen", "rules"], () => {
    if (watch.set(Rankcast.paths.leaderboard(desk.leaderboard))) summary = undefined;
    show();
  });

  byId("freeze").onclick = asking("freeze", () => ({
    question: `Freeze ${desk.source.title}?`,
    effect: "The audience's tables stand still. Results keep coming in.",
    verb: "Freeze",
    done: "Frozen. New results are hidden from the audience.",
  }));
  byId("unfreeze").onclick = asking("unfreeze", () => ({
    question: "Unfreeze?",
    effect: "The audience sees every result. They cannot unsee it.",
    verb: "Show all",
    done: "Unfrozen.",
    danger: true,
  }));
  byId("close-period").onclick = asking("close", (period) => ({
    question: `Close ${period}?`,
    effect: "It becomes final and takes no more results until it is reopened.",
    verb: "Close",
    done: `Closed ${period}.`,
    danger: true,
  }));
  byId("reopen").onclick = asking("reopen", (period) => ({
    question: `Reopen ${period}?`,
    effect: "It takes results again, and counts those that came while it was closed.",
    verb: "Reopen",
    done: `Reopened ${period}.`,
  }));
  byId("reveal").onclick = action(() => {
    return desk.change("POST", path`/v1/leaderboards/${summary.leaderboard}/reveal`, { body: { step: 1 } });
  });
  byId("next-season").onclick = action(startSeason);
}
