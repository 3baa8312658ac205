/** Makes dist/ from the script that the gateway serves, which is the client's one source. npm runs this to pack. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";

const staticFolder = new URL("../../static/", import.meta.url);
const dist = new URL("dist/", import.meta.url);
const script = readFileSync(new URL("rankcast.js", staticFolder), "utf8");
const types = readFileSync(new URL("rankcast.d.ts", staticFolder), "utf8");

function write(name, text) {
  writeFileSync(new URL(name, dist), text);
}

mkdirSync(dist, { recursive: true });
write("rankcast.cjs", script);

// The script fills `module.exports` where there is one. Giving it a local one leaves no global behind.
const names = Object.keys(createRequire(dist)("./rankcast.cjs")).join(", ");
write("rankcast.js", `const module = { exports: {} };\n${script}\nexport const { ${names} } = module.exports;\n`);

// Only the plain script has the global `Rankcast`.
const moduleTypes = types.replace(/^export as namespace .*\n/m, "");
write("rankcast.d.ts", moduleTypes);
write("rankcast.d.cts", moduleTypes);
