/** The two tables: what is true now, and what the audience is shown. */
import { Watch, stateOf } from "../shared/watch.js";
import { desk } from "./desk.js";
import { suggest } from "./standings.js";

const { Table, byId, setText, showState, statNames } = RankcastUI;
const ROWS = 100;
const MOST_COLUMNS = 6;

/** The tie-breakers, then the other stats. The table leaves out those that it has no room for. */
const columns = () => statNames(desk.board).slice(0, MOST_COLUMNS);

function startMonitor(name, client, { detail, onRows = () => {} } = {}) {
  const table = new Table(byId(`${name}-table`), { detail });
  let latest;
  let status;

  function showStatus(newStatus, note) {
    status = newStatus;
    showState(byId(`${name}-status`), stateOf(client, status));
    if (note !== undefined) setText(byId(`${name}-note`), note);
  }

  function show(update) {
    latest = update;
    table.show(update.data, update.leaderboard);
    showStatus(update.status, update.data.length ? "" : "No results yet.");
    onRows(update.data);
  }

  const watch = new Watch(client, show, (error) => showStatus("unavailable", error.message));
  client.onState(() => showStatus(status));
  desk.on("chosen", () => {
    if (!watch.set(Rankcast.paths.top(desk.leaderboard, { limit: ROWS }))) return;
    latest = undefined;
    table.reset(desk.board, { columns: columns() });
    showStatus(undefined, "");
  });
  desk.on("rules", () => {
    table.reset(desk.board, { columns: columns() });
    if (latest) table.show(latest.data, latest.leaderboard);
  });
}

export function startMonitors() {
  const audience = Rankcast.connect();
  startMonitor("live", desk.client, {
    detail: (row) => (row.name === row.player_id ? "" : row.player_id),
    onRows: (rows) => suggest(byId("ranked"), rows),
  });
  startMonitor("audience", audience);
  byId("viewer").onchange = ({ target }) => audience.setToken(target.value.trim());
  desk.on(["chosen", "rules"], () => (byId("viewer").hidden = !desk.board.private));
}
