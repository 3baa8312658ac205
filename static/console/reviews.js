/** Results that wait for a decision, and records that were set aside. */
import { confirm } from "./actions.js";
import { desk, path } from "./desk.js";
import { button, keepListed, table, when } from "./lists.js";

const { byId, h } = RankcastUI;

const describe = ({ player_id, points, match_id }) => `${points} for ${player_id} in ${match_id}`;

async function approve(review) {
  await desk.change("POST", path`/v1/reviews/${review.id}/approve`);
  return `Approved ${describe(review)}.`;
}

async function reject(review) {
  const answer = await confirm("Reject this result?", `The ${describe(review)} will not count.`, "Reject");
  if (!answer) return;
  await desk.change("POST", path`/v1/reviews/${review.id}/reject`, answer);
  return `Rejected ${describe(review)}.`;
}

const HELD = {
  Player: ({ name, player_id }) => name ?? player_id,
  Points: ({ points }) => points,
  Match: ({ board, match_id }) => `${board} · ${match_id}`,
  Decide: (review) =>
    h(
      "span.line",
      null,
      button("Approve", describe(review), () => approve(review), "primary"),
      button("Reject", describe(review), () => reject(review), "danger"),
    ),
};

const SET_ASIDE = {
  When: ({ at }) => when(at),
  Record: ({ board, match_id, player_id }) => [board, match_id, player_id].filter(Boolean).join(" · "),
  Why: ({ reason }) => reason,
};

function drawHeld(reviews) {
  byId("waiting").textContent = reviews.length;
  byId("waiting").hidden = !reviews.length;
  return table(reviews, HELD, "Nothing is waiting.");
}

export function startReviews() {
  keepListed(byId("held"), () => "/v1/reviews", drawHeld, { always: true });
  keepListed(
    byId("rejected"),
    () => "/v1/rejected?limit=50",
    (all) => table(all, SET_ASIDE, "Nothing was set aside."),
  );
}
