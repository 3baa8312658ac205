/** Countries, teams and time left, as a spectator reads them. */
const { heading, splitName } = RankcastUI;

const COUNTRIES = new Intl.DisplayNames(undefined, { type: "region" });
const RELATIVE = new Intl.RelativeTimeFormat("en");
const UNITS_S = { day: 86400, hour: 3600, minute: 60 };
const TWO_LETTERS = /^[A-Z]{2}$/; // Other codes, such as GER, have no name or flag in a browser.

const flagLetter = (letter) => String.fromCodePoint(0x1f1e6 + letter.charCodeAt() - "A".charCodeAt());

export function splitLabel(field, value) {
  if (field === "team_id") return heading(value);
  return field === "country" && TWO_LETTERS.test(value) ? COUNTRIES.of(value) : splitName(field, value);
}

/** What stands beside a name: flag, team and group. */
export function detail({ country, team_id, group, player_id }) {
  const flag = TWO_LETTERS.test(country) && country.replace(/./g, flagLetter);
  const words = [
    team_id && team_id !== player_id && splitLabel("team_id", team_id),
    group && splitLabel("group", group),
  ];
  const text = words.filter(Boolean).join(" · ") || (country && splitLabel("country", country));
  return [flag, text].filter(Boolean).join("\u2002");
}

/** "Ends in 3 days", or nothing for a period that is over or has no end. */
export function timeLeft(endsAt) {
  const seconds = (Date.parse(endsAt) - Date.now()) / 1000;
  if (!(seconds > 0)) return "";
  const [unit, size] = Object.entries(UNITS_S).find(([, each]) => seconds >= 2 * each) ?? ["minute", 60];
  return `Ends ${RELATIVE.format(Math.ceil(seconds / size - 0.5) || 1, unit)}`;
}
