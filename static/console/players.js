/** One player's audit trail, bans and erasure. */
import { action, confirm } from "./actions.js";
import { desk, path } from "./desk.js";
import { button, changesTable, keepListed, table, tag, when } from "./lists.js";
import { knownPlayers } from "./monitors.js";

const { byId } = RankcastUI;

const RESULT_COLUMNS = {
  Match: ({ match_id }) => match_id,
  Played: ({ occurred_at }) => when(occurred_at),
  Points: ({ points }) => points,
  Status: ({ status }) => tag(status),
};

function named(id) {
  const name = knownPlayers.get(id)?.name ?? id;
  return name === id ? id : `${name} (${id})`;
}

const TASKS = {
  async results(id) {
    const { results, changes } = await desk.admin.get(path`/v1/boards/${desk.source.board}/players/${id}/results`);
    byId("trail").append(table(results, RESULT_COLUMNS, `${id} has no results here.`), changesTable(changes, ""));
  },

  async ban(id) {
    const answer = await confirm(
      `Ban ${named(id)}?`,
      "They leave every leaderboard until the ban is lifted. Team totals stay.",
      "Ban",
    );
    if (!answer) return;
    await desk.change("PUT", path`/v1/players/${id}/ban`, answer);
    return `Banned ${id}.`;
  },

  async erase(id) {
    const answer = await confirm(
      `Erase ${named(id)}?`,
      "Their profile and results go from every board. This cannot be undone.",
      "Erase",
    );
    if (!answer) return;
    await desk.change("DELETE", path`/v1/players/${id}`, answer);
    return `Erased ${id}.`;
  },
};

async function unban(id) {
  await desk.change("DELETE", path`/v1/players/${id}/ban`);
  return `Lifted the ban on ${id}.`;
}

export function startPlayers() {
  desk.on("chosen", () => byId("trail").replaceChildren());
  byId("player").onsubmit = action(({ target, submitter }) => {
    byId("trail").replaceChildren();
    return TASKS[submitter.value](target.elements.player_id.value.trim());
  });
  const columns = {
    Player: ({ player_id }) => player_id,
    Ban: ({ player_id }) => button("Lift ban", `on ${player_id}`, () => unban(player_id)),
  };
  keepListed(
    byId("bans"),
    () => "/v1/bans",
    (bans) => table(bans, columns, "No one is banned."),
  );
}
