/** Builds elements. Strings only ever become text nodes, which is what keeps a name from being read as HTML. */
(function (ui) {
  "use strict";

  /** `h("a.name", {href, onclick}, ...children)`. Children and attributes that are null or false are left out. */
  ui.h = function (selector, attributes, ...children) {
    const [tag, ...classes] = selector.split(".");
    const element = document.createElement(tag);
    if (classes.length) element.className = classes.join(" ");
    for (const [name, value] of Object.entries(attributes || {})) {
      if (typeof value === "function") element.addEventListener(name.slice(2), value);
      else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
    }
    element.append(...children.flat().filter(isGiven));
    return element;
  };

  ui.byId = (id) => document.getElementById(id);

  /** Leaves an unchanged element alone, so that a screen reader does not announce it again. */
  ui.setText = function (element, text) {
    if (element.textContent !== String(text)) element.textContent = text;
  };

  function isGiven(value) {
    return value !== null && value !== undefined && value !== false;
  }
})((self.RankcastUI = self.RankcastUI || {}));
