/** Finding a match, and correcting, voiding or restoring it. */
import { action, confirm } from "./actions.js";
import { desk, path } from "./desk.js";
import { Grid } from "./grid.js";
import { button, changesTable, keepListed, table, tag, when } from "./lists.js";
import { columnName } from "./pasted.js";
import { readRows, replace } from "./reports.js";

const { byId, h } = RankcastUI;

/** A result as the grid's cells. Its season and time are left out, which keeps them as they are. */
function cellsOf({ player_id, name, points, team_id, team_name, group, country, tie_breakers = {} }) {
  const breakers = Object.entries(tie_breakers).map(([breaker, value]) => [columnName(breaker), String(value)]);
  return {
    ...Object.fromEntries(breakers),
    player_id,
    name,
    points: String(points),
    team_id,
    team_name,
    group,
    country,
  };
}

export function startMatches() {
  const form = byId("correction");
  const problems = byId("correction-problems");
  const grid = new Grid(byId("correction-grid"), problems);
  let id;
  const address = (matchId = id) => path`/v1/boards/${desk.source.board}/matches/${matchId}`;
  const close = () => void (form.hidden = true);

  async function open(matchId) {
    const { status, results, changes } = await desk.admin.get(address(matchId));
    id = matchId;
    // A match that was corrected and then voided lists each version as voided; the last one is the one to edit.
    const standing = results.filter((result) => !["replaced", "rejected"].includes(result.status));
    grid.fill([...new Map(standing.map((result) => [result.player_id, cellsOf(result)])).values()]);
    byId("correction-heading").replaceChildren("Match ", h("bdi.as-typed", null, id), " ", tag(status));
    byId("match-changes").replaceChildren(changesTable(changes, "No operator has changed this match."));
    byId("void").hidden = status === "voided";
    byId("restore").hidden = status !== "voided";
    problems.textContent = "";
    form.hidden = false;
    form.querySelector("input").focus();
  }

  form.onsubmit = action(async () => {
    const match = await readRows(grid.read({ match_id: id, season: "", occurred_at: "" }));
    const effect = "These rows take the place of the match's results, on every screen.";
    const answer = await confirm(`Correct match ${id}?`, effect, "Correct");
    if (!answer) return;
    await replace(match, answer);
    close();
    return `Corrected match ${id}.`;
  }, problems);

  byId("void").onclick = action(async () => {
    const answer = await confirm(`Void match ${id}?`, "Its results stop counting. You can restore it later.", "Void");
    if (!answer) return;
    await desk.change("DELETE", address(), answer);
    close();
    return `Voided match ${id}.`;
  }, problems);

  byId("restore").onclick = action(async () => {
    await desk.change("PUT", address());
    close();
    return `Restored match ${id}.`;
  }, problems);

  byId("close-match").onclick = close;
  desk.on("chosen", close);
  byId("open-match").onsubmit = action(({ target }) => open(target.elements.match_id.value.trim()));

  const columns = {
    Match: ({ match_id }) => match_id,
    Received: ({ received_at }) => when(received_at),
    Results: ({ results }) => results,
    Status: ({ status }) => tag(status),
    Edit: ({ match_id }) => button("Open", match_id, () => open(match_id)),
  };
  keepListed(
    byId("recent"),
    () => path`/v1/boards/${desk.source.board}/matches?limit=20`,
    (matches) => table(matches, columns, "No match has been reported yet."),
  );
}
