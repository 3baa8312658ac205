/** Reporting a file. All of it is checked when it is chosen; nothing counts until the operator says so. */
import { action, confirm } from "./actions.js";
import { desk } from "./desk.js";
import { compare, countResults, readFile, replace, report, requireWhole } from "./reports.js";

const { byId, counted } = RankcastUI;
const LISTED = 8;

/** Sorts a file's matches into those to report and those that count already with other results. */
async function planFor(file) {
  const { matches, notes } = await readFile(file, desk.season);
  const { differences, unseen, counted: counts } = await compare(matches);
  const differing = new Set(differences.map(({ match_id }) => match_id));
  const plan = { fresh: [], wrong: [] };
  for (const match of matches) {
    const id = match.match_id;
    const hasOtherPlayers = counts.get(id) && (unseen.has(id) || counts.get(id) > match.results);
    if (differing.has(id) || hasOtherPlayers) plan.wrong.push(match);
    else if (unseen.has(id)) plan.fresh.push(match);
  }
  plan.wrong.forEach(requireWhole);
  const size = `${counted(countResults(matches), "result")} in ${counted(matches.length, "match", "matches")}`;
  plan.summary = [
    `${size}, for ${desk.source.title}.`,
    ...notes.map((note) => `Note: ${note}.`),
    !plan.fresh.length && !plan.wrong.length && "All of them were reported before; there is nothing to do.",
    plan.wrong.length && `Reported before with other results: ${counted(plan.wrong.length, "match", "matches")}.`,
    ...differences.slice(0, LISTED).map(({ match_id, player_id, message }) => `${match_id}, ${player_id}: ${message}`),
  ].filter(Boolean);
  return plan;
}

export function startUpload() {
  const [input, summary, problems, send] = ["file", "file-summary", "file-problems", "send-file"].map(byId);
  let plan;

  function forget() {
    plan = null;
    summary.textContent = problems.textContent = "";
    send.hidden = true;
  }

  function clear() {
    input.value = "";
    forget();
  }

  desk.on("chosen", clear);
  input.onclick = clear; // A browser says nothing when the same file is chosen again, though it may have been edited.

  input.onchange = async () => {
    const [file] = input.files;
    forget();
    if (!file) return;
    summary.textContent = "Checking…";
    const outcome = await planFor(file).catch((error) => error);
    if (input.files[0] !== file) return;
    forget();
    if (outcome instanceof Error) return void (problems.textContent = `Nothing was reported.\n${outcome.message}`);
    plan = outcome;
    summary.textContent = plan.summary.join("\n");
    send.hidden = !plan.fresh.length && !plan.wrong.length;
  };

  byId("upload").onsubmit = action(async () => {
    const { fresh, wrong } = plan;
    const replacing = counted(wrong.length, "match", "matches");
    const ids =
      wrong
        .slice(0, LISTED)
        .map(({ match_id }) => match_id)
        .join(", ") + (wrong.length > LISTED ? ", …" : "");
    const answer = wrong.length
      ? await confirm(`Replace ${replacing}?`, `The file's rows replace all results of ${ids}.`, "Replace")
      : {};
    if (!answer) return;
    await report(fresh, (share) => (summary.textContent = `Reporting… ${Math.round(share * 100)}%`));
    for (const match of wrong) await replace(match, answer);
    clear();
    desk.announce("changed");
    const reported = counted(countResults(fresh), "result");
    return `Reported ${reported}${wrong.length ? ` and replaced ${replacing}` : ""}.`;
  }, problems);
}
