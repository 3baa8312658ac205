/** The row of tabs, by mouse or arrow keys. */
import { desk } from "./desk.js";

const { byId } = RankcastUI;

export function startTabs() {
  const tabs = [...byId("tabs").children];
  function open(chosen) {
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", tab === chosen);
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute("aria-controls")).hidden = tab !== chosen;
    }
    desk.announce("tab");
  }
  tabs.forEach((tab, index) => {
    tab.onclick = () => open(tab);
    tab.onkeydown = ({ key }) => {
      const next = tabs.at(
        { ArrowLeft: index - 1, ArrowRight: (index + 1) % tabs.length, Home: 0, End: -1 }[key] ?? index,
      );
      next.focus();
      if (next !== tab) open(next);
    };
  });
  open(tabs[0]);
}
