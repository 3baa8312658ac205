/**
 * node too_new.cjs VERSION FILE...  prints, as JSON, what those scripts and style sheets use that this Chromium lacks.
 * Syntax is judged by a parser, and everything else by name against MDN's compatibility data.
 */
const fs = require("node:fs");
const acorn = require("acorn");
const walk = require("acorn-walk");
const csstree = require("css-tree");
const data = require("@mdn/browser-compat-data");

const version = Number(process.argv[2]);
const SYNTAX_YEAR = 2019; // Chromium 71 parses all of ES2019, and little of what came after.

// Without types, `x.name` could be a member of anything. It is looked up in these interfaces, and in the language
// but for Temporal, whose members have everyday names and which is caught as a global.
const INTERFACES =
  `AbortController AbortSignal Animation Cache CacheStorage CSS CSSStyleDeclaration DOMTokenList Document
  Element Event EventTarget HTMLElement Headers Location MediaQueryList Navigator Node NodeList Performance Request
  Response ServiceWorkerContainer Storage URL URLSearchParams WebSocket Window`.split(/\s+/);

function works(feature) {
  const whole = ({ prefix, flags, alternative_name }) => !prefix && !flags && !alternative_name;
  const since = ({ version_added }) => parseFloat(String(version_added).replace("≤", ""));
  return [feature.__compat.support.chrome].flat().some((support) => whole(support) && since(support) <= version);
}

/** For each name in these trees, whether any feature of that name works. */
function index(trees, rename = (name) => name) {
  const names = new Map();
  function add(tree) {
    for (const [key, feature] of Object.entries(tree)) {
      if (key === "__compat") continue;
      if (feature.__compat) names.set(rename(key), names.get(rename(key)) || works(feature));
      add(feature);
    }
  }
  trees.forEach(add);
  return names;
}

const members = index(
  [{ ...data.javascript.builtins, Temporal: {} }, ...INTERFACES.map((name) => data.api[name])],
  (name) => name.replace(/_static$/, ""),
);
const globals = { ...data.api, ...data.api.Window, ...data.javascript.builtins };
const builtins = new Map(Object.entries(data.javascript.builtins));
const cssFunctions = index([data.css.types]);
const cssUnits = index([data.css.types.length]);
const FAMILY_UNITS = /^([sld]v|cq)(h|w|i|b|min|max)$|^v[ib]$/i; // MDN lists these by family, and all are recent.

function inScript(source) {
  let tree;
  try {
    tree = acorn.parse(source, { ecmaVersion: SYNTAX_YEAR });
  } catch (error) {
    return [`syntax: ${error.message}`];
  }
  const [used, own, found] = [new Set(), new Set(), []];
  walk.full(tree, (node) => {
    if (node.type === "Identifier") used.add(node.name);
    if (node.type === "MethodDefinition" || node.type === "Property") own.add(node.key.name);
  });
  walk.simple(tree, {
    VariablePattern: (node) => used.delete(node.name),
    MemberExpression({ computed, object, property: { name } }) {
      if (computed || object.type === "ThisExpression") return;
      const ofBuiltin = builtins.get(object.name)?.[name];
      if (ofBuiltin?.__compat ? !works(ofBuiltin) : members.get(name) === false && !own.has(name))
        found.push(`.${name}`);
    },
  });
  return [...found, ...[...used].filter((name) => globals[name]?.__compat && !works(globals[name]))];
}

function inStyleSheet(source) {
  const found = [];
  const check = (feature, name) => (feature && works(feature)) || found.push(name);
  const tree = csstree.parse(source, { parseCustomProperty: true, onParseError: ({ message }) => found.push(message) });
  csstree.walk(tree, function (node) {
    const { type, name, property, unit } = node;
    if (type === "Declaration" && !property.startsWith("--")) {
      // The data dates `gap` from grids. In a flex box it came much later, and a style sheet does not say which it is.
      check(data.css.properties[property]?.flex_context ?? data.css.properties[property], property);
    } else if (type === "Identifier" && this.declaration) {
      const keyword = data.css.properties[this.declaration.property]?.[name];
      if (keyword) check(keyword, `${this.declaration.property}: ${name}`);
    } else if (type === "Function" && cssFunctions.get(name) === false) found.push(`${name}()`);
    else if (type === "Dimension" && (cssUnits.get(unit) === false || FAMILY_UNITS.test(unit))) found.push(unit);
    else if (type.startsWith("Pseudo")) check(data.css.selectors[name], `:${name}`);
    else if (type === "Atrule") check(data.css["at-rules"][name], `@${name}`);
    else if (type === "Feature") check(data.css["at-rules"].media[name.replace(/^(min|max)-/, "")], name);
    else if (type === "FeatureRange" || type === "NestingSelector") found.push(type);
  });
  return found;
}

const problems = process.argv.slice(3).flatMap((file) => {
  const inFile = file.endsWith(".css") ? inStyleSheet : inScript;
  return inFile(fs.readFileSync(file, "utf8")).map((what) => [file, what]);
});
console.log(JSON.stringify(problems));
