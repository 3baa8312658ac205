/** The row of tabs, by mouse or arrow keys. */
import { desk } from "./desk.js";
import { recall, remember } from "./memory.js";

const { byId } = RankcastUI;

const allTabs = () => [...byId("tabs").children];

/** Shows the panel with this id. */
export function openTab(panel) {
  for (const tab of allTabs()) {
    const itsPanel = tab.getAttribute("aria-controls");
    tab.setAttribute("aria-selected", itsPanel === panel);
    tab.tabIndex = itsPanel === panel ? 0 : -1;
    byId(itsPanel).hidden = itsPanel !== panel;
  }
  remember("tab", panel);
  desk.announce("tab");
}

export function startTabs() {
  const tabs = allTabs().filter((tab) => tab.offsetParent);
  const panels = tabs.map((tab) => tab.getAttribute("aria-controls"));
  tabs.forEach((tab, index) => {
    const moves = { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 };
    tab.onclick = () => openTab(panels[index]);
    tab.onkeydown = ({ key }) => {
      if (!(key in moves)) return;
      tabs.at(moves[key]).focus();
      openTab(panels.at(moves[key]));
    };
  });
  openTab(panels.includes(recall("tab")) ? recall("tab") : panels[0]);
}
