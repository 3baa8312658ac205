/** Composing an overlay's URL. The URL is the design: the controls edit it, and show whatever is pasted into it. */
import { fillSelect } from "../../shared/choices.js";
import { Watch } from "../../shared/watch.js";
import { action } from "../actions.js";
import { desk } from "../desk.js";
import { drawGroups } from "../fields.js";
import { recall, remember } from "../memory.js";
import { Address } from "./address.js";
import { DESIGN } from "./design.js";
import { saveOverlay } from "./file.js";
import { Preview } from "./preview.js";

const { SPLITS, byId, partsOf } = RankcastUI;
const TYPING_MS = 250;

const { split, host, layout, ...parameters } = Object.assign({}, ...Object.values(DESIGN));
const urlField = byId("overlay-url");
const address = () => new Address(urlField.value);

let preview;
let previewTimer;
let splitsWatch;
/** The values that have players, by field, on the URL's leaderboard. */
let splitValues = {};

function showPreview() {
  clearTimeout(previewTimer);
  const isInSight = !byId("composer").hidden;
  const problems = address().problems(recall("key"));
  const leaderboard = address().query.get("leaderboard");
  if (problems.length || !isInSight) preview.showNothing(problems);
  else preview.show(address().query);
  const splitsPath = isInSight && leaderboard && !problems.length ? Rankcast.paths.splits(leaderboard) : undefined;
  if (splitsWatch.set(splitsPath)) showSplits({});
}

/** Lists the splits that have players, and the URL's own even if it has none yet. */
function showSplits(values) {
  splitValues = values;
  const [chosenField, chosenValue] = address().split;
  const choices = [["[]", "Overall"]];
  for (const [field, heading] of Object.entries(SPLITS)) {
    const offered = new Set(values[field]);
    if (field === chosenField) offered.add(chosenValue);
    for (const value of offered) choices.push([JSON.stringify([field, value]), value, heading]);
  }
  fillSelect(split.element.querySelector("select"), choices, JSON.stringify(address().split));
}

/** Brings everything in line with the URL, but for the field that is being `edited`. */
function follow(edited) {
  const current = address();
  for (const [name, field] of Object.entries(parameters)) field.show(current.query.get(name) ?? undefined);
  if (edited !== host) host.show(current.host === location.origin ? undefined : current.host);
  layout.show(current.layout);
  showSplits(splitValues);
  remember("overlay", { url: urlField.value, leaderboard: desk.leaderboard });
  clearTimeout(previewTimer);
  previewTimer = setTimeout(showPreview, TYPING_MS);
}

/** Changes one field's part of the URL and keeps the rest, so that what was typed into the URL survives. */
function edit(name, field) {
  const edited = address();
  if (field === host) edited.host = host.read() ?? location.origin;
  else if (field === split) edited.split = JSON.parse(split.read());
  else if (field !== layout) edited.set(name, field.read());
  edited.layout = layout.read();
  urlField.value = edited;
  follow(field);
}

/** Points the design at the top bar's leaderboard. A split is kept for another period, but not for another board. */
function followBar() {
  const saved = recall("overlay");
  urlField.value = saved?.url ?? "";
  if (saved?.leaderboard !== desk.leaderboard) {
    const edited = address();
    const [board] = partsOf(edited.query.get("leaderboard") ?? "");
    if (board !== desk.board.board) edited.split = [];
    edited.set("leaderboard", desk.leaderboard);
    urlField.value = edited;
  }
  follow();
}

/** Resolves to the overlay's address once the preview has shown a table with it. Otherwise it throws. */
async function workingAddress(undone) {
  const url = urlField.value;
  showPreview();
  const problems = await preview.problems();
  if (problems.length) throw new Error(`${undone}, because this overlay cannot show. ${problems.join(" ")}`);
  if (url !== urlField.value) throw new Error(`${undone}, because the design changed while it was being checked.`);
  return address();
}

async function copyUrl() {
  const url = String(await workingAddress("Nothing was copied"));
  urlField.select();
  if (!navigator.clipboard) return "The URL is selected; press Ctrl+C."; // Browsers have none on plain HTTP.
  await navigator.clipboard.writeText(url);
  return "Copied the overlay's URL.";
}

export function startComposer() {
  const form = byId("design");
  preview = new Preview();
  splitsWatch = new Watch(
    desk.client,
    (update) => showSplits(update.data),
    () => showSplits({}),
  );
  form.append(...drawGroups(DESIGN));
  for (const [name, field] of Object.entries({ split, host, layout, ...parameters })) {
    field.element.addEventListener("input", () => edit(name, field));
  }
  form.onsubmit = (event) => event.preventDefault();
  urlField.oninput = () => follow();
  desk.on("chosen", followBar);
  desk.on("tab", showPreview);
  byId("copy-url").onclick = action(copyUrl);
  byId("save-overlay").onclick = action(async () => saveOverlay(await workingAddress("Nothing was saved")));
}
