/** What the console works out about a board's periods from its entry. */
const { periodName } = RankcastUI;

const SHAPES = {
  monthly: /^\d{4}-\d\d$/,
  weekly: /^\d{4}-W\d\d$/,
  daily: /^\d{4}-\d\d-\d\d$/,
  "all-time": /^all-time$/,
  scheduled: /^s\d+$/,
};

export function windowOf(board, period) {
  return board.windows.find((window) => SHAPES[window]?.test(period)) ?? "named";
}

/** The periods that something counts in if it happens now, with `season` in place of the first window's. */
export function periodsNow(board, season) {
  const periods = board.windows.map((window) => board.current[window]);
  if (season) periods[0] = season;
  return periods;
}

/** Of a match's periods, the one that tells seasons apart: its named period, or else that of the first window. */
export function seasonAmong(board, periods) {
  return periods.find((period) => windowOf(board, period) === "named") ?? periods[0];
}

export function periodNames(periods) {
  return periods.map((period) => periodName(period)).join(", ");
}

/** Guesses the id that follows one with a number at its end: round-10 after round-09. Otherwise it is "". */
export function nextId(id) {
  const next = id.replace(/\d+$/, (digits) => String(BigInt(digits) + 1n).padStart(digits.length, "0"));
  return next === id ? "" : next;
}
