/** Reads an overlay's settings from its query string. Each reader throws with what the value should have been. */
(function (ui) {
  "use strict";

  const text = (value) => value;

  function expect(holds, wanted) {
    if (!holds) throw new Error(wanted);
  }

  function oneOf(...choices) {
    return (value) => {
      expect(choices.includes(value), `one of ${choices.join(", ")}`);
      return value;
    };
  }

  const someOf =
    (...choices) =>
    (value) =>
      value.split(",").map(oneOf(...choices));

  function number(least, most, pattern = /^\d+$/) {
    return (value) => {
      expect(pattern.test(value) && value >= least && value <= most, `a number from ${least} to ${most}`);
      return Number(value);
    };
  }

  function colour(value) {
    const css = /^[\da-f]{3,8}$/i.test(value) ? `#${value}` : value;
    expect(CSS.supports("color", css), "a colour, such as ff3366");
    return css;
  }

  /** A list of font families for CSS, in which a name with a digit or a space must be quoted. */
  function font(value) {
    const names = value.split(",").map((name) => name.trim().replace(/^(["'])(.*)\1$/, "$2"));
    const isGeneric = (name) => /^(serif|sans-serif|monospace|cursive|fantasy|system-ui)$/.test(name);
    return names.map((name) => (isGeneric(name) ? name : JSON.stringify(name))).join(", ");
  }

  function picture(value) {
    expect(ui.isPictureAddress(value), "a picture's address, starting with https://, http:// or data:image/");
    return value;
  }

  function locale(value) {
    try {
      return Intl.getCanonicalLocales(value)[0];
    } catch (malformed) {
      throw new Error("a language tag, such as de or en-GB");
    }
  }

  function server(value) {
    expect(/^https?:\/\/[^\s/?#]+[^\s?#]*$/.test(value), "an address, such as https://scores.example.com");
    return value;
  }

  /** The admin key would show what a freeze hides, so nothing but a JWT is passed on. */
  function token(value) {
    expect(/^[\w-]+\.[\w-]+\.[\w-]+$/.test(value), "a viewer token from `rankcast token`, never a key");
    return value;
  }

  const READERS = {
    leaderboard: text,
    player: text,
    country: text,
    group: text,
    team_id: text,
    token,
    server,
    layout: oneOf("tower", "table", "player", "cohort"),
    theme: oneOf("dark", "light"),
    position: oneOf("top-left", "top-right", "bottom-left", "bottom-right", "center"),
    limit: number(1, 1000),
    offset: number(0, 1000000000),
    around: number(0, 50),
    rows: number(1, 50),
    seconds: number(1, 600),
    stats: number(0, 6),
    columns: (value) => value.split(",").map((name) => name.trim()),
    matches: number(1, 20),
    arrows: oneOf("live", "match"),
    width: number(10, 100, /^\d*\.?\d+$/),
    scale: number(0.25, 4, /^\d*\.?\d+$/),
    title: text,
    subtitle: text,
    hide: someOf("header", "status", "headings", "arrows", "gains", "country", "avatars", "badges", "zones"),
    format: oneOf("number", "time"),
    locale,
    countdown: oneOf("on", "off"),
    motion: oneOf("on", "off"),
    accent: colour,
    background: colour,
    text: colour,
    font,
    logo: picture,
  };

  const DEFAULTS = { theme: "dark", around: 2, rows: 10, seconds: 8, matches: 6, scale: 1, hide: [], motion: "on" };
  const LAYOUTS = {
    tower: { position: "top-left", limit: 10, stats: 0 },
    table: { position: "center", limit: 30, stats: 3 },
    cohort: { position: "top-left", limit: 15, stats: 0 },
    player: { position: "bottom-left", stats: 0 },
  };

  /** `problems` keep the overlay off air. `notes` do not: a mixer may add parameters of its own to defeat caches. */
  ui.readSettings = function (query) {
    const given = {};
    const problems = [];
    const notes = [];
    for (const [name, value] of new URLSearchParams(query)) {
      try {
        if (!Object.keys(READERS).includes(name)) notes.push(`"${name}" is not an overlay parameter, and is ignored.`);
        else if (value) given[name] = READERS[name](value);
      } catch (wanted) {
        problems.push(`${name} ${name === "token" ? "" : `is "${value}", but `}must be ${wanted.message}.`);
      }
    }
    const layout = given.layout || (given.player ? "player" : "tower");
    const needsPlayer = layout === "player" || layout === "cohort";
    if (needsPlayer && !given.player) problems.push(`layout=${layout} needs player, the id of the one to show.`);
    return { settings: Object.assign({ layout }, DEFAULTS, LAYOUTS[layout], given), problems, notes };
  };
})((self.RankcastUI = self.RankcastUI || {}));
