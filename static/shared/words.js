/** How the pages put periods, splits, tie-breakers and states into words. */
(function (ui) {
  "use strict";

  const STATES = {
    connecting: "Connecting",
    reconnecting: "Reconnecting",
    live: "Live",
    updating: "Updating",
    frozen: "Frozen",
    final: "Final",
    paused: "Paused",
    unavailable: "Unavailable",
  };

  ui.SPLITS = { country: "Country", group: "Group", team_id: "Team" };

  /** `goal_difference` and `spring-split` as a heading would have them. */
  ui.heading = (name) => name.replace(/[_-]+/g, " ").replace(/^./, (first) => first.toUpperCase());

  /** A board's tie-breakers as reports name them: `-deaths` is `deaths`, and `kills:max` is `kills`. */
  ui.tieBreakers = (board) => (board.tie_breakers || []).map((name) => name.replace(/^-|:(max|min|latest)$/g, ""));

  /** `board:period` as [board, period]. */
  ui.partsOf = function (leaderboard) {
    const [board, ...period] = leaderboard.split(":");
    return [board, period.join(":")];
  };

  ui.periodName = function (period, locale) {
    const week = /^(\d{4})-W(\d\d)$/.exec(period);
    if (week) return `Week ${Number(week[2])}, ${week[1]}`;
    const date = /^\d{4}-\d\d(-\d\d)?$/.exec(period);
    if (!date || isNaN(new Date(period))) return /^\d/.test(period) ? period : ui.heading(period);
    const day = date[1] ? "numeric" : undefined;
    return new Date(period).toLocaleDateString(locale, { timeZone: "UTC", year: "numeric", month: "long", day });
  };

  ui.splitName = (field, value) => (field === "group" ? `Group ${value}` : value);

  ui.counted = (number, noun, plural = `${noun}s`) => `${number.toLocaleString()} ${number === 1 ? noun : plural}`;

  /** A player view's place in the field, as ["12 of 3,400", "Top 0.35%"]. */
  ui.placing = (view, locale) => [
    `${view.exact ? "" : "≈"}${view.rank.toLocaleString(locale)} of ${view.players.toLocaleString(locale)}`,
    `Top ${Number(view.top_percent).toLocaleString(locale, { maximumSignificantDigits: 2 })}%`,
  ];

  /** Shows a state on a `.badge`. */
  ui.showState = function (badge, state) {
    badge.dataset.state = state;
    ui.setText(badge, STATES[state] || state);
  };
})((self.RankcastUI = self.RankcastUI || {}));
