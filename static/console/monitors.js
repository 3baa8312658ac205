/** The two tables side by side: what is true now, and what the audience is shown. */
import { Watch, stateOf } from "../shared/watch.js";
import { desk } from "./desk.js";

const { Table, byId, h, setText, showState } = RankcastUI;
const ROWS = 100;

/** The leading players of the board that takes reports, by id. */
export const knownPlayers = new Map();

/** Offers ids to the fields that use a datalist. It is left alone while they stay the same, since it may be open. */
function suggest(list, rows) {
  const ids = JSON.stringify(rows.map(({ player_id }) => player_id).sort());
  if (list.dataset.ids === ids) return;
  list.dataset.ids = ids;
  list.replaceChildren(...rows.map(({ player_id, name }) => h("option", { value: player_id }, name)));
}

function monitor(name, client, { detail, onRows = () => {} } = {}) {
  const table = new Table(byId(`${name}-table`), { detail });
  let status;
  function show(newStatus, note) {
    status = newStatus;
    showState(byId(`${name}-status`), stateOf(client, status));
    if (note !== undefined) setText(byId(`${name}-note`), note);
  }
  const watch = new Watch(
    client,
    (update) => {
      table.show(update.data, update.leaderboard);
      show(update.status, update.data.length ? "" : "No results yet.");
      onRows(update.data);
    },
    (error) => show("unavailable", error.message),
  );
  client.onState(() => show(status));
  desk.on("chosen", () => {
    if (!watch.set(Rankcast.paths.top(desk.leaderboard, { limit: ROWS }))) return;
    table.reset(desk.board);
    show(undefined, "");
  });
}

export function startMonitors() {
  const audience = Rankcast.connect();
  monitor("live", desk.admin, {
    detail: (row) => (row.name === row.player_id ? "" : row.player_id),
    onRows: (rows) => suggest(byId("ranked"), rows),
  });
  monitor("audience", audience);
  byId("viewer").onchange = ({ target }) => audience.setToken(target.value.trim());

  const remember = (rows) => {
    knownPlayers.clear();
    rows.forEach((row) => knownPlayers.set(row.player_id, row));
    suggest(byId("known"), rows);
  };
  const players = new Watch(
    desk.admin,
    ({ data }) => remember(data),
    () => remember([]),
  );
  desk.on("chosen", () => {
    byId("viewer").hidden = !desk.board.private;
    players.set(Rankcast.paths.top(desk.leaderboard.replace(desk.board.board, desk.source.board), { limit: ROWS }));
  });
}
