/** Running what the operator asked for: asking first, one at a time, and saying how it went. */
const { byId } = RankcastUI;
const SHOWN_MS = { done: 5000, failed: 12000 };

let toastTimer;

export function toast(message, outcome = "done") {
  const element = byId("toast");
  element.textContent = message;
  element.className = outcome;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), SHOWN_MS[outcome]);
}

/** Resolves to `{reason}` for a change's body, or to null if the operator backs out. */
export function confirm(question, effect, verb) {
  const dialog = byId("confirm");
  byId("confirm-question").textContent = question;
  byId("confirm-effect").textContent = effect;
  byId("confirm-yes").textContent = verb;
  byId("confirm-reason").value = dialog.returnValue = "";
  byId("confirm-no").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? { reason: byId("confirm-reason").value || undefined } : null);
  });
}

/**
 * An event handler for `work`, which resolves to a message for the operator, or to nothing. A second click while it
 * runs is dropped. A failure goes into the element `problems`, where it can be read at leisure, or else into a toast.
 */
export function action(work, problems) {
  let running = false;
  return async (event) => {
    event.preventDefault();
    if (running) return;
    const control = event.submitter ?? event.currentTarget; // Not `disabled`, which would drop the keyboard's focus.
    running = control.ariaDisabled = true;
    if (problems) problems.textContent = "";
    try {
      const message = await work(event);
      if (message) toast(message);
    } catch (error) {
      if (problems) problems.textContent = error.message;
      else toast(error.message, "failed");
    } finally {
      running = control.ariaDisabled = false;
    }
  };
}
