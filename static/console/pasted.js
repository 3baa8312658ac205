/** Cells as a spreadsheet puts them on the clipboard: between tabs, and in quotes where one holds a tab or a line. */
const CELL = /(?:"([^"]*(?:""[^"]*)*)"|([^\t\r\n]*))(\t|\r\n?|\n|$)/gy;

export const columnName = (cell) => cell.trim().toLowerCase().split(/\s+/).join("_");

function rowsOf(text) {
  const rows = [[]];
  for (const [, quoted, plain, end] of text.matchAll(CELL)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).trim());
    if (!end) break;
    if (end !== "\t") rows.push([]);
  }
  return rows.filter((cells) => cells.some(Boolean));
}

/** Each row's cells that are filled in, by column. Without a header row, `unnamed(width)` names the columns. */
export function pastedRows(text, unnamed) {
  const rows = rowsOf(text);
  const header = rows.findIndex((cells) => ["player_id", "points"].every((name) => cells.map(columnName).includes(name)));
  const names = rows[header]?.map(columnName) ?? unnamed(rows[0]?.length);
  const twice = names.find((name, index) => name && names.indexOf(name) !== index);
  if (twice) throw new Error(`Two columns are named ${twice}; rename or remove one.`);
  return rows.slice(header + 1).map((cells) => {
    if (cells.slice(names.length).some(Boolean)) throw new Error("These rows have more cells than there are columns.");
    return Object.fromEntries(names.map((name, index) => [name, cells[index]]).filter(([, value]) => value));
  });
}
