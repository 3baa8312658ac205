/** An overlay's URL as the operator has typed it, in parts that can be changed one at a time. */
const { SPLITS, readSettings } = RankcastUI;

export class Address {
  constructor(url) {
    const [page, ...rest] = url.trim().split("#")[0].split("?");
    /** Where the mixer reaches the server: all that comes before /overlay. */
    this.host = page.replace(/\/(static\/)?overlay(\.html)?\/?$/, "") || location.origin;
    this.query = new URLSearchParams(rest.join("?"));
  }

  toString() {
    const query = String(this.query).replaceAll("%3A", ":").replaceAll("%2C", ",");
    return `${this.host.replace(/\/$/, "")}/overlay?${query}`;
  }

  set(name, value) {
    if (value) this.query.set(name, value);
    else this.query.delete(name);
  }

  /** A player alone means their own layout, so the parameter is there only where it says something. */
  get layout() {
    return readSettings(this.query).settings.layout;
  }

  set layout(layout) {
    this.query.delete("layout");
    if (this.layout !== layout) this.query.set("layout", layout);
  }

  /** As [field, value], or as [] for the whole table. */
  get split() {
    const field = Object.keys(SPLITS).find((name) => this.query.get(name));
    return field ? [field, this.query.get(field)] : [];
  }

  set split([field, value]) {
    for (const name of Object.keys(SPLITS)) this.set(name, name === field && value);
  }

  /** What keeps this URL off air, as far as that can be told without loading it. It must never carry `key`. */
  problems(key) {
    const { problems } = readSettings(this.query);
    const hasKey = [this.host, ...[...this.query].flat()].some((part) => part.includes(key));
    if (hasKey) problems.push("This URL has your key in it. An overlay takes a viewer token, never a key.");
    if (!/^https?:\/\/[^\s/]+\S*$/.test(this.host)) {
      problems.push("The server's address must start with http:// or https://.");
    }
    return problems;
  }
}
