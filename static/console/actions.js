/** Running what the operator asked for, one thing at a time, and saying how it went. */
const { byId, h } = RankcastUI;
const SHOWN_MS = { done: 6000, failed: 12000 };

let toastTimer;

/** A refusal that offers a way on: a button with `label`, which runs `work` as an action. */
export class Refusal extends Error {
  constructor(message, offer) {
    super(message);
    this.offer = offer;
  }
}

export function toast(message, outcome = "done") {
  const element = byId("toast");
  element.textContent = message;
  element.className = outcome;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), SHOWN_MS[outcome]);
}

/** Puts an error into the element `problems`, with the button that it offers. */
export function showProblem(problems, error) {
  problems.textContent = error.message;
  if (error.offer) {
    const onclick = action(error.offer.work, problems);
    problems.append(h("button.offer", { type: "button", onclick }, error.offer.label));
  }
  problems.scrollIntoView({ block: "nearest" });
}

/**
 * Makes an event handler of `work`, which resolves to a message for the operator, or to nothing. A second click while
 * it runs is dropped. A failure goes into the element `problems`, where it can be read at leisure, or else into a toast.
 */
export function action(work, problems) {
  let running = false;
  return async (event) => {
    event.preventDefault();
    if (running) return;
    const control = event.submitter ?? event.currentTarget; // Not `disabled`, which would drop the keyboard's focus.
    running = control.ariaDisabled = true;
    byId("toast").textContent = ""; // The last action's "Reported" must not pass for this one's.
    if (problems) problems.textContent = "";
    try {
      const message = await work(event);
      if (message) toast(message);
    } catch (error) {
      if (problems) showProblem(problems, error);
      else toast(error.message, "failed");
    } finally {
      running = control.ariaDisabled = false;
    }
  };
}

/** Makes Enter in a form's fields move on to the next field. Only the form's buttons then put something on air. */
export function submitByButtonOnly(form) {
  form.addEventListener("keydown", (event) => {
    const isPlainEnter = event.key === "Enter" && !event.isComposing && !event.defaultPrevented;
    if (!isPlainEnter || !event.target.matches("input:not([type=file]), select")) return;
    event.preventDefault();
    const fields = [...form.querySelectorAll("input, select")].filter((field) => field.offsetParent);
    fields[fields.indexOf(event.target) + 1]?.focus();
  });
}
