/** Reporting a file. All of it is checked when it is chosen; nothing counts until the operator says so. */
import { action, confirm } from "./actions.js";
import { desk, path } from "./desk.js";
import { toMatches } from "./files/matches.js";
import { BadInput, readFile } from "./files/records.js";
import { compare, report, requestsOf } from "./files/requests.js";

const { byId, counted } = RankcastUI;
const LISTED = 8;

/** Sorts a file's matches into those to report and those that count already with other results. */
async function planFor(file) {
  const { parts, ignored } = toMatches(await readFile(file), desk.source, desk.season);
  const { differences, unseen, counted: counts } = await compare(requestsOf(parts));
  const matches = new Map();
  for (const part of parts) matches.set(part.match.match_id, [...(matches.get(part.match.match_id) ?? []), part]);
  const sizeOf = (ofMatch) => ofMatch.flatMap(({ places }) => places).length;
  const differing = new Set(differences.map(({ match_id }) => match_id));
  const plan = { fresh: [], wrong: [] };
  for (const [id, ofMatch] of matches) {
    const hasOtherPlayers = counts.get(id) && (unseen.has(id) || counts.get(id) > sizeOf(ofMatch));
    if (differing.has(id) || hasOtherPlayers) {
      if (ofMatch.length > 1)
        throw new BadInput([`To correct match ${id}, its rows must all have one season and one time.`]);
      plan.wrong.push(ofMatch[0].match);
    } else if (unseen.has(id)) plan.fresh.push(...ofMatch);
  }
  plan.summary = [
    `${counted(sizeOf(parts), "result")} in ${counted(matches.size, "match", "matches")}, for ${desk.source.title}.`,
    ignored.length && `Ignoring the columns ${ignored.join(", ")}.`,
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
    await report(requestsOf(fresh), (share) => (summary.textContent = `Reporting… ${Math.round(share * 100)}%`));
    for (const match of wrong) {
      await desk.change("PUT", path`/v1/boards/${match.board}/matches/${match.match_id}`, { ...match, ...answer });
    }
    clear();
    desk.announce("changed");
    const reported = counted(fresh.flatMap(({ places }) => places).length, "result");
    return `Reported ${reported}${wrong.length ? ` and replaced ${replacing}` : ""}.`;
  }, problems);
}
