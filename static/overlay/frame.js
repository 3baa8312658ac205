/**
 * Fits the panel to the frame. It first grows as wide as its table needs; if the frame is too small for that, the
 * text shrinks; and if the text would be too small to read, the table drops columns instead.
 *
 * Everything is measured in rem, and sized through the font rather than a transform, so text stays sharp.
 */
(function (ui) {
  "use strict";

  const { byId } = ui;
  const TEXT_PER_FRAME_HEIGHT = { tower: 26 / 1080, cohort: 26 / 1080, table: 34 / 1080, player: 28 / 1080 };
  const SMALLEST_WANTED_PX = 17;
  const SMALLEST_WITH_COLUMNS_PX = 14;
  const WIDEST_FOR_TITLE_REM = 32;
  const SLACK = 1.02; // Widths are rounded to pixels, so they do not scale exactly.

  const root = document.documentElement;

  ui.fitFrame = function (table, { layout, scale }) {
    const panel = byId("panel");
    if (panel.hidden) return;
    const rem = parseFloat(getComputedStyle(root).fontSize);
    const sizeThatFits = (length, frame) => (rem * frame) / (length + margins(panel));
    const { full, least } = widthsNeeded(table);
    const withEverything = sizeThatFits(full * SLACK, innerWidth);
    const withNames = sizeThatFits(least * SLACK, innerWidth);
    const size = Math.min(
      Math.max(SMALLEST_WANTED_PX, innerHeight * TEXT_PER_FRAME_HEIGHT[layout]) * scale,
      Math.max(withEverything, Math.min(SMALLEST_WITH_COLUMNS_PX, withNames)),
      sizeThatFits(panel.offsetHeight, innerHeight),
    );
    if (size < rem - 0.1 || size > rem * SLACK) root.style.fontSize = `${size}px`;

    const room = Math.floor(innerWidth - margins(panel));
    panel.style.maxWidth = `${room}px`;
    panel.style.minWidth = `${Math.min(room, Math.ceil(widthsNeeded(table).full) + 1)}px`;
    table.fit();
  };

  function margins(panel) {
    return 2 * parseFloat(getComputedStyle(panel).marginTop);
  }

  /** In pixels at the present size: `full` shows everything, at no less than the set width, and `least` the names. */
  function widthsNeeded(table) {
    const panel = byId("panel");
    const { minWidth, maxWidth } = panel.style;
    Object.assign(panel.style, { minWidth: "", maxWidth: "" });
    const widths = [panel.offsetWidth, titleWidth()];
    Object.assign(panel.style, { minWidth, maxWidth });
    const { full, least } = table.element.hidden ? { full: 0, least: 0 } : table.needs();
    return { full: Math.max(full, ...widths), least };
  }

  /** The panel's width at which neither the title nor the subtitle is cut. */
  function titleWidth() {
    const cut = Math.max(...["title", "subtitle"].map((id) => byId(id).scrollWidth - byId(id).clientWidth));
    const widest = WIDEST_FOR_TITLE_REM * parseFloat(getComputedStyle(root).fontSize);
    return cut ? Math.min(byId("panel").offsetWidth + cut + 1, widest) : 0;
  }
})((self.RankcastUI = self.RankcastUI || {}));
