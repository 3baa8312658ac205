/** A control for each of the overlay's parameters. */
import { choice, colour, converted, several, text, wide } from "../fields.js";

const number = (label, placeholder) => text(label, { inputmode: "decimal", placeholder });

const HIDEABLE = {
  header: "Header",
  status: "Status",
  headings: "Headings",
  arrows: "Arrows",
  gains: "Gains",
  country: "Flags",
  avatars: "Avatars",
  badges: "Badges",
  zones: "Zones",
};

const POSITIONS = {
  "": "Layout's own",
  "top-left": "Top left",
  "top-right": "Top right",
  "bottom-left": "Bottom left",
  "bottom-right": "Bottom right",
  center: "Centre",
};

function hidden() {
  const join = (parts) => parts.join(",");
  return converted(several("Hide", HIDEABLE), join, (joined) => joined.split(","));
}

/** The fields by heading, then by parameter. `host` and `split` are no parameters; the composer knows them. */
export const DESIGN = {
  "What it shows": {
    layout: choice("Layout", {
      tower: "Side tower",
      table: "Full-screen table",
      player: "One player",
      cohort: "A player's cohort",
    }),
    split: choice("Split", {}),
    player: text("Player to show", { list: "ranked" }),
    around: number("Neighbours", "2"),
    limit: number("Rows", "Layout's own"),
    offset: number("Rows to skip", "0"),
    rows: number("Rows a page", "10"),
    seconds: number("Seconds a page", "8"),
    stats: number("Stat columns", "Layout's own"),
    columns: wide(text("Or these columns", { placeholder: "matches,kills,played" })),
    matches: number("Match columns", "6"),
    arrows: choice("Arrows show", { "": "Live moves", match: "The last match's" }),
    format: choice("Scores", { "": "As the board's", number: "Numbers", time: "Times, 1:23.456" }),
    title: text("Title", { placeholder: "The board's" }),
    subtitle: text("Subtitle", { placeholder: "The period" }),
    countdown: choice("Countdown", { "": "If scheduled", on: "On", off: "Off" }),
    hide: hidden(),
  },
  "How it looks": {
    theme: choice("Theme", { "": "Dark", light: "Light" }),
    position: choice("Position", POSITIONS),
    scale: number("Scale", "1"),
    width: number("Width, in rem", "Layout's own"),
    accent: colour("Accent", "Theme's"),
    background: colour("Background", "Theme's"),
    text: colour("Text colour", "Theme's"),
    font: text("Font", { placeholder: "Inter" }),
    motion: choice("Motion", { "": "On", off: "Off" }),
    locale: text("Language", { placeholder: "The mixer's" }),
    logo: wide(text("Sponsor's logo", { placeholder: "https://example.com/logo.png" })),
  },
  "How the mixer connects": {
    host: wide(text("Server address", { placeholder: location.origin })),
    token: wide(text("Viewer token", { placeholder: "For a private board, or to skip a delay" })),
  },
};
