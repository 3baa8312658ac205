/** The boards that the page knows of, and the choice among them: links while they are few, else a list that grows. */
import { fillSelect } from "../shared/choices.js";
import { NO_SPLIT, go, linkTo } from "./address.js";

const { byId, h } = RankcastUI;
const FIRST_PAGE = "/v1/boards?limit=20";
const MOST_LINKS = 6;
const MORE = "more boards"; // No board's name has a space.
const START = { ...NO_SPLIT, page: null, player: null, view: null };

export class Boards {
  /** The entries that have been read, the default board first. */
  known = [];
  #next;

  constructor(client) {
    this.client = client;
    byId("board-list").onchange = ({ target }) => {
      if (target.value === MORE) this.#readMore();
      else go(linkTo({ ...START, leaderboard: target.value }));
    };
  }

  async readFirstPage() {
    const page = await this.#read(FIRST_PAGE);
    this.known = page.data;
    this.#next = page.next;
  }

  /** Takes a board's entry in place of an earlier one. Returns whether that was news. */
  learn(entry) {
    const index = this.known.findIndex(({ board }) => board === entry.board);
    const isNews = JSON.stringify(this.known[index]) !== JSON.stringify(entry);
    this.known[index < 0 ? this.known.length : index] = entry;
    return isNews;
  }

  show(chosen) {
    this.chosen = chosen;
    const areMany = Boolean(this.#next) || this.known.length > MOST_LINKS;
    byId("home").href = linkTo({ ...START, leaderboard: null });
    this.#showLinks(areMany || (chosen && this.known.length < 2) ? [] : this.known);
    const choices = this.known.map(({ board, title }) => [board, title]);
    if (!chosen) choices.unshift(["", "Choose a board"]);
    if (this.#next) choices.push([MORE, "More boards…"]);
    fillSelect(byId("board-list"), areMany ? choices : [], chosen?.board ?? "");
    byId("board-list").hidden = !areMany;
  }

  /** The links stay where they are, so that the keyboard's focus does too. */
  #showLinks(boards) {
    const list = byId("boards");
    if (list.children.length !== boards.length) list.replaceChildren(...boards.map(() => h("a", { dir: "auto" })));
    boards.forEach(({ board, title }, index) => {
      const link = list.children[index];
      link.textContent = title;
      link.href = linkTo({ ...START, leaderboard: board });
      link.setAttribute("aria-current", board === this.chosen?.board && "page");
    });
  }

  async #readMore() {
    // If the page cannot be read, "More boards" stays in the list, to be tried again.
    const page = await this.#read(this.#next).catch(() => ({ data: [], next: this.#next }));
    for (const entry of page.data) if (!this.known.some(({ board }) => board === entry.board)) this.known.push(entry);
    this.#next = page.next;
    this.show(this.chosen);
  }

  /** A token that has expired hides the boards that it opened, but not the public ones. */
  async #read(path) {
    try {
      return await this.client.exchange("GET", path);
    } catch (error) {
      if (error.status !== 401) throw error;
      const anyone = Rankcast.connect();
      return anyone.exchange("GET", path).finally(() => anyone.close());
    }
  }
}
