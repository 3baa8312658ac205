/** Penalties and bonuses, for a player or a team. */
import { action, submitByButtonOnly } from "./actions.js";
import { path, randomId } from "./api.js";
import { desk } from "./desk.js";
import { acceptsWarnings, confirm } from "./dialogs.js";
import { button, keepListed, table, tag } from "./lists.js";
import { periodNames, periodsNow } from "./periods.js";
import { closedAmong } from "./seasons.js";
import { signed } from "./words.js";

const { byId, periodName } = RankcastUI;

const address = () => path`/v1/boards/${desk.board.board}/adjustments`;

/** A penalty takes points away, or adds them where the lowest score wins. Any sign that was typed is ignored. */
function signedPoints(text, isPenalty) {
  const size = text.trim().replace(/^[-+−]/, "");
  const thousands = desk.board.decimals < 3 ? /^[1-9]\d?\d?[.,]\d{3}$/ : /^[1-9]\d?\d?,\d{3}$/;
  if (!/^\d+([.,]\d+)?$/.test(size) || thousands.test(size)) {
    throw new Error(`Write the points like 1500 or 2.5, without a thousands separator, not as "${text}".`);
  }
  const subtracts = isPenalty === (desk.board.order === "highest");
  return (subtracts ? "-" : "") + size.replace(",", ".");
}

/** An adjustment puts an unknown id on the table, so a typo would go on air as a new player. */
async function strangerWarning(id) {
  const view = Rankcast.paths.player(desk.leaderboard, id, { around: 0 });
  const answer = await desk.client.get(view).catch((error) => error);
  return answer.code === "no_standing" && `No one with this id is on this leaderboard, so ${id} would be added to it.`;
}

/** An adjustment counts in a period of each window, which may be closed, or not the one that is shown. */
async function periodWarnings() {
  const periods = periodsNow(desk.board, desk.season);
  const closed = await closedAmong(desk.board, periods);
  if (closed.includes(desk.season)) throw new Error(`${periodName(desk.season)} is closed. Reopen it first.`);
  const warnings = closed.map((period) => `${periodName(period)} is closed. Its final table will change.`);
  if (!periods.includes(desk.shownPeriod)) {
    warnings.push(`It counts in ${periodNames(periods)}, and not in ${periodName(desk.shownPeriod)}.`);
  }
  return warnings;
}

async function undo({ adjustment_id, player_id, points }) {
  const effect = [
    `The ${signed(points)} given to ${player_id} stops counting.`,
    "If it counts in a period that is closed, that final table changes too.",
  ];
  const body = await confirm("Undo this adjustment?", effect, "Undo");
  if (!body) return;
  const done = `Undid the adjustment for ${player_id}.`;
  return desk.change("DELETE", address() + path`/${adjustment_id}`, { body, done });
}

const COLUMNS = {
  For: (adjustment) => adjustment.player_id,
  Points: (adjustment) => signed(adjustment.points),
  Season: (adjustment) => adjustment.season && periodName(adjustment.season),
  Reason: (adjustment) => adjustment.reason,
  Undo: (adjustment) =>
    adjustment.undone ? tag("undone") : button("Undo", `for ${adjustment.player_id}`, () => undo(adjustment)),
};

export function startAdjustments() {
  const form = byId("adjust");
  const { player_id, points, reason } = form.elements;
  let id = randomId(); // Kept until the id or the points change, so that pressing again cannot penalise twice.
  player_id.oninput = points.oninput = () => (id = randomId());

  async function give({ submitter }) {
    const kind = submitter.value;
    const who = player_id.value.trim();
    const body = {
      adjustment_id: id,
      player_id: who,
      points: signedPoints(points.value, kind === "penalty"),
      season: desk.season,
      reason: reason.value || undefined,
    };
    const to = address();
    const warnings = [await strangerWarning(who), ...(await periodWarnings())];
    if (!(await acceptsWarnings(`Give ${who} a ${kind}?`, warnings, "Give anyway"))) return;
    const message = await desk.change("POST", to, { body, done: `Gave ${who} a ${kind}: ${signed(body.points)}.` });
    form.reset();
    return message;
  }

  submitByButtonOnly(form);
  form.onsubmit = action(give);
  const draw = (adjustments) => table(adjustments, COLUMNS, "None on this board.");
  keepListed(byId("adjustments"), () => ({ address: address() }), draw, { pageSize: 10 });
}
