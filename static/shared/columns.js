/**
 * The columns between a name and its score: stats, and on a tournament board one for each match.
 *
 * A column has a `heading`, a `kind`, and `cell(row)`, which gives `{text, mark}`. The style sheets draw the marks
 * `discarded`, `live` and `won`.
 */
(function (ui) {
  "use strict";

  const NO_VALUE = "–";
  const SHORT_ID = 4; // A match's id of up to this many letters is its own heading.

  /** What `columns` may name on a board, apart from `matches`. */
  ui.statNames = function (board) {
    const stats = (board.stats || []).map(ui.statName);
    const scored = Object.keys(board.points || {}).filter((name) => name !== "placement");
    const played = ui.isTournament(board) ? ["played"] : [];
    return Array.from(new Set([...ui.tieBreakers(board), ...scored, ...stats, ...played]));
  };

  ui.hasColumn = (board, name) => (name === "matches" ? ui.isTournament(board) : ui.statNames(board).includes(name));

  ui.isTournament = (board) => board.scoring === "tournament";

  /** Short headings for matches, oldest first: `final-game-3` is "M3", and `brazil` is "BRA". */
  ui.matchHeadings = function (ids) {
    if (ids.every((id) => id.length <= SHORT_ID)) return ids;
    const numbers = ids.map(numberIn);
    const ascending = numbers.every((number, index) => number > (index ? numbers[index - 1] : -1));
    if (ascending) return numbers.map((number) => `M${number}`);
    const words = ids.map((id) => id.split(/[-_ ]/).filter(Boolean));
    return words.map((own, index) => {
      const telling = own.find((word) => !words.every((others) => others.includes(word))) || ids[index];
      return Array.from(telling).slice(0, 3).join("").toUpperCase();
    });
  };

  /** The last small number that ends a word of an id, or NaN. A year is too large to be a match's number. */
  function numberIn(id) {
    const numbered = id.split(/[-_ .]/).filter((word) => /^[a-z]*\d{1,3}$/i.test(word));
    return numbered.length ? Number(numbered.pop().replace(/\D/g, "")) : NaN;
  }

  /** The columns that `names` stand for. Which matches there are is read from the rows. */
  ui.columnsOf = function (board, names, rows, scores) {
    return names.flatMap((name) => (name === "matches" ? matchColumns(rows, scores) : statColumn(board, name, scores)));
  };

  function statColumn(board, name, scores) {
    const place = ui.tieBreakers(board).indexOf(name);
    function valueOf(row) {
      if (row.stats && Object.keys(row.stats).includes(name)) return row.stats[name];
      if (place >= 0) return (row.tie_breakers || [])[place];
      return name === "played" ? row.played : null;
    }
    function cell(row) {
      const value = valueOf(row);
      return { text: value === null || value === undefined ? NO_VALUE : scores.whole(value) };
    }
    return { kind: "stat", heading: ui.heading(name), cell };
  }

  function matchColumns(rows, scores) {
    const ids = ui.matchIds(rows);
    const headings = ui.matchHeadings(ids);
    return ids.map((id, index) => {
      const resultOf = (row) => (row.matches || []).find((result) => result.match_id === id) || { points: null };
      function cell(row) {
        const result = resultOf(row);
        if (result.points === null) return { text: NO_VALUE };
        return { text: scores.format(ui.Scores.exact(result.points)), mark: markOf(result) };
      }
      const mark = rows.some((row) => resultOf(row).provisional) ? "live" : undefined;
      return { kind: "match", heading: headings[index], title: id, mark, cell };
    });
  }

  /** Every row lists the same matches, since they are the table's. */
  ui.matchIds = function (rows) {
    const listed = rows.find((row) => row.matches);
    return listed ? listed.matches.map((result) => result.match_id) : [];
  };

  function markOf(result) {
    if (result.provisional) return result.counted ? "live" : "live discarded";
    if (!result.counted) return "discarded";
    return result.placement === 1 ? "won" : undefined;
  }
})((self.RankcastUI = self.RankcastUI || {}));
