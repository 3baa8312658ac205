/** What the signed-in key may do. The server decides that; the console only hides what it would refuse. */
import { desk } from "./desk.js";

const { byId } = RankcastUI;

export const isAdmin = () => desk.key.role === "admin";

export const hasEveryBoard = () => desk.key.boards.includes("*");

/** Hides each element whose `data-needs` names something that the key lacks, and says whose key it is. */
export function showAccess() {
  const granted = { admin: isAdmin(), "every-board": hasEveryBoard() };
  for (const element of document.querySelectorAll("[data-needs]")) {
    const isAllowed = element.dataset.needs.split(" ").every((need) => granted[need]);
    element.classList.toggle("denied", !isAllowed);
  }
  byId("signed-in").textContent = desk.key.name;
}
