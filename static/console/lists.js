/** The console's plain tables, and keeping those that are in sight up to date. */
import { action } from "./actions.js";
import { desk } from "./desk.js";

const { h, heading } = RankcastUI;
const REFRESH_MS = 3000;

export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });

export const tag = (status) => h("span.tag", { "data-status": status }, status);

/** `about` completes the name for a screen reader, which would otherwise hear a column of "Undo". */
export const button = (text, about, work, kind = "plain") =>
  h(`button.small.${kind}`, { type: "button", "aria-label": `${text} ${about}`, onclick: action(work) }, text);

/** `columns` maps each heading to a function that gives an item's cell. */
export function table(items, columns, whenEmpty) {
  if (!items.length) return h("p.muted", null, whenEmpty);
  const row = (item) =>
    h(
      "tr",
      null,
      Object.values(columns).map((cell) => h("td", null, h("bdi", null, cell(item)))),
    );
  const head = h(
    "tr",
    null,
    Object.keys(columns).map((name) => h("th", { scope: "col" }, name)),
  );
  return h("div.scroller", { tabindex: 0 }, h("table", null, h("thead", null, head), h("tbody", null, items.map(row))));
}

export const changesTable = (changes, whenEmpty) =>
  table(
    changes,
    {
      When: ({ at }) => when(at),
      Change: ({ action: what }) => heading(what),
      Of: ({ board, target }) => [board, target].filter(Boolean).join(" · "),
      Reason: ({ reason }) => reason,
    },
    whenEmpty,
  );

/** Fills `element` with `draw(answer)` while it is in sight. An unchanged answer is not drawn again, so focus stays. */
export function keepListed(element, pathOf, draw, { always = false } = {}) {
  let shown;
  let latest = 0;
  async function refresh() {
    if (!always && !element.offsetParent) return;
    const asked = ++latest;
    const answer = await desk.admin.get(pathOf()).catch((error) => error);
    const signature = pathOf() + (answer instanceof Error ? answer.message : JSON.stringify(answer));
    if (asked !== latest || signature === shown) return;
    shown = signature;
    element.replaceChildren(answer instanceof Error ? h("p.problem", null, answer.message) : draw(answer));
  }
  ["chosen", "changed", "tab"].forEach((name) => desk.on(name, refresh));
  setInterval(refresh, REFRESH_MS);
}
