/** Arithmetic and display of a board's scores, on whole numbers of millionths so that no digit is ever rounded. */
(function (ui) {
  "use strict";

  const PLACES = 6; // The most decimals that a board can have.

  ui.Scores = class Scores {
    /** `time` shows seconds as 1:23.456. */
    constructor({ decimals = 0, order = "highest", locale, time = false } = {}) {
      const parts = new Intl.NumberFormat(locale).formatToParts(1000000.5);
      const mark = (type) => (parts.find((part) => part.type === type) || { value: "" }).value;
      Object.assign(this, { decimals, order, time, point: mark("decimal"), group: mark("group") });
    }

    static exact(score) {
      const [whole, fraction = ""] = String(score).split(".");
      return BigInt(whole + fraction.padEnd(PLACES, "0"));
    }

    /** Whether going from one exact score to another is a step up the table. */
    improves(from, to) {
      return this.order === "lowest" ? to < from : to > from;
    }

    /** The exact score `share` (0 to 1) of the way from one to another, in steps that the board could show. */
    between(from, to, share) {
      const step = BigInt(10 ** (PLACES - this.decimals));
      const left = ((to - from) * BigInt(Math.round((1 - share) * 1000))) / BigInt(1000);
      return to - (left / step) * step;
    }

    format(exact) {
      const digits = String(exact < 0 ? -exact : exact).padStart(PLACES + 1, "0");
      const whole = digits.slice(0, -PLACES);
      const fraction = digits.slice(-PLACES).replace(/0+$/, "").padEnd(this.decimals, "0");
      const front = this.time ? ui.clock(Number(whole)) : this.whole(whole);
      return (exact < 0 ? "−" : "") + front + (fraction && this.point + fraction);
    }

    /** A whole number, such as a stat, with the locale's separators. */
    whole(number) {
      return String(number)
        .replace(/\B(?=(\d{3})+$)/g, this.group)
        .replace("-", "−");
    }

    signed(exact) {
      return (exact > 0 ? "+" : "") + this.format(exact);
    }
  };

  /** Whole seconds as 1:02:03, 2:03 or 3. */
  ui.clock = function (seconds) {
    const units = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60];
    return units
      .map((unit) => String(unit).padStart(2, "0"))
      .join(":")
      .replace(/^[0:]+(?=\d)/, "");
  };
})((self.RankcastUI = self.RankcastUI || {}));
