/** Which columns a board's results have, and what a spreadsheet's headings may mean. */
const { heading, tieBreakers } = RankcastUI;

const LABELS = { player_id: "Player id", team_id: "Team id", match_id: "Match id", team_avatar: "Team logo" };

/** These belong to the whole match, so the grid gives them no column. */
export const MATCH_FIELDS = ["match_id", "season"];

/** These get a column only once a row has them. */
const OPTIONAL = [
  "team_id",
  "team_name",
  "group",
  "country",
  "occurred_at",
  "avatar",
  "metadata",
  "details",
  "team_avatar",
];

const TEXT = ["player_id", "name", ...MATCH_FIELDS, ...OPTIONAL];

/** Headings that are often used for a column. The first column that the board has, and that is free, is suggested. */
const USUAL_HEADINGS = [
  [/^(id|player|driver|entrant|tag|handle)$/, ["player_id", "name"]],
  [/^(team|squad|club)$/, ["player_id", "team_id", "name"]],
  [/^(pts|score|total|time|result)$/, ["points"]],
  [/^(elims?|eliminations|frags|k)$/, ["kills"]],
  [/^(place|pos|position|rank|finish|#)$/, ["placement"]],
  [/^(match|round|game|race)$/, ["match_id"]],
  [/^(nat|nation|nationality)$/, ["country"]],
];

/** A heading as the server reads it: `Player ID` is `player_id`. */
export const columnName = (text) => text.trim().toLowerCase().split(/\s+/).join("_");

export const labelOf = (column) => LABELS[column] ?? heading(column);

export const holdsNumbers = (column) => !TEXT.includes(column);

export const hasTeams = (board) => board.split_by.includes("team_id") || board.team_boards.length > 0;

/** The whole numbers that a result may carry: those that earn points, the tie-breakers, and the other stats. */
export function statsOf(board) {
  const earning = Object.keys(board.points ?? {}).filter((name) => name !== "placement");
  const breaking = tieBreakers(board).filter((name) => !name.startsWith("@"));
  const shown = (board.stats ?? []).map((rule) => rule.split(":")[0]);
  return [...new Set([...earning, ...breaking, ...shown].map(columnName))];
}

/** The grid's columns. Where a table gives the points, there is none to type them in. */
export function columnsFor(board) {
  const columns = ["player_id", "name"];
  const hasPlacement = board.points?.placement || board.scoring === "tournament";
  if (!board.points) columns.push("points");
  if (hasPlacement) columns.push("placement");
  if (hasTeams(board) && !board.points) columns.push("team_id");
  columns.push(...statsOf(board));
  if (hasTeams(board) && board.points) columns.push("team_id");
  columns.push(...["group", "country"].filter((field) => board.split_by.includes(field)));
  if (hasTeams(board)) columns.push("team_name");
  return [...new Set(columns)];
}

/** Every column that a paste or a file may fill. */
export function readableColumns(board) {
  return [...new Set([...columnsFor(board), "points", "placement", ...MATCH_FIELDS, ...OPTIONAL])];
}

/** The column that a heading names, by the column's name or its label. */
export function columnNamed(text, columns) {
  const name = columnName(text);
  return columns.find((column) => column === name || columnName(labelOf(column)) === name);
}

/** Gives a column for each heading: the one that it names, else a likely one, else "". */
export function suggestColumns(headings, columns) {
  const suggested = headings.map((text) => columnNamed(text, columns) ?? "");
  for (const [pattern, likely] of USUAL_HEADINGS) {
    const index = headings.findIndex((text, at) => !suggested[at] && pattern.test(columnName(text)));
    const free = likely.find((column) => columns.includes(column) && !suggested.includes(column));
    if (index >= 0 && free) suggested[index] = free;
  }
  return suggested;
}
