/** Results that wait for a decision, and records that were set aside. */
import { path } from "./api.js";
import { desk } from "./desk.js";
import { confirm } from "./dialogs.js";
import { button, keepListed, table } from "./lists.js";
import { when } from "./words.js";

const { byId, h, periodName } = RankcastUI;

const describe = ({ player_id, points, match_id }) => `${points} for ${player_id} in ${match_id}`;

async function approve(review) {
  const body = await confirm("Approve this result?", `The ${describe(review)} will count.`, "Approve", {
    danger: false,
  });
  return (
    body && desk.change("POST", path`/v1/reviews/${review.id}/approve`, { body, done: `Approved ${describe(review)}.` })
  );
}

async function reject(review) {
  const body = await confirm("Reject this result?", `The ${describe(review)} will not count.`, "Reject");
  return (
    body && desk.change("POST", path`/v1/reviews/${review.id}/reject`, { body, done: `Rejected ${describe(review)}.` })
  );
}

function decisionButtons(review) {
  const approveButton = button("Approve", describe(review), () => approve(review), "primary");
  const rejectButton = button("Reject", describe(review), () => reject(review), "danger");
  return h("span.line", null, approveButton, rejectButton);
}

const HELD_COLUMNS = {
  Player: (review) => review.name ?? review.player_id,
  Points: (review) => review.points,
  Match: (review) => `${review.board} · ${review.match_id}`,
  Played: (review) => (review.season ? periodName(review.season) : when(review.occurred_at)),
  Decide: decisionButtons,
};

const SET_ASIDE_COLUMNS = {
  When: (record) => when(record.at),
  Record: (record) => [record.board, record.match_id, record.player_id].filter(Boolean).join(" · "),
  Why: (record) => record.reason,
};

function drawHeld(reviews, hasOtherPages) {
  byId("waiting").textContent = reviews.length + (hasOtherPages ? "+" : "");
  byId("waiting").hidden = !reviews.length && !hasOtherPages;
  return table(reviews, HELD_COLUMNS, "Nothing is waiting.");
}

export function startReviews() {
  const drawSetAside = (records) => table(records, SET_ASIDE_COLUMNS, "Nothing was set aside.");
  keepListed(byId("held"), () => ({ address: "/v1/reviews" }), drawHeld, { always: true });
  keepListed(byId("rejected"), () => ({ address: "/v1/rejected" }), drawSetAside);
}
