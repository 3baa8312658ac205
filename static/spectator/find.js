/** Finds a player: anyone by their exact id, and by part of a name among the leading rows. */
import { go, linkTo } from "./address.js";

const { byId, h } = RankcastUI;
const ROWS_PER_READ = 1000;
const READS = 5;
const SHOWN = 8;
const TYPING_MS = 200;
const FRESH_MS = 20000;

/** Without case or accents: "perez" finds Pérez. */
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export class Find {
  #reads = new Map();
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
    const { rows, note } = text
      ? await this.#look(text).catch((error) => ({ rows: [], note: error.message }))
      : { rows: [], note: "" };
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

  async #look(text) {
    const { leaderboard, split } = this.place;
    const exact = this.client.get(Rankcast.paths.player(leaderboard, text, { around: 0, ...split })).catch(() => null);
    const matches = (row) => plain(`${row.name}\n${row.player_id}`).includes(plain(text));
    const named = [];
    let more = true;
    for (let read = 0; read < READS && more; read++) {
      const rows = await this.#read(
        Rankcast.paths.top(leaderboard, { limit: ROWS_PER_READ, offset: read * ROWS_PER_READ, ...split }),
      );
      named.push(...rows.filter(matches));
      more = rows.length === ROWS_PER_READ;
    }
    const all = [await exact, ...named, ...this.rowsOnScreen().filter(matches)].filter((row) => row?.player_id);
    const found = [...all.filter((row) => plain(row.name) === plain(text)), ...all];
    const rows = [...new Map(found.map((row) => [row.player_id, row])).values()].slice(0, SHOWN);
    const reach = `Names are searched in the top ${(READS * ROWS_PER_READ).toLocaleString()}. An exact id finds anyone.`;
    return {
      rows,
      note: [!rows.length && "No one found.", more && rows.length < SHOWN && reach].filter(Boolean).join(" "),
    };
  }

  /** Typing a name reads each stretch of the table once, not once a letter. */
  #read(path) {
    if (!this.#reads.has(path)) {
      const forget = () => this.#reads.delete(path);
      this.#reads.set(path, this.client.get(path));
      this.#reads.get(path).then(() => setTimeout(forget, FRESH_MS), forget);
    }
    return this.#reads.get(path);
  }
}
