/** Reading the cells that a spreadsheet puts on the clipboard. */
import { columnNamed, holdsNumbers } from "./columns.js";

// Cells stand between tabs. Excel and Google Sheets put one in quotes if it holds a tab or a line break.
const CELL = /(?:"([^"]*(?:""[^"]*)*)"|([^\t\r\n]*))(\t|\r\n?|\n|$)/gy;
const NUMBER = /^[-+−(]?\d[\d\s.,:')]*$/;

const isNumber = (cell) => NUMBER.test(cell);

/** Gives the clipboard's rows of cells, or null if it holds one piece of plain text, which the browser can paste. */
export function readClipboard(clipboard) {
  const text = clipboard.getData("text/plain");
  const { top, left } = droppedMargin(clipboard.getData("text/html"));
  if (!/[\t\r\n]/.test(text) && !top && !left) return null;
  const rows = rowsOf(text);
  const blanks = (count) => Array(Math.max(count, 0)).fill("");
  const kept = marginOf(rows);
  const widened = rows.map((cells) => [...blanks(left - kept.left), ...cells]);
  return [...blanks(top - kept.top).map(() => blanks(widened[0].length)), ...widened];
}

/** How many blank rows are above the first filled cell, and how many blank columns are to its left. */
function marginOf(rows) {
  const starts = rows.map((cells) => cells.findIndex(Boolean));
  const top = starts.findIndex((start) => start >= 0);
  if (top < 0) return { top: 0, left: 0 };
  return { top, left: Math.min(...starts.filter((start) => start >= 0)) };
}

/** LibreOffice leaves a range's blank margin out of the text, which would move every cell. Its HTML still has it. */
function droppedMargin(html) {
  if (!html.includes('content="LibreOffice')) return { top: 0, left: 0 };
  const bare = html.replace(/<style.*?<\/style>|\sstyle="[^"]*"/gs, ""); // The page's policy refuses inline styles.
  const lines = new DOMParser().parseFromString(bare, "text/html").querySelectorAll("tr");
  return marginOf(Array.from(lines, (line) => Array.from(line.cells, (cell) => cell.textContent.trim())));
}

/** Splits the clipboard's text into rows of cells. A blank row is kept, because the rows under it have their places. */
function rowsOf(text) {
  const rows = [[]];
  const withoutLastBreak = text.replace(/(\r\n?|\n)$/, ""); // Excel and LibreOffice end the last row too.
  for (const [, quoted, plain, end] of withoutLastBreak.matchAll(CELL)) {
    const cell = quoted?.replaceAll('""', '"') ?? plain;
    rows.at(-1).push(cell.replace(/\s*[\t\r\n]\s*/g, " ").trim());
    if (!end) break;
    if (end !== "\t") rows.push([]);
  }
  return rows;
}

/**
 * Finds the row of headings, and gives its index or -1. That is a row above the first numbers which names one of
 * `columns`, or else the one that has words right above all of those numbers. `target` is the cursor's column.
 */
export function findHeadings(rows, columns, target) {
  const firstNumbers = rows.findIndex((cells) => cells.some(isNumber));
  const above = rows.slice(0, firstNumbers < 0 ? 1 : firstNumbers);
  const naming = above.findIndex((cells) => cells.some((cell) => columnNamed(cell, columns)));
  if (naming >= 0 || firstNumbers < 1) return naming;
  const numbers = rows[firstNumbers];
  const areIds = numbers.length === 1 && !holdsNumbers(target);
  const headed = numbers.every((cell, index) => !isNumber(cell) || above.at(-1)[index]);
  return headed && !areIds ? firstNumbers - 1 : -1;
}

/** Gives each row's cells by column. `columns` has "" for one to leave out. */
export function cellsByColumn(rows, columns) {
  return rows.map((row) => {
    if (row.slice(columns.length).some(Boolean)) throw new Error("These rows have more cells than there are columns.");
    const cells = {};
    columns.forEach((column, index) => {
      if (column && index < row.length) cells[column] = row[index];
    });
    return cells;
  });
}
