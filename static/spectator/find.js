/** Finds a player: anyone by the start of their name or their exact id, and those on screen by any part of either. */
import { go, linkTo } from "./address.js";

const { byId, h } = RankcastUI;
const SHOWN = 8;
const TYPING_MS = 200;

/** Without case or accents: "perez" finds Pérez. */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export class Find {
  #search = 0;

  constructor(client, rowsOnScreen) {
    Object.assign(this, { client, rowsOnScreen });
    const [form, input] = [byId("find"), byId("query")];
    input.oninput = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.#run(), TYPING_MS);
    };
    form.onsubmit = async (event) => {
      event.preventDefault();
      const [first] = await this.#run();
      if (first) go(linkTo({ player: first.player_id }));
    };
    form.onkeydown = (event) => {
      const stops = [input, ...form.querySelectorAll("a")];
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (event.key === "Escape") this.close();
      if (!step) return;
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    };
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target.matches("input, select")) return;
      event.preventDefault();
      input.focus();
    });
  }

  close() {
    clearTimeout(this.timer);
    this.#search += 1;
    if (byId("find").contains(document.activeElement)) byId("query").focus();
    byId("query").value = "";
    byId("found").hidden = true;
  }

  async #run() {
    clearTimeout(this.timer);
    const search = ++this.#search;
    const text = byId("query").value.trim();
    const { rows, note } = text ? await this.#look(text) : { rows: [], note: "" };
    if (search !== this.#search) return [];
    const item = ({ player_id, name, rank }) =>
      h(
        "li",
        null,
        h(
          "a",
          { href: linkTo({ player: player_id }) },
          h("span.name", { dir: "auto" }, name),
          h("span.muted", null, `#${rank}`),
        ),
      );
    byId("matches").replaceChildren(...rows.map(item));
    byId("searched").textContent = note;
    byId("found").hidden = !text;
    return rows;
  }

  /** The server's search needs the ledger. While that is away, an id and the rows on screen are still found. */
  async #look(text) {
    const { leaderboard, split } = this.place;
    const [search, withId] = await Promise.allSettled([
      this.client.get(Rankcast.paths.search(leaderboard, text, split)),
      this.client.get(Rankcast.paths.player(leaderboard, text, { around: 0, ...split })),
    ]);
    const onScreen = this.rowsOnScreen().filter((row) => plain(`${row.name}\n${row.player_id}`).includes(plain(text)));
    const all = [withId.value, ...(search.value ?? []), ...onScreen].filter((row) => row?.player_id);
    const found = [...all.filter((row) => plain(row.name) === plain(text)), ...all];
    const rows = [...new Map(found.map((row) => [row.player_id, row])).values()].slice(0, SHOWN);
    if (search.reason) return { rows, note: `Names beyond this page cannot be searched: ${search.reason.message}` };
    return { rows, note: rows.length ? "" : "No name starts so, and no one has that id." };
  }
}
