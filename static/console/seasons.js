/** Keeping results out of a closed season, and starting the next one. */
import { leaderboardName } from "../shared/choices.js";
import { Refusal } from "./actions.js";
import { path, unlessRefused } from "./api.js";
import { choose } from "./bar.js";
import { desk } from "./desk.js";
import { ask, reasonField, textField } from "./dialogs.js";
import { nextId, windowOf } from "./periods.js";

const { periodName } = RankcastUI;

/** Resolves to a period's summary, or to null if the rankings cannot be read: results are taken even then. */
function summaryOf(board, period) {
  return unlessRefused(desk.client.get(Rankcast.paths.leaderboard(leaderboardName(board, period))), "unavailable");
}

/** Resolves to those of a board's periods that are closed. */
export async function closedAmong(board, periods) {
  const closed = [];
  for (const period of new Set(periods)) {
    const summary = await summaryOf(board, period);
    if (summary?.status === "final") closed.push(period);
  }
  return closed;
}

/** Throws if one of these seasons is closed, and offers the way on. */
export async function requireOpen(board, seasons) {
  const [closed] = await closedAmong(board, seasons);
  if (!closed) return;
  const problem = `${periodName(closed)} is closed, so nothing was reported.`;
  if (windowOf(board, closed) !== "named") throw new Error(`${problem} Reopen it, or name another season.`);
  if (closed === board.season) {
    throw new Refusal(`${problem} Reopen it, or go on in a new one.`, {
      label: "Start next season",
      work: startSeason,
    });
  }
  const offer = { label: `Go to ${periodName(board.season)}`, work: () => choose(desk.board.board) };
  throw new Refusal(`${problem} Reopen it, or go on in the current season.`, offer);
}

/** Asks for the name of the next season, and makes it the board's current one. */
export async function startSeason() {
  const { source, board } = desk;
  const answer = await ask({
    question: `Start a new season of ${source.title}?`,
    effect: [
      `Results that name no season go into it, and screens that follow the board turn to its table.`,
      `${periodName(source.season)} keeps its table.`,
    ],
    verb: "Start season",
    fields: [
      textField("Name of the season", { name: "season", value: nextId(source.season), required: true }),
      reasonField(),
    ],
  });
  if (!answer) return;
  const season = answer.season.trim();
  const summary = await summaryOf(source, season);
  if (season === source.season) throw new Error(`${periodName(season)} is the current season. Give another name.`);
  if (summary?.status === "final") throw new Error(`${periodName(season)} is closed. Reopen it, or give another name.`);
  const done = summary?.players
    ? `${periodName(season)} is the current season again, with the results that it had.`
    : `Started the season ${periodName(season)}.`;
  const change = { body: { season }, query: { reason: answer.reason }, done };
  const message = await desk.change("PATCH", path`/v1/boards/${source.board}`, change);
  await choose(source.windows[0] === "named" ? board.board : `${board.board}:named`);
  return message;
}
