// Lets the scenarios use the npm package: a command on each line of input, an event on each line of output.
import { createInterface } from "node:readline";
import { connect, parse, paths } from "rankcast";

let client;

const emit = (kind, value) => console.log(JSON.stringify({ [kind]: value ?? null }));
const emitError = ({ code, message, status }) => emit("error", { code, message, status });
const pathOf = ({ view, with: { leaderboard, ...query } }) => paths[view](leaderboard, query);

const actions = {
  connect({ url, token, tokens }) {
    client = connect({ url, token: tokens ? () => tokens.shift() : token, transport: "websocket" });
  },
  report: ({ match, wait }) => client.report(match, { wait }),
  get: (command) => client.get(pathOf(command)),
  subscribe(command) {
    client.subscribe(pathOf(command), (update) => emit("update", update), { onError: emitError });
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const command = parse(line);
  Promise.resolve(actions[command.do](command)).then((value) => emit("value", value), emitError);
}
