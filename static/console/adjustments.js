/** Penalties and bonuses, for a player or a team. */
import { action, confirm } from "./actions.js";
import { desk, path, randomId } from "./desk.js";
import { button, keepListed, table, tag } from "./lists.js";

const { byId } = RankcastUI;

const address = () => path`/v1/boards/${desk.board.board}/adjustments`;

/** A penalty takes points away, or adds them where the lowest score wins. Any sign that was typed is ignored. */
function signedPoints(text, isPenalty) {
  const size = text.trim().replace(/^[-+−]/, "");
  const couldBeThousands = (desk.board.decimals < 3 ? /^[1-9]\d?\d?[.,]\d{3}$/ : /^[1-9]\d?\d?,\d{3}$/).test(size);
  if (!/^\d+([.,]\d+)?$/.test(size) || couldBeThousands) {
    throw new Error(`Write the points like 1500 or 2.5, without a thousands separator, not as "${text}".`);
  }
  return (isPenalty === (desk.board.order === "highest") ? "-" : "") + size.replace(",", ".");
}

/** An adjustment puts an unknown id on the table, so a typo would go on air as a new player. */
async function isMeant(id) {
  const problem = await desk.admin
    .get(Rankcast.paths.player(desk.leaderboard, id, { around: 0 }))
    .catch((error) => error);
  if (problem.code !== "no_standing") return true;
  return confirm(`Add ${id} to the table?`, "No one with this id is on this leaderboard. Check its spelling.", "Add");
}

async function undo({ adjustment_id, player_id, points }) {
  const answer = await confirm("Undo this adjustment?", `The ${points} given to ${player_id} stops counting.`, "Undo");
  if (!answer) return;
  await desk.change("DELETE", address() + path`/${adjustment_id}`, answer);
  return `Undid the adjustment for ${player_id}.`;
}

export function startAdjustments() {
  const form = byId("adjust");
  let id = randomId(); // Kept until it succeeds, so that pressing again after an error cannot penalise twice.
  form.oninput = () => (id = randomId());
  form.onsubmit = action(async ({ submitter }) => {
    const { player_id, points, reason } = form.elements;
    const who = player_id.value.trim();
    const body = {
      adjustment_id: id,
      player_id: who,
      points: signedPoints(points.value, submitter.value === "penalty"),
      season: desk.season,
      reason: reason.value || undefined,
    };
    if (!(await isMeant(who))) return;
    await desk.change("POST", address(), body);
    form.reset();
    return `Gave ${who} a ${submitter.value}: ${body.points}.`;
  });

  const columns = {
    For: ({ player_id }) => player_id,
    Points: ({ points }) => points,
    Season: ({ season }) => season,
    Reason: ({ reason }) => reason,
    Undo: (each) => (each.undone ? tag("undone") : button("Undo", `for ${each.player_id}`, () => undo(each))),
  };
  keepListed(byId("adjustments"), address, (all) => table(all, columns, "None on this board."));
}
