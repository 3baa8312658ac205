/** Applies a brand's colours and font, and picks whatever it left out so that the text can be read. */
(function (ui) {
  "use strict";

  const INKS = { light: "#0b0d18", dark: "#fff" };
  const LIGHT_FROM = 150; // Of 255.
  const SEE_THROUGH_BELOW = 128; // Of 255. The picture behind such a background decides, and it is unknown.

  /** "light" or "dark" for any CSS colour, and nothing for one that is mostly see-through. */
  function shadeOf(colour) {
    const canvas = ui.h("canvas", { width: 1, height: 1 }).getContext("2d");
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    const [red, green, blue, alpha] = canvas.getImageData(0, 0, 1, 1).data;
    if (alpha < SEE_THROUGH_BELOW) return undefined;
    return 0.299 * red + 0.587 * green + 0.114 * blue > LIGHT_FROM ? "light" : "dark";
  }

  /** A theme is a set of colours for one shade of background, so a brand's background or text outranks `theme`. */
  function themeFor({ theme, background, text }) {
    if (background) return shadeOf(background) || theme;
    if (!text) return theme;
    return shadeOf(text) === "dark" ? "light" : "dark";
  }

  ui.applyBrand = function (settings) {
    const { accent, background, text, font, width } = settings;
    const variables = {
      accent,
      background,
      text,
      "on-accent": accent && INKS[shadeOf(accent) || themeFor(settings)],
      font: font && `${font}, var(--theme-font)`,
      width: width && `${width}rem`,
    };
    const root = document.documentElement;
    root.dataset.theme = themeFor(settings);
    for (const [name, value] of Object.entries(variables)) {
      if (value) root.style.setProperty(`--rc-${name}`, value);
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
