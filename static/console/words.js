/** How the console puts lists and times into words. */
const LISTED = 8;

/** Joins the first few of some ids or names, and counts the rest. */
export function some(items, separator = ", ") {
  const shown = items.slice(0, LISTED).join(separator);
  const more = items.length - LISTED;
  return more > 0 ? `${shown}${separator}and ${more.toLocaleString()} more` : shown;
}

export function when(time) {
  return new Date(time).toLocaleString(undefined, { dateStyle: "short", timeStyle: "medium" });
}

export function signed(points) {
  return String(points).startsWith("-") ? String(points).replace("-", "−") : `+${points}`;
}

export function sentences(parts) {
  return parts.filter(Boolean).join(" ");
}
