/** Keeps an overlay's last table in the browser, for a reload during an outage. */
(function (ui) {
  "use strict";

  const TOKEN_TAIL = 12; // Enough to tell tokens apart, and useless as a token.

  ui.Memory = class Memory {
    /** Overlays share storage, so what a `live` token saw is kept apart from what the audience may see. */
    constructor(server, path, token = "") {
      this.key = `rankcast-overlay ${server}${path} ${token.slice(-TOKEN_TAIL)}`;
    }

    recall() {
      try {
        return JSON.parse(localStorage.getItem(this.key));
      } catch (noStorage) {
        return null;
      }
    }

    keep(value) {
      try {
        localStorage.setItem(this.key, JSON.stringify(value));
      } catch (noStorage) {
        // Some in-game browsers have none, or it is full. The overlay works without it.
      }
    }
  };
})((self.RankcastUI = self.RankcastUI || {}));
