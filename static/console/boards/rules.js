/** A control for each key of a board's definition. */
import { amount, choice, converted, list, several, text, together, whole, wide } from "../fields.js";
import { pointsTable, zones } from "./scoring.js";

const { h } = RankcastUI;

const WINDOWS = {
  monthly: "Month",
  named: "Named season",
  scheduled: "Scheduled season",
  weekly: "Week",
  daily: "Day",
  "all-time": "All time",
};

const SCORINGS = { "": "The sum", best: "The best result", latest: "The latest result", tournament: "A tournament's" };

/** Only a tournament has these. */
export const TOURNAMENT_KEYS = ["count_best", "discard", "missed_points", "match_point"];

/** A team board follows its source in everything else. */
export const TEAM_BOARD_KEYS = ["teams_of", "title", "ties", "max_total", "approximate_beyond", "zones"];

/** The first window is the board's season, so it has a control of its own. */
function windows() {
  const first = choice("A season is a", WINDOWS);
  const others = several("Also keep a table for each", WINDOWS);
  return {
    element: h("div.contents", null, first.element, others.element),
    read() {
      const chosen = [...new Set([first.read(), ...(others.read() ?? [])])];
      return chosen.join() === "monthly" ? undefined : chosen;
    },
    show([season, ...rest] = ["monthly"]) {
      first.show(season);
      others.show(rest);
    },
  };
}

function privacy() {
  const readers = choice("Readers", { "": "Anyone", private: "Only with a token" });
  return converted(readers, Boolean, (isPrivate) => (isPrivate ? "private" : ""));
}

/** The fields by heading, then by key. */
export const RULES = {
  Board: {
    title: wide(text("Title", { placeholder: "The name" })),
    teams_of: wide(text("Ranks the teams of", { list: "board-names", placeholder: "No board: it ranks players" })),
  },
  Periods: {
    season: text("Current named season", { placeholder: "main" }),
    timezone: text("Time zone", { list: "time-zones", placeholder: "UTC" }),
    close_after: text("Close after", { placeholder: "3d" }),
    windows: windows(),
  },
  Schedule: {
    schedule: together({
      start: wide(text("First season starts", { placeholder: "2027-01-05T10:00:00" })),
      every: text("A new one every", { placeholder: "6w" }),
      lasts: text("Each lasts", { placeholder: "Until the next" }),
    }),
  },
  Ranking: {
    scoring: choice("A score is", SCORINGS),
    order: choice("The winner has", { "": "The highest", lowest: "The lowest" }),
    decimals: whole("Decimals", { min: 0, max: 6, placeholder: "0" }),
    format: choice("Scores are shown as", { "": "Numbers", time: "Times, 1:23.456" }),
    tie_breakers: wide(list("Tie-breakers", { placeholder: "wins, -penalties, top_speed:max" })),
    ties: wide(choice("Ties", { "": "First to get there", shared: "Shared: 1, 2, 2, 4", dense: "Dense: 1, 2, 2, 3" })),
    split_by: several("Also rank within each", { country: "Country", group: "Group", team_id: "Team" }),
  },
  Tournament: {
    count_best: whole("Count the best", { min: 1, placeholder: "All" }),
    discard: whole("Or discard the worst", { min: 0, placeholder: "None" }),
    missed_points: amount("For a missed match", { placeholder: "Nothing" }),
    match_point: amount("Match point at", { placeholder: "Never" }),
  },
  "Points and stats": {
    stats: wide(list("Other stats to show", { placeholder: "damage, top_speed:max" })),
    points: pointsTable(),
  },
  League: {
    league: together({
      size: whole("Players in a cohort", { min: 2, placeholder: "No league" }),
      tiers: list("Tiers, lowest first", { placeholder: "bronze, silver" }, /\s*,\s*/),
      promote: whole("Promote", { min: 0, placeholder: "0" }),
      relegate: whole("Relegate", { min: 0, placeholder: "0" }),
    }),
  },
  Audience: {
    private: privacy(),
    delay: whole("Delay, in seconds", { min: 0, max: 1800, placeholder: "0" }),
    announce_top: wide(whole("Overtakes are events in the top", { min: 1, placeholder: "None" })),
    zones: zones(),
  },
  Limits: {
    min_points: amount("Least for a result", { placeholder: "0" }),
    max_points: amount("Most for a result", { placeholder: "1000000000" }),
    review_above: amount("Review above", { placeholder: "Never" }),
    max_total: amount("Largest total", { placeholder: "Any" }),
    approximate_beyond: whole("Estimate ranks past", { min: 1, placeholder: "Never" }),
  },
};
