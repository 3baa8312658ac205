/** Making a board, changing its rules, or deleting it. */
import { action, submitByButtonOnly } from "../actions.js";
import { path, unlessRefused } from "../api.js";
import { choose, readBoardList } from "../bar.js";
import { desk } from "../desk.js";
import { acceptsWarnings, ask, confirm, reasonField, textField } from "../dialogs.js";
import { drawGroups } from "../fields.js";
import { RULES, TEAM_BOARD_KEYS, TOURNAMENT_KEYS } from "./rules.js";

const { byId, h } = RankcastUI;

/** The server refuses these changes until they are asked for by name. Its refusal names the parameter. */
const CONSENTS = {
  rebuild: { question: "Rank the board again?", verb: "Rank again" },
  set_aside: { question: "Set results aside?", verb: "Set aside" },
};

const form = byId("board-editor");
const problems = byId("board-problems");
const fields = Object.assign({}, ...Object.values(RULES));

/** The entry of the board that is being edited, or null for a new one. */
let edited;
/** What the fields read as when the form opened. */
let before;

const addressOf = (name) => path`/v1/boards/${name}`;

/** Whether a key means anything for the kind of board that the form describes. */
function applies(key) {
  if (fields.teams_of.read()) return TEAM_BOARD_KEYS.includes(key);
  if (key === "schedule") return Boolean(fields.windows.read()?.includes("scheduled"));
  if (key === "league") return fields.scoring.read() !== "tournament";
  return fields.scoring.read() === "tournament" || !TOURNAMENT_KEYS.includes(key);
}

function showApplicable() {
  for (const [key, field] of Object.entries(fields)) field.element.hidden = !applies(key);
  for (const group of form.querySelectorAll(".group")) group.hidden = !group.querySelector(".grid > :not([hidden])");
}

function readDefinition() {
  const definition = {};
  for (const [key, field] of Object.entries(fields)) definition[key] = applies(key) ? field.read() : undefined;
  return definition;
}

/** The keys that the operator has changed, with null for one that was emptied. Others' changes to the rest survive. */
function changedKeys() {
  const changes = {};
  for (const [key, value] of Object.entries(readDefinition())) {
    if (JSON.stringify(value) !== JSON.stringify(before[key])) changes[key] = value ?? null;
  }
  return changes;
}

/** Opens the form for the board with this name, or for a new one. */
export async function editBoard(name) {
  edited = name ? await desk.client.get(addressOf(name)) : null;
  const definition = edited?.definition ?? { windows: ["named"] };
  for (const [key, field] of Object.entries(fields)) field.show(definition[key] ?? undefined);
  before = readDefinition();
  showApplicable();
  byId("board-heading").replaceChildren(...(name ? ["Board ", h("bdi.as-typed", null, name)] : ["New board"]));
  form.elements.board.value = name ?? "";
  form.elements.board.parentNode.hidden = Boolean(name);
  byId("save-board").textContent = name ? "Save board" : "Make board";
  byId("delete-board").hidden = !name;
  problems.textContent = "";
  form.hidden = false;
  form.querySelector("label:not([hidden]) > input").focus();
}

function close() {
  form.hidden = true;
}

async function makeBoard() {
  const name = form.elements.board.value.trim();
  const body = readDefinition();
  const answer = await confirm(`Make the board ${name}?`, "It takes results at once.", "Make", { danger: false });
  if (!answer) return;
  if (await unlessRefused(desk.client.get(addressOf(name)), "unknown_board")) {
    throw new Error(`There is a board ${name} already. Give this one another name, or edit that one.`);
  }
  const message = await desk.change("PUT", addressOf(name), { body, query: answer, done: `Made the board ${name}.` });
  close();
  await readBoardList();
  await choose(name);
  return message;
}

/** Sends a change, and asks the operator for each consent that the server wants. Resolves to its message, or to null. */
async function sendWithConsent(name, body, query) {
  const done = query.rebuild
    ? `Saved the board ${name}. Its old tables show until it has been ranked again.`
    : `Saved the board ${name}.`;
  try {
    return await desk.change("PATCH", addressOf(name), { body, query, done });
  } catch (error) {
    const isWanted = (consent) => !query[consent] && error.message.includes(`${consent}=true`);
    const wanted = Object.keys(CONSENTS).find(isWanted);
    if (error.code !== "conflict" || !wanted) throw error;
    const { question, verb } = CONSENTS[wanted];
    if (!(await acceptsWarnings(question, [error.message], verb))) return null;
    return sendWithConsent(name, body, { ...query, [wanted]: true });
  }
}

async function saveBoard() {
  const name = edited.board;
  const changes = changedKeys();
  const keys = Object.keys(changes);
  if (!keys.length) throw new Error("Nothing has been changed.");
  const answer = await confirm(`Change the board ${name}?`, `This changes ${keys.join(", ")}.`, "Save", {
    danger: false,
  });
  const message = answer && (await sendWithConsent(name, changes, answer));
  if (!message) return;
  close();
  await readBoardList();
  await choose(desk.leaderboard);
  return message;
}

async function deleteBoard() {
  const name = edited.board;
  const answer = await ask({
    question: `Delete the board ${name}?`,
    effect: "It goes with all its results and tables. This cannot be undone.",
    verb: "Delete",
    danger: true,
    fields: [textField("Type its name", { name: "name", required: true }), reasonField()],
  });
  if (!answer) return;
  if (answer.name.trim() !== name)
    throw new Error(`Nothing was deleted, because the name that you typed is not ${name}.`);
  const change = { query: { reason: answer.reason }, done: `Deleted the board ${name}.` };
  const message = await desk.change("DELETE", addressOf(name), change);
  close();
  await readBoardList();
  if ([desk.board.board, desk.source.board].includes(name)) await choose();
  return message;
}

export function startBoardEditor() {
  byId("board-rules").append(...drawGroups(RULES));
  byId("time-zones").append(...Intl.supportedValuesOf("timeZone").map((value) => h("option", { value })));
  form.oninput = showApplicable;
  submitByButtonOnly(form);
  form.onsubmit = action(() => (edited ? saveBoard() : makeBoard()), problems);
  byId("delete-board").onclick = action(deleteBoard, problems);
  byId("close-board").onclick = close;
}
