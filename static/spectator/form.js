/** The small chart on the followed player's card: their rank over time. */
import { plot } from "./plot.js";

const { byId, setText } = RankcastUI;
const MARGIN = 0.15; // Of the range of ranks, above the best and below the worst.

/** Shows one rank, or null, for each heading. A single rank makes no line, so the chart then stays hidden. */
export function showForm(title, headings, ranks) {
  const known = ranks.filter(Boolean);
  byId("form").hidden = known.length < 2;
  if (known.length < 2) return;
  const [best, worst] = [Math.min(...known), Math.max(...known)];
  const margin = (worst - best) * MARGIN || 1;
  const description = headings.map((heading, index) => `${heading}: ${ranks[index] ?? "none"}`).join(", ");
  const ticks = [...new Set([best, worst])];
  const lines = [{ id: "followed", ranks }];
  setText(byId("form-title"), title);
  byId("form-plot").replaceChildren(
    ...plot({ lines, headings, top: best - margin, bottom: worst + margin, ticks, description }),
  );
}

export function hideForm() {
  byId("form").hidden = true;
}
