/** The fields for the two keys of a board that are more than a value or a list: `points` and `zones`. */
import { amount, choice, list, text, wide } from "../fields.js";

const { h } = RankcastUI;

const ZONE_RULES = {
  top: "The top",
  top_percent: "The top percent",
  bottom: "The bottom",
  min_score: "A score of at least",
  max_score: "A score of at most",
};

/** A whole number goes as one. Any other stays text, which the server reads digit for digit, or refuses by name. */
function asAmount(typed) {
  return /^-?\d{1,15}$/.test(typed) ? Number(typed) : typed;
}

/**
 * A field for a list of any length. `makeLine()` gives the fields of one line, and the value is a list of each line's
 * values. Lines that are left empty are skipped.
 */
function lines(legend, addLabel, makeLine) {
  const body = h("div.stack");
  let all = [];
  function add(values = []) {
    const fields = makeLine(all.length + 1);
    fields.forEach((field, index) => field.show(values[index]));
    all.push(fields);
    const elements = fields.map((field) => field.element);
    body.append(h("div.fields", null, elements));
    return elements[0];
  }
  const more = h("button.small", { type: "button", onclick: () => add().focus() }, addLabel);
  return {
    element: h("fieldset.lines-field", null, h("legend", null, legend), body, more),
    read() {
      const typed = all.map((fields) => fields.map((field) => field.read()));
      return typed.filter((values) => values[0] || values.at(-1));
    },
    show(rows) {
      all = [];
      body.replaceChildren();
      rows.forEach((values) => add(values));
    },
  };
}

export function pointsTable() {
  const places = wide(list("Points by place", { placeholder: "12, 9, 7, 5" }));
  const rates = lines("Points for stats", "Add a stat that earns points", (number) => [
    text(`Stat ${number}`, { placeholder: "kills" }),
    amount(`Points for each, stat ${number}`, { placeholder: "1" }),
  ]);
  return {
    element: h("div.contents", null, places.element, rates.element),
    read() {
      const table = places.read() ? { placement: places.read().map(asAmount) } : {};
      for (const [stat = "", rate = "1"] of rates.read()) table[stat] = asAmount(rate);
      return Object.keys(table).length ? table : undefined;
    },
    show({ placement, ...stats } = {}) {
      places.show(placement);
      rates.show(Object.entries(stats));
    },
  };
}

export function zones() {
  const field = lines("Zones: a row is in the first that fits", "Add a zone", (number) => [
    text(`Zone ${number}`, { placeholder: "Finals" }),
    choice(`Rule, zone ${number}`, ZONE_RULES),
    amount(`Number, zone ${number}`),
  ]);
  function toLine({ name, ...condition }) {
    const [rule, limit] = Object.entries(condition).find(([, value]) => value !== null);
    return [name, rule, limit];
  }
  return {
    element: field.element,
    read() {
      const typed = field.read().map(([name, rule, limit]) => ({ name, [rule]: asAmount(limit) }));
      return typed.length ? typed : undefined;
    },
    show: (given = []) => field.show(given.map(toLine)),
  };
}
