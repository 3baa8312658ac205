/** Countries, teams and groups, as a spectator reads them. */
const { heading, splitName, teamLeaderboard } = RankcastUI;

const COUNTRIES = new Intl.DisplayNames(undefined, { type: "region" });
const TWO_LETTERS = /^[A-Z]{2}$/; // Other codes, such as GER, have no name or flag in a browser.

const flagLetter = (letter) => String.fromCodePoint(0x1f1e6 + letter.charCodeAt() - "A".charCodeAt());

const teamNames = new Map();
const namesAskedOf = new Set();

/** A row has only its team's id; the name is on the team board. Resolves to whether there are new names. */
export async function learnTeamNames(client, { board, period }) {
  const teams = board?.team_boards && teamLeaderboard(board, period);
  const path = teams && Rankcast.paths.top(teams, { limit: 1000 });
  if (!path || namesAskedOf.has(path)) return false;
  namesAskedOf.add(path);
  const rows = await client.get(path).catch(() => []);
  for (const { player_id, name } of rows) if (name !== player_id) teamNames.set(player_id, name);
  return rows.length > 0;
}

export function splitLabel(field, value) {
  if (field === "team_id") return teamNames.get(value) ?? heading(value);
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
