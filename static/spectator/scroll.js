/** Brings back the scroll position after a reload or the back button. The browser tries before the table is there. */
const SETTLE_MS = 100;

let wanted = history.state?.scrollY;
let timer;

history.scrollRestoration = "manual";
addEventListener("beforeunload", rememberScroll);
addEventListener("scroll", () => {
  clearTimeout(timer);
  timer = setTimeout(rememberScroll, SETTLE_MS);
});
addEventListener("popstate", () => {
  clearTimeout(timer);
  wanted = history.state?.scrollY;
});

export function rememberScroll() {
  if (wanted === undefined) history.replaceState({ scrollY }, "");
}

/** Call this once the page has its full height. */
export function restoreScroll() {
  if (wanted !== undefined) scrollTo(0, wanted);
  wanted = undefined;
}
