/** How the service is doing, in the top bar. */
import { desk } from "./desk.js";

const { byId, setText } = RankcastUI;
const REFRESH_MS = 2000;
const STALE_AFTER_S = 2; // When views begin to say `updating`.

function showLag(element, seconds) {
  const known = typeof seconds === "number";
  setText(element, known ? `${seconds.toFixed(1)} s` : "Unknown");
  element.classList.toggle("problem", !known || seconds > STALE_AFTER_S);
}

/** `onRefused` is called if the server stops taking the key. */
export async function startGauges(onRefused) {
  const status = await desk.client.get("/v1/status").catch((error) => error);
  if (status.code === "unauthorized") return onRefused();
  setText(byId("viewers"), status.connections?.toLocaleString() ?? "–");
  setText(byId("views"), status.subscriptions?.toLocaleString() ?? "–");
  showLag(byId("apply-lag"), status.lag?.apply);
  showLag(byId("ledger-lag"), status.lag?.ledger);
  setTimeout(startGauges, REFRESH_MS, onRefused);
}
