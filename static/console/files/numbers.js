/** Numbers as people write them, read into plain digits or not at all. */
function pattern(mark, other) {
  const grouped = `[1-9]\\d{0,2}([${other} '])(?:\\d{2,3}\\1)*\\d{3}`;
  return new RegExp(`^[+-]?(?:(?:${grouped}|\\d+)(?:[${mark}]\\d*)?|[${mark}]\\d+)$`);
}

const PATTERNS = { ".": pattern(".", ","), ",": pattern(",", ".") };

/** The value under each decimal mark with which the text is a number. */
function readings(cell) {
  const text = cell.normalize("NFKC").replace("−", "-").replaceAll("’", "'");
  const marks = Object.keys(PATTERNS).filter((mark) => PATTERNS[mark].test(text));
  const digits = (mark) => text.replace(new RegExp(`[^\\d${mark}-]`, "g"), "").replace(mark, ".");
  return Object.fromEntries(
    marks.map((mark) => [
      mark,
      digits(mark)
        .replace(/^(-?)\./, "$10.")
        .replace(/\.$/, ""),
    ]),
  );
}

/** `1,234` and `1.234` are settled by the file's other numbers, `cells`, or else by the mark that is usual for it. */
export function numberReader(cells, { mark, certain }) {
  const proofs = new Set(
    [...new Set(cells)]
      .map((cell) => Object.keys(readings(cell)))
      .filter((marks) => marks.length === 1)
      .flat(),
  );
  return (cell, decimals) => {
    const found = readings(cell);
    const values = [...new Set(Object.values(found))];
    if (!values.length) throw new Error("is not a number");
    if (values.length === 1) return values[0];
    if (certain) return found[mark];
    if (proofs.size === 1) return found[[...proofs][0]];
    if (!proofs.size && decimals >= 3 && cell.includes(mark)) return found[mark];
    throw new Error(`could be ${values.join(" or ")}; write it without a thousands separator`);
  };
}
