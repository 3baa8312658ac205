/** The console: signs in, then starts its parts. */
import { action } from "./actions.js";
import { startAdjustments } from "./adjustments.js";
import { startBar } from "./bar.js";
import { startComposer } from "./composer.js";
import { startControl } from "./control.js";
import { desk } from "./desk.js";
import { startEntry } from "./entry.js";
import { changesTable, keepListed } from "./lists.js";
import { startMatches } from "./matches.js";
import { startMonitors } from "./monitors.js";
import { startPlayers } from "./players.js";
import { startReviews } from "./reviews.js";
import { startTabs } from "./tabs.js";
import { startUpload } from "./upload.js";

const { byId } = RankcastUI;
const KEY_ITEM = "rankcast-key"; // In sessionStorage, so it ends with the tab.
const PARTS = [
  startMonitors,
  startControl,
  startEntry,
  startUpload,
  startMatches,
  startAdjustments,
  startPlayers,
  startReviews,
  startComposer,
];

function signOut() {
  sessionStorage.removeItem(KEY_ITEM);
  location.reload();
}

async function signIn() {
  const key = byId("key").value.trim();
  const admin = Rankcast.connect({ token: key });
  try {
    if (!/^[ -~]+$/.test(key)) throw new Error("That is not the admin key.");
    // A 503 comes only after the key was accepted, and an operator needs the console most when a store is down.
    await admin.get("/v1/status").catch((error) => error.code === "unavailable" || Promise.reject(error));
    desk.boards = await admin.get("/v1/boards");
  } catch (error) {
    admin.close();
    throw error.status < 500 ? new Error("That is not the admin key.") : error;
  }
  desk.admin = admin;
  sessionStorage.setItem(KEY_ITEM, key);
  byId("gate").remove();
  byId("desk").hidden = false;
  PARTS.forEach((start) => start());
  keepListed(
    byId("changes"),
    () => "/v1/changes?limit=100",
    (all) => changesTable(all, "Nothing has been changed yet."),
  );
  startBar(signOut);
  startTabs();
}

byId("sign-out").onclick = signOut;
byId("sign-in").onsubmit = action(signIn, byId("sign-in-problem"));
byId("key").value = sessionStorage.getItem(KEY_ITEM) ?? "";
if (byId("key").value) byId("sign-in").requestSubmit();
