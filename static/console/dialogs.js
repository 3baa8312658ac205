/** Asking the operator something before going on. */
const { byId, h } = RankcastUI;

/**
 * Opens the dialog with a question, its `effect` in words, and any `fields`. Resolves to the fields' values by name, or
 * to null if the operator backs out. A `danger` starts on Cancel, so that a stray Enter does nothing.
 */
export function ask({ question, effect, verb, fields = [], danger = false }) {
  const [dialog, yes, no] = ["confirm", "confirm-yes", "confirm-no"].map(byId);
  const form = dialog.querySelector("form");
  byId("confirm-question").textContent = question;
  byId("confirm-effect").textContent = [effect].flat().filter(Boolean).join("\n");
  byId("confirm-fields").replaceChildren(...fields);
  yes.textContent = verb;
  yes.className = danger ? "danger" : "primary";
  dialog.showModal();
  const first = danger ? no : (form.querySelector("input, select") ?? yes);
  first.focus();
  return new Promise((resolve) => {
    function finish(answer) {
      dialog.close();
      resolve(answer);
    }
    form.onsubmit = (event) => {
      event.preventDefault();
      finish(Object.fromEntries(new FormData(form)));
    };
    no.onclick = () => finish(null);
    dialog.onclose = () => dialog.open || resolve(null); // It comes late, perhaps after the next question is up.
  });
}

export function textField(label, attributes) {
  return h("label", null, label, h("input", { autocomplete: "off", ...attributes }));
}

export function reasonField() {
  return textField("Reason, for the audit trail", { name: "reason", maxlength: 1000 });
}

/** Asks before an audited change. Resolves to `{reason}`, which serves as the change's body, or to null. */
export async function confirm(question, effect, verb, { danger = true } = {}) {
  const answer = await ask({ question, effect, verb, danger, fields: [reasonField()] });
  return answer && { reason: answer.reason || undefined };
}

/** Asks whether to go on despite some warnings. With none, it resolves to true at once. */
export async function acceptsWarnings(question, warnings, verb) {
  const found = warnings.filter(Boolean);
  return !found.length || Boolean(await ask({ question, effect: found, verb, danger: true }));
}
