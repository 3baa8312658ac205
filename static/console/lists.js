/** The console's plain tables, and keeping those that are in sight up to date. */
import { action } from "./actions.js";
import { withQuery } from "./api.js";
import { desk } from "./desk.js";

const { h } = RankcastUI;
const REFRESH_MS = 3000;

export function tag(status) {
  return h("span.tag", { "data-status": status }, status.replace("_", " "));
}

/** A button in a row. `about` completes its name for a screen reader, which would otherwise hear a column of "Undo". */
export function button(text, about, work, kind = "plain") {
  const attributes = { type: "button", "aria-label": `${text} ${about}`, onclick: action(work) };
  return h(`button.small.${kind}`, attributes, text);
}

/** Draws `items`. `columns` maps each heading to a function that gives an item's cell. */
export function table(items, columns, whenEmpty) {
  if (!items.length) return h("p.muted", null, whenEmpty);
  const headings = Object.keys(columns).map((name) => h("th", { scope: "col" }, name));
  const body = h("tbody");
  for (const item of items) {
    const cells = Object.values(columns).map((cellOf) => h("td", null, h("bdi", null, cellOf(item))));
    body.append(h("tr", null, cells));
  }
  return h("div.scroller", { tabindex: 0 }, h("table", null, h("thead", null, h("tr", null, headings)), body));
}

/** The buttons under a list. Each handler is null where there is no such page. */
export function pager(onPrevious, onNext) {
  if (!onPrevious && !onNext) return "";
  const turn = (text, onclick) => h("button.small", { type: "button", disabled: !onclick, onclick }, text);
  return h("div.line.pager", null, turn("Previous page", onPrevious), turn("Next page", onNext));
}

/**
 * Keeps `element` filled with `draw(items)` while it is in sight, or `always`, a page at a time. `source()` gives the
 * list's `{address, query}`. An unchanged page is not drawn again, so the focus stays. Returns a function that refreshes.
 */
export function keepListed(element, source, draw, { pageSize = 50, always = false } = {}) {
  let list;
  let offset = 0;
  let shown;
  let latestRequest = 0;

  function turnTo(newOffset) {
    offset = newOffset;
    refresh();
  }

  function drawPage(items) {
    const onPrevious = offset ? () => turnTo(offset - pageSize) : null;
    const onNext = items.length > pageSize ? () => turnTo(offset + pageSize) : null;
    element.replaceChildren(draw(items.slice(0, pageSize), onNext || onPrevious), pager(onPrevious, onNext));
  }

  async function refresh() {
    if (!always && !element.offsetParent) return;
    const { address, query = {} } = source();
    if (list !== withQuery(address, query)) offset = 0;
    list = withQuery(address, query);
    const request = ++latestRequest;
    const page = withQuery(address, { ...query, limit: pageSize + 1, offset });
    const answer = await desk.client.get(page).catch((error) => error);
    const signature = page + (answer instanceof Error ? answer.message : JSON.stringify(answer));
    if (request !== latestRequest || signature === shown) return;
    shown = signature;
    if (answer instanceof Error) element.replaceChildren(h("p.problem", null, answer.message));
    else drawPage(answer);
  }

  desk.on(["chosen", "changed", "tab"], refresh);
  setInterval(refresh, REFRESH_MS);
  return refresh;
}
