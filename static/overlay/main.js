/** Feeds the overlay. Whatever goes wrong, the picture stays as it is; only the console's preview is told. */
(function (ui) {
  "use strict";

  const LOCAL_SERVER = "http://127.0.0.1:8000"; // Where `rankcast serve` listens by default.

  const baked = document.querySelector('meta[name="rankcast-settings"]').content;
  const { settings, problems, notes } = ui.readSettings(`${baked}&${location.search.slice(1)}`);
  const served = location.protocol !== "file:" && !baked;

  let lastReport;

  function report(found, moreNotes = []) {
    const message = { problems: found, notes: notes.concat(moreNotes) };
    if (JSON.stringify(message) === lastReport) return;
    lastReport = JSON.stringify(message);
    found.forEach((problem) => console.warn(`Rankcast overlay: ${problem}`));
    if (served && parent !== window) parent.postMessage(message, location.origin);
  }

  /** The settings that this board has nothing for. The rest is still shown, since a board may change on air. */
  function unmet(board) {
    const missing = (settings.columns || []).filter((name) => !ui.hasColumn(board, name));
    const offered = ["matches", ...ui.statNames(board)].filter((name) => ui.hasColumn(board, name));
    const found = missing.map((name) => `This board has no column "${name}". It has: ${offered.join(", ") || "none"}.`);
    if (settings.arrows === "match" && !ui.isTournament(board)) found.push("arrows=match needs a tournament board.");
    return found;
  }

  function run() {
    const url = settings.server || (served ? location.origin : LOCAL_SERVER);
    const client = Rankcast.connect({ url, token: settings.token });
    const memory = new ui.Memory(url, ui.viewPath(settings, settings.leaderboard || ""), settings.token);
    const panel = new ui.Panel(settings);
    const feed = new ui.Feed(client, settings, onScene, onError);
    const showStatus = () => panel.showStatus(!feed.refused && ["live", "polling"].includes(client.state));

    function onScene(scene) {
      panel.show(scene, false);
      showStatus();
      memory.keep(scene);
      report([], unmet(scene.board));
    }

    function onError(error) {
      showStatus();
      report([error.message]);
    }

    const last = memory.recall();
    if (last) panel.show(last, true);
    client.onState(showStatus);
  }

  if (problems.length) report(problems);
  else run();

  // Browsers offer service workers only over HTTPS and on localhost. Elsewhere, use the overlay as a local file.
  if (served && parent === window && navigator.serviceWorker && location.pathname === "/overlay") {
    navigator.serviceWorker.register("/static/overlay/offline.js", { scope: "/overlay" }).catch(console.warn);
  }
})(self.RankcastUI);
