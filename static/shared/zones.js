/** Zones, such as "Finals" or "Out": their colours, and the cut lines between them. */
(function (ui) {
  "use strict";

  const { h } = ui;
  const COLOURS = ["#2fd693", "#4db5ff", "#ffb13d", "#c58bff"];
  const BOTTOM_COLOURS = ["#ff6b7f", "#ff9447"];
  const METALS = new Map(Object.entries({ gold: "#ffc531", silver: "#b9c2da", bronze: "#e99a5b" }));
  const LEAGUE_ZONES = [{ name: "promotion" }, { name: "relegation", bottom: 1 }];

  /** A zone's `colour`, and whether it is counted from the bottom of the table. */
  function styleOf(board, name) {
    const zones = (board.zones || []).concat(LEAGUE_ZONES);
    const isBottom = zones.some((zone) => zone.name === name && zone.bottom);
    const alike = zones.filter((zone) => Boolean(zone.bottom) === isBottom).map((zone) => zone.name);
    const colours = isBottom ? BOTTOM_COLOURS : COLOURS;
    const colour = METALS.get(name.toLowerCase()) || colours[Math.max(0, alike.indexOf(name)) % colours.length];
    return { colour, isBottom };
  }

  /** Marks an element as belonging to a zone, or to none. A brand may set `--rc-zone` for a `data-zone`. */
  ui.markZone = function (element, board, name) {
    if (!name) return element.removeAttribute("data-zone");
    element.dataset.zone = name;
    element.style.setProperty("--zone", styleOf(board, name).colour);
  };

  ui.zoneTag = function (board, name) {
    const tag = h(styleOf(board, name).isBottom ? "span.zone.below" : "span.zone.above", { dir: "auto" }, name);
    ui.markZone(tag, board, name);
    return tag;
  };

  /** The line between two rows, if their zones differ. It names the zone that ends there, and a bottom one that begins. */
  ui.cutLine = function (board, above, below) {
    if ((above || "") === (below || "")) return null;
    const names = [];
    if (above && !styleOf(board, above).isBottom) names.push(above);
    if (below && styleOf(board, below).isBottom) names.push(below);
    const tags = names.map((name) => ui.zoneTag(board, name));
    const line = h("div.cut", { "aria-hidden": "true" }, tags);
    ui.markZone(line, board, names[0] || above || below);
    return line;
  };
})((self.RankcastUI = self.RankcastUI || {}));
