/** How each webhook's deliveries are going. A service without webhooks shows nothing of this. */
import { desk } from "./desk.js";
import { table, tag } from "./lists.js";
import { when } from "./words.js";

const { byId, counted, h } = RankcastUI;
const REFRESH_MS = 3000;

const COLUMNS = {
  Webhook: (webhook) => webhook.name,
  State: (webhook) => tag(webhook.failures ? "failing" : "working"),
  Backlog: (webhook) => h("span.whole", null, counted(webhook.backlog, "event")),
  "Last error": (webhook) => webhook.last_error && `${when(webhook.last_error_at)}: ${webhook.last_error}`,
};

export function startWebhooks() {
  let shown;
  async function refresh() {
    const answer = await desk.client.get("/v1/webhooks").catch((error) => error);
    setTimeout(refresh, REFRESH_MS);
    const signature = answer instanceof Error ? answer.message : JSON.stringify(answer);
    if (signature === shown) return;
    shown = signature;
    if (answer instanceof Error) {
      byId("webhook-list").textContent = answer.message;
      return;
    }
    byId("webhooks").hidden = !answer.length;
    byId("failing").hidden = !answer.some((webhook) => webhook.failures);
    byId("webhook-list").replaceChildren(table(answer, COLUMNS, ""));
  }
  refresh();
}
