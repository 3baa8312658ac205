/** Fills the lists from which the spectator page and the console choose a leaderboard. */
const { h, periodName } = RankcastUI;

const CURRENT = { monthly: "This month", weekly: "This week", daily: "Today", "all-time": "All time" };

/** `choices` are [value, text, optional group]. An unchanged list is left alone, since it may be open. */
export function fillSelect(select, choices, value = select.value) {
  const signature = JSON.stringify(choices);
  if (select.dataset.choices !== signature) {
    select.dataset.choices = signature;
    select.replaceChildren();
    for (const [choice, text, group] of choices) {
      if (group && select.lastChild?.label !== group) select.append(h("optgroup", { label: group }));
      (group ? select.lastChild : select).append(h("option", { value: choice }, text));
    }
  }
  select.value = value;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
}

/** Splits a leaderboard's name, in any of its forms, into its board and "" (the season), a window or a period. */
export function resolve(boards, leaderboard) {
  const [name, rest] = RankcastUI.partsOf(leaderboard || "");
  const named = boards.find(({ board }) => board === name);
  // A bare name that is not plainly a period of the default board may be a private board's, or a typo.
  const isPeriodOf = ({ windows, periods }) =>
    !name || /^\d{4}-/.test(name) || windows.includes(name) || periods.some(({ period }) => period === name);
  const board = named ?? (!rest && boards.length && isPeriodOf(boards[0]) ? boards[0] : undefined);
  const period = named ? rest : name;
  return { board, period: period === board?.windows[0] ? "" : period };
}

export function leaderboardName(board, period) {
  return period ? `${board.board}:${period}` : board.board;
}

/** Each window, which follows its rollover, then the other periods that have results. */
export function periodChoices(board, chosen) {
  const choices = board.windows.map((window, index) => [
    index ? window : "",
    CURRENT[window] ?? periodName(board.current[window]),
  ]);
  const others = board.periods
    .map(({ period }) => period)
    .filter((period) => !Object.values(board.current).includes(period));
  if (chosen && !board.windows.includes(chosen) && !others.includes(chosen)) others.unshift(chosen);
  return [...choices, ...others.map((period) => [period, periodName(period), "Other periods"])];
}
