/** What the audience may see: freeze, reveal and unfreeze; and closing a period. */
import { Watch } from "../shared/watch.js";
import { action, confirm } from "./actions.js";
import { desk, path } from "./desk.js";

const { byId, setText } = RankcastUI;

export function startControl() {
  let about;
  let sent = 0; // The last count sent, which the view may not show yet when the operator clicks again.
  const revealed = () => Math.max(sent, about.revealed ?? 0);
  const change = (verb, body) => desk.change("POST", path`/v1/leaderboards/${about.leaderboard}/${verb}`, body);

  function show() {
    const frozen = about?.revealed !== undefined;
    const final = about?.status === "final";
    if (!frozen) sent = 0;
    // The buttons keep their places, so that a double click on Freeze cannot land on Reveal.
    byId("freeze").disabled = byId("close-period").disabled = !about || frozen || final;
    byId("reveal").disabled = byId("unfreeze").disabled = !frozen;
    byId("close-period").hidden = final;
    byId("reopen").hidden = !final;
    const facts = [
      frozen && `Frozen, ${revealed()} revealed from the bottom`,
      final && "Closed",
      desk.board.delay && `The audience is ${desk.board.delay} s behind`,
    ];
    setText(byId("air"), facts.filter(Boolean).join(" · ") || "The audience sees results as they come");
  }

  const watch = new Watch(desk.admin, ({ data }) => show((about = data)), show);
  desk.on("chosen", () => {
    if (watch.set(Rankcast.paths.leaderboard(desk.leaderboard))) about = undefined;
    show();
  });

  byId("freeze").onclick = action(async () => {
    await change("freeze");
    return "Frozen. New results are hidden from the audience.";
  });

  byId("reveal").onclick = action(async () => {
    const count = revealed() + 1;
    await change("reveal", { count });
    sent = count;
    show();
  });

  byId("unfreeze").onclick = action(async () => {
    const answer = await confirm("Unfreeze?", "The audience sees every result. They cannot unsee it.", "Show all");
    if (!answer) return;
    await change("unfreeze", answer);
    return "Unfrozen.";
  });

  byId("close-period").onclick = action(async () => {
    const answer = await confirm(
      `Close ${about.leaderboard}?`,
      "It becomes final and takes no more results until it is reopened.",
      "Close",
    );
    if (!answer) return;
    await change("close", answer);
    return `Closed ${about.leaderboard}.`;
  });

  byId("reopen").onclick = action(async () => {
    await change("reopen");
    return `Reopened ${about.leaderboard}.`;
  });
}
