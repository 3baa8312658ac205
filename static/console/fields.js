/**
 * The controls of the forms that have many: the overlay's design and a board's rules. A field is
 * `{element, read(), show(value)}`, and reads as undefined while it is empty or at its default.
 */
const { h } = RankcastUI;

export function text(label, attributes) {
  const input = h("input", { autocomplete: "off", spellcheck: "false", ...attributes });
  return {
    element: h("label", null, label, input),
    read: () => input.value.trim() || undefined,
    show(value = "") {
      if (input.value.trim() !== String(value)) input.value = value;
    },
  };
}

/** A field that turns another's value into a different one, and back. */
export function converted(field, fromField, toField) {
  return {
    element: field.element,
    read: () => (field.read() === undefined ? undefined : fromField(field.read())),
    show: (value) => field.show(value === undefined ? undefined : toField(value)),
  };
}

export function whole(label, attributes) {
  return converted(text(label, { type: "number", step: 1, ...attributes }), Number, String);
}

/** Points, kept as text so that no digit is rounded. */
export function amount(label, attributes) {
  const pattern = { inputmode: "decimal", pattern: "\\s*-?\\d+(\\.\\d+)?\\s*", title: "A number, such as 1500 or 2.5" };
  return text(label, { ...pattern, ...attributes });
}

/** A list that is typed with commas, or with what else `separator` matches. */
export function list(label, attributes, separator = /[\s,]+/) {
  const split = (typed) => typed.split(separator).filter(Boolean);
  return converted(text(label, attributes), split, (items) => items.join(", "));
}

/** `choices` maps each value to its words. The value "" is the default. */
export function choice(label, choices) {
  const options = Object.entries(choices).map(([value, words]) => h("option", { value }, words));
  const select = h("select", { "aria-label": label }, options);
  return {
    element: h("label", null, label, select),
    read: () => select.value || undefined,
    show(value = "") {
      select.value = value;
      if (select.selectedIndex < 0) select.selectedIndex = 0;
    },
  };
}

/** Any of `choices`, as a list. Those that were shown keep their order. */
export function several(label, choices) {
  const boxes = Object.keys(choices).map((value) => h("input", { type: "checkbox", value }));
  const labels = boxes.map((box) => h("label.check", null, box, choices[box.value]));
  let shown = [];
  return {
    element: h("fieldset.several", null, h("legend", null, label), labels),
    read() {
      const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
      const ordered = new Set([...shown.filter((value) => ticked.includes(value)), ...ticked]);
      return ticked.length ? [...ordered] : undefined;
    },
    show(values = []) {
      shown = values;
      for (const box of boxes) box.checked = values.includes(box.value);
    },
  };
}

/** A CSS colour or hex digits, typed or picked. */
export function colour(label, placeholder) {
  const typed = text(label, { placeholder });
  const picker = h("input", { type: "color", "aria-label": `Pick the ${label.toLowerCase()}` });
  picker.oninput = () => typed.show(picker.value.slice(1));
  return {
    element: h("div.colour", null, typed.element, picker),
    read: typed.read,
    show(value) {
      typed.show(value);
      const [, digits = "808080"] = /^#?([\da-f]{6})$/i.exec(value) ?? [];
      picker.value = `#${digits}`;
    },
  };
}

/** Several fields as one, whose value is an object of theirs. */
export function together(fields) {
  const elements = Object.values(fields).map((field) => field.element);
  return {
    element: h("div.contents", null, elements),
    read() {
      const values = Object.entries(fields).map(([name, field]) => [name, field.read()]);
      const given = values.filter(([, value]) => value !== undefined);
      return given.length ? Object.fromEntries(given) : undefined;
    },
    show(values = {}) {
      for (const [name, field] of Object.entries(fields)) field.show(values[name] ?? undefined);
    },
  };
}

/** Makes a field as wide as two. */
export function wide(field) {
  field.element.classList.add("wide");
  return field;
}

/** Draws groups of fields. `groups` maps each heading to its fields by name. */
export function drawGroups(groups) {
  return Object.entries(groups).map(([heading, fields]) => {
    const elements = Object.values(fields).map((field) => field.element);
    return h("fieldset.group", null, h("legend", null, heading), h("div.grid", null, elements));
  });
}
