/** The page's state lives in its address, so every screen is a link and the back button works. */
import { rememberScroll } from "./scroll.js";

export const PAGE_SIZE = 100;
export const NO_SPLIT = { country: null, group: null, team_id: null };

let onChange;

export function current() {
  const query = new URLSearchParams(location.search);
  const field = Object.keys(NO_SPLIT).find((name) => query.get(name));
  return {
    leaderboard: query.get("leaderboard"),
    player: query.get("player"),
    token: query.get("token"),
    logo: query.get("logo"),
    view: query.get("view"),
    page: Math.max(1, parseInt(query.get("page"), 10) || 1),
    split: field ? { [field]: query.get(field) } : {},
  };
}

/** This address with some parameters changed; null removes one. */
export function linkTo(changes) {
  const query = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) value ? query.set(name, value) : query.delete(name);
  return `${location.pathname}?${query}`.replace(/%3A/g, ":").replace(/\?$/, "");
}

export function go(link) {
  rememberScroll();
  history.pushState(null, "", link);
  onChange();
}

/** Calls `listener` whenever the address changes. Plain clicks on links to this page do not reload it. */
export function listen(listener) {
  onChange = listener;
  addEventListener("popstate", listener);
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    if (link?.pathname !== location.pathname || event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    // The first click of a double click may move the page, and the second then lands on a link that nobody aimed at.
    if (event.detail < 2) go(link.href);
  });
}
