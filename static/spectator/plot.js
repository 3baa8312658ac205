/** Draws ranks over time as lines, with the best rank at the top. The drawing stretches to its box; the text does not. */
const { h } = RankcastUI;
const SVG = "http://www.w3.org/2000/svg";
const MOST_HEADINGS = 6;
const EDGE = 0.04; // Of the height. A line to a rank beyond the plot runs this far past its edge, and is cut there.

/**
 * `lines` are `{id, ranks, endsAt}`: a rank or null for each of the `headings`, and optionally the height at which the
 * line leaves on the right, toward its name. `top` and `bottom` are the ranks at the edges. `ticks` are those to label.
 */
export function plot({ lines, headings, top, bottom, ticks, description }) {
  const across = (index) => (100 * (index + 0.5)) / headings.length;
  const down = (rank) => 100 * Math.min(1 + EDGE, Math.max(-EDGE, (rank - top) / (bottom - top)));
  const drawing = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img" });
  drawing.setAttribute("aria-label", description);
  drawing.append(svg("path", { class: "grid", d: headings.map((_, index) => `M${across(index)} 0V100`).join("") }));

  for (const { id, ranks, endsAt } of lines) {
    const points = [];
    ranks.forEach((rank, index) => rank && points.push(`${across(index)} ${down(rank)}`));
    if (!points.length) continue;
    const way = endsAt ? [...points, `100 ${down(endsAt)}`] : points;
    const line = svg("g", { "data-player": id, "data-ranks": ranks.join() });
    line.style.setProperty("--hue", RankcastUI.hueOf(id));
    line.append(svg("path", { class: "way", d: `M${way.join("L")}` }));
    line.append(svg("path", { class: "dots", d: points.map((point) => `M${point}h0`).join("") }));
    drawing.append(line);
  }

  const rankLabels = ticks.map((rank) => placed(rank.toLocaleString(), "top", down(rank)));
  const step = Math.ceil(headings.length / MOST_HEADINGS);
  const isLabelled = (index) => (headings.length - 1 - index) % step === 0; // Counted from the last, which always is.
  const timeLabels = headings.map((text, index) => isLabelled(index) && placed(text, "left", across(index)));
  for (const label of timeLabels.filter(Boolean)) label.style.maxWidth = `${(100 * step) / headings.length}%`;
  return [
    h("div.plot-ranks", { "aria-hidden": "true" }, h("span.widest", null, ticks.at(-1).toLocaleString()), rankLabels),
    drawing,
    h("div.plot-times", { "aria-hidden": "true" }, timeLabels),
  ];
}

function svg(tag, attributes) {
  const element = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function placed(text, side, percent) {
  const label = h("span.tick", null, text);
  label.style[side] = `${percent}%`;
  return label;
}
