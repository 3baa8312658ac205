/** Feeds the overlay. Whatever goes wrong, the picture stays as it is; only the console's preview is told. */
(function (ui) {
  "use strict";

  const LOCAL_SERVER = "http://127.0.0.1:8000"; // Where `rankcast serve` listens by default.
  const RETRY_MS = 2000;

  const baked = document.querySelector('meta[name="rankcast-settings"]').content;
  const { settings, problems, notes } = ui.readSettings(`${baked}&${location.search.slice(1)}`);
  const served = location.protocol !== "file:" && !baked;

  function report(found) {
    found.forEach((problem) => console.warn(`Rankcast overlay: ${problem}`));
    if (served && parent !== window) parent.postMessage({ problems: found, notes }, location.origin);
  }

  function viewPath(leaderboard) {
    const { layout, player, around, limit, offset, country, group, team_id } = settings;
    return layout === "player"
      ? Rankcast.paths.player(leaderboard, player, { around, country, group, team_id })
      : Rankcast.paths.top(leaderboard, { limit, offset, country, group, team_id });
  }

  /** Waits for the server, however long that takes. */
  async function readBoards(client) {
    for (;;) {
      try {
        return await client.get("/v1/boards");
      } catch (error) {
        report([error.message]);
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS * (0.5 + Math.random())));
      }
    }
  }

  async function run() {
    const url = settings.server || (served ? location.origin : LOCAL_SERVER);
    const client = Rankcast.connect({ url, token: settings.token });
    const memory = new ui.Memory(url, viewPath(settings.leaderboard || ""), settings.token);
    const panel = new ui.Panel(settings);
    let refused = false;
    const showStatus = () => panel.showStatus(!refused && ["live", "polling"].includes(client.state));

    const last = memory.recall();
    if (last) panel.show(last, true);
    client.onState(showStatus);

    let boards = await readBoards(client);
    if (!settings.leaderboard && !boards.length) return report(["Every board is private: add a viewer token."]);
    let newest;

    async function onUpdate(update) {
      newest = update;
      const find = () => boards.find(({ board }) => board === ui.partsOf(update.leaderboard)[0]);
      if (!find()) boards = await readBoards(client); // The server has restarted with a new board.
      if (update !== newest) return;
      const { title, decimals, order, tie_breakers, teams_of } = find();
      const shown = { update, board: { title, decimals, order, tie_breakers, teams_of } };
      refused = false;
      panel.show(shown, false);
      showStatus();
      memory.keep(shown);
      report([]);
    }

    function onError(error) {
      refused = true;
      showStatus();
      report([error.message]);
    }

    client.subscribe(viewPath(settings.leaderboard || boards[0].board), onUpdate, { onError });
  }

  if (problems.length) report(problems);
  else run();

  // Browsers offer service workers only over HTTPS and on localhost. Elsewhere, use the overlay as a local file.
  if (served && parent === window && navigator.serviceWorker && location.pathname === "/overlay") {
    navigator.serviceWorker.register("/static/overlay/offline.js", { scope: "/overlay" }).catch(console.warn);
  }
})(self.RankcastUI);
