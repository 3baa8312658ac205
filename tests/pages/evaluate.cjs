/** node evaluate.cjs RANKCAST_JS [ws]: answers each line of input, a JSON string of JavaScript, with its JSON value. */
const readline = require("node:readline");

globalThis.Rankcast = require(process.argv[2]);
globalThis.given = process.argv[3] ? { WebSocket: require(process.argv[3]) } : {};

readline.createInterface({ input: process.stdin }).on("line", async (line) => {
  console.log(JSON.stringify((await (0, eval)(JSON.parse(line))) ?? null));
});
