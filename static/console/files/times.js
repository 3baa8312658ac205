/** Dates and times as spreadsheets write them, read as RFC 3339. */
const DATE = /^(\d{1,4})([./-])(\d{1,2})\2(\d{1,4})(?:[T, ]+(.*))?$/i;
const TIME = /^(\d{1,2}):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(Z|UTC|[+-]\d\d:?\d\d)?$/i;
const DAY_MS = 86_400_000;
const NOT_A_TIME = "is not a date and time; write it like 2026-10-05T18:30:00Z";

/** The orders in which a date like 01/02/2024 can be read. */
function ordersOf(cell) {
  const [, first, separator, second] = DATE.exec(cell) ?? [];
  if (!first || first.length === 4) return ["ymd"];
  if (second > 12) return ["mdy"];
  return first > 12 || separator === "." ? ["dmy"] : ["dmy", "mdy"];
}

function offsetMs(text) {
  const [, sign, hours, minutes] = /([+-])(\d\d):?(\d\d)/.exec(text) ?? [null, "+", 0, 0];
  return Number(sign + (hours * 60 + Number(minutes))) * 60_000;
}

/** Day or month first is settled by the column's other `cells`. A time without a zone is in the board's. */
export function timeReader(cells, timeZone) {
  const proofs = new Set(
    [...new Set(cells)]
      .map(ordersOf)
      .filter((orders) => orders.length === 1)
      .flat(),
  );
  proofs.delete("ymd");
  const zoneName = new Intl.DateTimeFormat("en", { timeZone, timeZoneName: "longOffset" });
  const zoneOffset = (ms) => offsetMs(zoneName.formatToParts(ms).find(({ type }) => type === "timeZoneName").value);

  function dayOf(cell, [, first, , second, third]) {
    let orders = ordersOf(cell);
    if (orders.length > 1 && Number(first) !== Number(second)) {
      if (proofs.size !== 1) throw new Error("could have the day or the month first; write it like 2026-10-05");
      orders = [...proofs];
    }
    const [year, month, day] = {
      ymd: [first, second, third],
      dmy: [third, second, first],
      mdy: [third, first, second],
    }[orders[0]];
    const date = new Date(Date.UTC(year, month - 1, day));
    if (year.length !== 4 || date.getUTCMonth() !== month - 1) throw new Error(NOT_A_TIME);
    return date.getTime();
  }

  function inBoardZone(local, isMidnight) {
    const guesses = new Set([local - DAY_MS, local + DAY_MS].map((near) => local - zoneOffset(near)));
    const fits = [...guesses].filter((ms) => ms + zoneOffset(ms) === local);
    if (fits.length === 1 || isMidnight) return fits[0] ?? [...guesses][0];
    throw new Error(`is skipped or repeated by the change of clocks in ${timeZone}; add an offset such as +02:00`);
  }

  return (cell) => {
    const date = DATE.exec(cell);
    const [, hours, minutes, seconds = 0, half, zone] = (date && TIME.exec(date[5] ?? "0:00")) ?? [];
    if (!(hours <= (half ? 12 : 23) && minutes < 60 && seconds < 60)) throw new Error(NOT_A_TIME);
    const hour = half ? (hours % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
    const time = (hour * 60 + Number(minutes)) * 60_000 + Math.floor(seconds * 1000 + 1e-6);
    const local = dayOf(cell, date) + time;
    return new Date(zone ? local - offsetMs(zone) : inBoardZone(local, !time)).toISOString();
  };
}
