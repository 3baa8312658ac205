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

  ui.isPictureAddress = (text) => /^(https?:\/\/|data:image\/)/i.test(text);

  /** Puts a sponsor's logo into a hidden box, which shows only once the picture has loaded. */
  ui.showLogo = function (box, address, onShown = () => {}) {
    function onload() {
      box.hidden = false;
      onShown();
    }
    box.append(ui.h("img", { alt: "Sponsor", referrerpolicy: "no-referrer", onload, src: address }));
  };

  function isGiven(value) {
    return value !== null && value !== undefined && value !== false;
  }
})((self.RankcastUI = self.RankcastUI || {}));
