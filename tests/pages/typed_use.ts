// Compiled, never run: what a TypeScript user would write, and the mistakes that the declarations must catch.
import { connect, paths, RankcastError, type Row } from "../../static/rankcast";

const client = connect({ url: "https://scores.example.com", token: async () => "token" });

const stop: () => void = client.subscribe(paths.top("global", { limit: 10, country: "FR" }), ({ data, status }) => {
  const rows: Row[] = data;
  // @ts-expect-error A score may be a string of digits.
  rows[0].score.toFixed();
  // @ts-expect-error There is no such status.
  status === "stale";
});
stop();

client.subscribe(
  paths.player("global", "p_42"),
  ({ data }) => {
    // @ts-expect-error A player may have no standing.
    data.rank;
    data?.above.map((row) => row.name);
  },
  { onError: (error) => error instanceof RankcastError && error.code },
);

client.subscribe<Row[]>("/v1/leaderboards/global/friends", ({ data }) => data.length, { players: ["a", "b"] });
client.get(paths.leaderboard("global")).then(({ players }) => players.toFixed());
client.onState((state) => state === "polling");

// @ts-expect-error A limit is a number.
paths.top("global", { limit: "10" });
