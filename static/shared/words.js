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

  const DAY_S = 86400;
  const UNNAMED_SEASON = "main";

  ui.SPLITS = { country: "Country", group: "Group", team_id: "Team" };

  /** `goal_difference` and `spring-split` as a heading would have them. */
  ui.heading = (name) => name.replace(/[_-]+/g, " ").replace(/^./, (first) => first.toUpperCase());

  /** A stat as reports name it: `-deaths` is `deaths`, and `kills:max` is `kills`. */
  ui.statName = (rule) => rule.replace(/^-|:(max|min|latest)$/g, "");

  /** The tie-breakers that a row has values for, which leaves out a tournament's `@` rules. */
  ui.tieBreakers = (board) => (board.tie_breakers || []).filter((rule) => !rule.startsWith("@")).map(ui.statName);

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

  /** A leaderboard's period for an audience. It is empty for the season that a board has until one is named. */
  ui.periodCaption = function (leaderboard, locale) {
    const period = ui.partsOf(leaderboard)[1];
    return period === UNNAMED_SEASON ? "" : ui.periodName(period, locale);
  };

  ui.splitName = (field, value) => (field === "group" ? `Group ${value}` : value);

  /** A league row's tier and cohort, as "Bronze, cohort 3". */
  ui.cohortName = (row) => `${ui.heading(row.tier)}, cohort ${row.cohort}`;

  /** The time to a leaderboard's next turn, by its summary: "Ends in 3 days", or "Starts in 4:59". Empty without one. */
  ui.countdown = function ({ status, starts_at, ends_at, next_starts_at }) {
    const turns = [
      ["Starts", starts_at],
      ["Ends", status === "final" ? null : ends_at],
      ["Next starts", next_starts_at],
    ];
    for (const [verb, time] of turns) {
      const seconds = Math.ceil((Date.parse(time) - Date.now()) / 1000);
      if (seconds >= 2 * DAY_S) return `${verb} in ${Math.floor(seconds / DAY_S)} days`;
      if (seconds > 0)
        return `${verb} in ${seconds < 60 ? `0:${String(seconds).padStart(2, "0")}` : ui.clock(seconds)}`;
    }
    return "";
  };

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
