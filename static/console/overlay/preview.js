/** The preview, which is the real overlay in a frame. The overlay tells this page whether it shows, or why not. */
const { byId } = RankcastUI;
const FRAME_WIDTH = 1920;
const VERDICT_MS = 15_000;

export class Preview {
  #frame = byId("preview");
  #loaded;
  /** What is wrong, or null while the overlay has not said. */
  #problems = null;
  #waiting = [];

  constructor() {
    addEventListener("message", ({ source, origin, data }) => {
      const isOurs = source === this.#frame.contentWindow && origin === location.origin;
      // Until the next page has loaded, the last one may still be speaking.
      if (isOurs && source.location.href === this.#loaded) this.#hear(data.problems, data.notes);
    });
    const fit = ([{ contentRect }]) => (this.#frame.style.scale = contentRect.width / FRAME_WIDTH);
    new ResizeObserver(fit).observe(byId("stage"));
  }

  /** Shows the overlay for a query. It comes from this server, under whatever name the mixer will reach it. */
  show(query) {
    if (!this.#load(new URL(`/overlay?${query}`, location.origin).href)) return;
    this.#problems = null;
    byId("preview-problems").textContent = "";
  }

  /** Shows nothing, because of these problems. */
  showNothing(problems) {
    this.#load("about:blank");
    this.#hear(problems, []);
  }

  /** Resolves to what is wrong with the overlay, once that is known. The list is empty if it shows. */
  async problems() {
    if (this.#problems) return this.#problems;
    return new Promise((resolve) => {
      this.#waiting.push(resolve);
      setTimeout(resolve, VERDICT_MS, ["The preview has not loaded."]);
    });
  }

  #load(url) {
    if (url === this.#loaded) return false;
    this.#loaded = url;
    this.#frame.contentWindow.location.replace(url); // Setting src would fill the back button's history.
    return true;
  }

  #hear(problems, notes) {
    this.#problems = problems;
    RankcastUI.setText(byId("preview-problems"), [...problems, ...notes].join("\n"));
    for (const resolve of this.#waiting.splice(0)) resolve(problems);
  }
}
