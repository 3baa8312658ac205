/** Reads CSV, pasted cells or JSON Lines into records: `{line, cells}`, with the cells named by their columns. */
const HEADER_WITHIN_LINES = 200;

/** Each separator, with the decimal mark that usually goes with it. */
const SEPARATORS = { "\t": ".", ";": ",", ",": "." };

/** Everything that is wrong with a file or a typed match, one line each. */
export class BadInput extends Error {
  constructor(problems) {
    super(problems.join("\n"));
  }
}

export const columnName = (cell) => cell.trim().toLowerCase().split(/\s+/).join("_");

function* rowsOf(text, separator, line = 1) {
  const cell = new RegExp(` *(?:"([^"]*(?:""[^"]*)*)" *|(?![ "])([^${separator}\\n]*))(${separator}|\\n|$)`, "y");
  while (cell.lastIndex < text.length) {
    const row = { line, cells: [] };
    let found;
    do {
      found = cell.exec(text);
      if (!found)
        throw new BadInput([`Line ${row.line}: the quotes do not pair up; write a quote inside a value as "".`]);
      row.cells.push((found[1]?.replaceAll('""', '"') ?? found[2]).trim());
      line += found[0].split("\n").length - 1;
    } while (found[3] === separator);
    if (row.cells.some(Boolean)) yield row;
  }
}

/** The columns' names are known, so the separator need not be guessed: it is the one that reveals them. */
function findHeader(lines, required) {
  for (const [index, line] of lines.slice(0, HEADER_WITHIN_LINES).entries()) {
    for (const separator of Object.keys(SEPARATORS)) {
      const names = line.split(separator).map((cell) => columnName(cell.replaceAll('"', "")));
      if (required.every((name) => names.includes(name))) {
        return { skipped: index + 1, separator, names: [...rowsOf(line, separator)][0].cells.map(columnName) };
      }
    }
  }
  return null;
}

/** `otherwise(width)` names the columns of a table that has no header row; without it, one is required. */
export function readTable(text, required, otherwise) {
  const lines = text.split(/\r\n?|\n/);
  let header = findHeader(lines, required);
  if (!header && !otherwise) throw new BadInput([`No header row names the columns ${required.join(", ")}.`]);
  header ??= { skipped: 0, separator: Object.keys(SEPARATORS).find((each) => text.includes(each)) ?? "," };
  const { skipped, separator } = header;
  const rows = [...rowsOf(lines.slice(skipped).join("\n"), separator, skipped + 1)];
  const names = header.names ?? otherwise(rows[0]?.cells.length);
  const twice = names.find((name, index) => name && names.indexOf(name) !== index);
  if (twice) throw new BadInput([`Line ${skipped}: two columns are named ${twice}; rename or remove one.`]);

  const records = [];
  for (const { line, cells } of rows) {
    if (cells.every((cell, index) => columnName(cell) === (names[index] ?? ""))) continue; // Files that were joined.
    // Empty cells past the header are harmless if every row ends so. On one row, they mean a split value.
    if (
      cells.length > names.length &&
      (cells.length !== rows[0].cells.length || cells.slice(names.length).some(Boolean))
    ) {
      const fix = `put quotes around a value that holds ${JSON.stringify(separator)}`;
      throw new BadInput([`Line ${line}: the row has ${cells.length} cells and the header ${names.length}; ${fix}.`]);
    }
    records.push({ line, cells: Object.fromEntries(names.map((name, index) => [name, cells[index] ?? ""])) });
  }
  return { records, mark: SEPARATORS[separator] };
}

/** Each line is one row, or a match with its `results` as a report has them. */
export function readJsonLines(text) {
  const asText = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value).trim());
  const records = text.split("\n").flatMap((json, index) => {
    if (!json.trim()) return [];
    try {
      const { results = [{}], board, ...match } = Rankcast.parse(json);
      return results.map((result) => {
        const { tie_breakers, ...row } = { ...match, ...result };
        const given = Object.entries({ ...row, ...tie_breakers }).filter(([, value]) => value !== null);
        const cells = Object.fromEntries(given.map(([name, value]) => [columnName(name), asText(value)]));
        return { line: index + 1, cells, board };
      });
    } catch {
      throw new BadInput([`Line ${index + 1}: JSON Lines has one whole object on each line.`]);
    }
  });
  return { records, mark: ".", certain: true };
}

export async function readFile(file) {
  if (/\.(xls[xmb]?|ods)$/i.test(file.name)) {
    throw new BadInput([
      "Save this sheet as CSV UTF-8, or report it with `rankcast import`, which reads spreadsheets.",
    ]);
  }
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new BadInput(["The file is not UTF-8 text; save it as CSV UTF-8."]);
  }
  return /\.(jsonl|ndjson|json)$/i.test(file.name)
    ? readJsonLines(text)
    : readTable(text, ["match_id", "player_id", "points"]);
}
