/** Entering one match by hand. */
import { action } from "./actions.js";
import { desk } from "./desk.js";
import { Grid } from "./grid.js";
import { compare, readRows, report } from "./reports.js";

const { byId, counted } = RankcastUI;

/** round-09 is followed by round-10. */
function nextId(id) {
  const next = id.replace(/\d+$/, (digits) => String(BigInt(digits) + 1n).padStart(digits.length, "0"));
  return next === id ? "" : next;
}

export function startEntry() {
  const form = byId("entry");
  const { match_id: matchId, season } = form.elements;
  const grid = new Grid(byId("entry-grid"), byId("entry-problems"), (cells) => {
    matchId.value = cells.match_id || matchId.value;
    season.value = cells.season || season.value;
  });
  let board;

  desk.on("chosen", () => {
    if (board !== desk.source.board) grid.fill();
    board = desk.source.board;
    season.value = desk.season ?? "";
    season.placeholder = desk.source.current[desk.source.windows[0]];
    byId("entry-heading").textContent = `Enter a match · ${desk.source.title}`;
  });

  form.onsubmit = action(async () => {
    const id = matchId.value.trim();
    const match = await readRows(grid.read({ match_id: id, season: season.value.trim() }));
    // The show goes on without the ledger; only this warning is lost.
    const found = await compare([match]).catch((error) => (error.code === "unavailable" ? null : Promise.reject(error)));
    if (found?.differences.length) {
      const rows = found.differences.map(({ player_id, message }) => `${player_id}: ${message}`);
      const problem = `Match ${id} was reported before. Use another id, or correct it under Matches.`;
      throw new Error([problem, ...rows].join("\n"));
    }
    await report([match]);
    grid.fill();
    matchId.value = nextId(id);
    desk.announce("changed");
    if (found && !found.unseen.size) return `Match ${id} was reported before with these results. Nothing changed.`;
    return `Reported match ${id}: ${counted(match.results, "result")}.`;
  }, byId("entry-problems"));
}
