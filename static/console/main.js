/** The console: signs in, then starts its parts. */
import { showAccess } from "./access.js";
import { action } from "./actions.js";
import { startAdjustments } from "./adjustments.js";
import { readBoardList, startBar } from "./bar.js";
import { startBoardEditor } from "./boards/editor.js";
import { startBoardList } from "./boards/list.js";
import { startControl } from "./control.js";
import { startCorrection } from "./correction.js";
import { desk } from "./desk.js";
import { startGauges } from "./gauges.js";
import { startHistory } from "./history.js";
import { startMatches } from "./matches.js";
import { forgetAll, recall, remember } from "./memory.js";
import { startMonitors } from "./monitors.js";
import { startComposer } from "./overlay/composer.js";
import { startPlayers } from "./players.js";
import { startEntry } from "./results/entry.js";
import { startUpload } from "./results/upload.js";
import { startReviews } from "./reviews.js";
import { startStandings } from "./standings.js";
import { startTabs } from "./tabs.js";
import { startWebhooks } from "./webhooks.js";

const { byId } = RankcastUI;
const WRONG_KEY = "That is not the admin key or an operator's key.";
const PARTS = [
  startStandings,
  startMonitors,
  startControl,
  startEntry,
  startUpload,
  startMatches,
  startCorrection,
  startAdjustments,
  startPlayers,
  startReviews,
  startComposer,
  startBoardEditor,
  startBoardList,
  startHistory,
  startWebhooks,
];

function signOut() {
  forgetAll();
  location.reload();
}

/** The server no longer takes the key. What was typed is kept for whoever signs in next in this tab. */
function askForKey() {
  remember("key", null);
  location.reload();
}

async function connect(key) {
  if (!/^[ -~]+$/.test(key)) throw new Error(WRONG_KEY);
  desk.client = Rankcast.connect({ token: key });
  try {
    desk.key = await desk.client.get("/v1/key");
    if (desk.key.role === "reporter") throw new Error(WRONG_KEY);
    await readBoardList();
    await startBar();
  } catch (error) {
    desk.client.close();
    throw [401, 403].includes(error.status) ? new Error(WRONG_KEY) : error;
  }
}

async function signIn() {
  const key = byId("key").value.trim();
  await connect(key);
  remember("key", key);
  byId("gate").remove();
  byId("desk").hidden = false;
  showAccess();
  PARTS.forEach((start) => start());
  desk.announce("chosen");
  startTabs();
  startGauges(askForKey);
}

byId("sign-out").onclick = signOut;
byId("sign-in").onsubmit = action(signIn, byId("sign-in-problem"));
byId("key").value = recall("key") ?? "";
if (byId("key").value) byId("sign-in").requestSubmit();
