/** One player's audit trail, bans and erasure. */
import { isAdmin } from "./access.js";
import { Refusal, action } from "./actions.js";
import { path, unlessRefused } from "./api.js";
import { desk } from "./desk.js";
import { confirm } from "./dialogs.js";
import { changesTable } from "./history.js";
import { button, keepListed, table, tag } from "./lists.js";
import { findStandings, leaders } from "./standings.js";
import { when } from "./words.js";

const { byId, periodName } = RankcastUI;

const form = byId("player");

const resultsAddress = (id) => path`/v1/boards/${desk.source.board}/players/${id}/results`;

const RESULT_COLUMNS = {
  Match: (result) => result.match_id,
  Season: (result) => result.season && periodName(result.season),
  Played: (result) => when(result.occurred_at),
  Points: (result) => result.points,
  Status: (result) => tag(result.status),
};

/** Says that an id is nobody's, and what the operator may have meant by it. */
function noSuchPlayer(id) {
  const problem = `No player ${isAdmin() ? "" : "of this board "}has the id ${id}.`;
  const standings = [...leaders.values()];
  const named = standings.find((standing) => standing.name.toLowerCase() === id.toLowerCase());
  if (named) {
    const useId = () => void (form.elements.player_id.value = named.player_id);
    return new Refusal(`${problem} ${named.name} is a name.`, { label: `Use the id ${named.player_id}`, work: useId });
  }
  const isTeam = standings.some((standing) => standing.team_id === id);
  return new Error(isTeam ? `${problem} That is a team: give it a penalty on the team board.` : problem);
}

/** Resolves to whether an id has results on this board or, as only an admin can tell, anything stored anywhere. */
async function isStored(id) {
  const trail = await desk.client.get(resultsAddress(id));
  if (trail.results.length || !isAdmin()) return trail.results.length > 0;
  return Boolean(await unlessRefused(desk.client.get(path`/v1/players/${id}/export`), "not_found"));
}

/** Resolves to the player's name and id as one text. It throws if the id is nobody's. */
async function requirePlayer(id) {
  const standing = (await findStandings([id])).get(id);
  if (standing) return standing.name === id ? id : `${standing.name} (${id})`;
  if (await isStored(id)) return id;
  throw noSuchPlayer(id);
}

async function showResults(id) {
  const { results, changes } = await desk.client.get(resultsAddress(id));
  byId("trail").append(table(results, RESULT_COLUMNS, `${id} has no results here.`), changesTable(changes, ""));
}

async function ban(id) {
  const player = await requirePlayer(id);
  const effect = "They leave every leaderboard until the ban is lifted. Team totals stay.";
  const body = await confirm(`Ban ${player}?`, effect, "Ban");
  return body && desk.change("PUT", path`/v1/players/${id}/ban`, { body, done: `Banned ${player}.` });
}

async function erase(id) {
  const player = await requirePlayer(id);
  const effect = "Their profile and results go from every board. This cannot be undone.";
  const body = await confirm(`Erase ${player}?`, effect, "Erase");
  return body && desk.change("DELETE", path`/v1/players/${id}`, { body, done: `Erased ${player}.` });
}

async function unban(id) {
  const effect = "They come back on every leaderboard, with all their results.";
  const body = await confirm(`Lift the ban on ${id}?`, effect, "Lift ban", { danger: false });
  return body && desk.change("DELETE", path`/v1/players/${id}/ban`, { body, done: `Lifted the ban on ${id}.` });
}

const TASKS = { results: showResults, ban, erase };

const BAN_COLUMNS = {
  Player: ({ player_id }) => player_id,
  Ban: ({ player_id }) => button("Lift ban", `on ${player_id}`, () => unban(player_id)),
};

export function startPlayers() {
  desk.on("chosen", () => byId("trail").replaceChildren());
  form.onsubmit = action(({ submitter }) => {
    byId("trail").replaceChildren();
    return TASKS[submitter.value](form.elements.player_id.value.trim());
  }, byId("player-problems"));
  const draw = (bans) => table(bans, BAN_COLUMNS, "No one is banned.");
  keepListed(byId("bans"), () => ({ address: "/v1/bans" }), draw, { pageSize: 20 });
}
