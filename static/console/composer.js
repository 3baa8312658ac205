/** Composing an overlay's URL. The preview is the real overlay, which tells this page what is wrong with it. */
import { fillSelect } from "../shared/choices.js";
import { Watch } from "../shared/watch.js";
import { action } from "./actions.js";
import { desk } from "./desk.js";
import { saveOverlay } from "./overlay-file.js";

const { SPLITS, byId } = RankcastUI;
const FRAME_WIDTH = 1920;
const TYPING_MS = 250;

export function startComposer() {
  const [form, field, preview, problems] = ["design", "overlay-url", "preview", "preview-problems"].map(byId);
  const controls = [...form.elements].filter(({ name }) => name !== "split");
  const query = () => new URLSearchParams(field.value.split("#")[0].split("?").slice(1).join("?"));
  let timer;
  let previewed;

  function showPreview() {
    const wanted = byId("composer").hidden ? "about:blank" : `/overlay?${query()}`;
    if (wanted === previewed) return;
    previewed = wanted;
    problems.textContent = "";
    preview.contentWindow.location.replace(wanted); // Setting src would fill the back button's history.
  }

  function previewSoon() {
    clearTimeout(timer);
    timer = setTimeout(showPreview, TYPING_MS);
  }

  /** Changes some parameters and keeps the rest, so those typed into the URL survive. */
  function edit(changes) {
    const edited = query();
    for (const [name, value] of Object.entries(changes)) value ? edited.set(name, value) : edited.delete(name);
    field.value = `${location.origin}/overlay?${edited}`.replaceAll("%3A", ":");
    previewSoon();
  }

  const noSplit = Object.fromEntries(Object.keys(SPLITS).map((name) => [name, ""]));
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = ({ target: { name, value } }) => {
    if (name === "split") return edit({ ...noSplit, ...JSON.parse(value) });
    // A player alone would mean their own layout, so beside one the tower has to be named.
    const { layout, player } = form.elements;
    edit({
      [name]: name === "accent" ? value.slice(1) : value.trim(),
      layout: layout.value || (player.value && "tower"),
    });
  };

  field.oninput = () => {
    for (const control of controls) {
      const value = query().get(control.name);
      if (control.name === "accent") control.value = /^[\da-f]{6}$/i.test(value) ? `#${value}` : control.defaultValue;
      else control.value = value === "tower" ? "" : (value ?? "");
    }
    previewSoon();
  };

  const showSplits = (values) => {
    const choices = Object.entries(values).flatMap(([name, all]) =>
      all.map((value) => [JSON.stringify({ [name]: value }), value, SPLITS[name]]),
    );
    fillSelect(form.elements.split, [["{}", "Overall"], ...choices]);
  };
  const splits = new Watch(
    desk.admin,
    ({ data }) => showSplits(data),
    () => showSplits({}),
  );
  desk.on("chosen", () => {
    if (splits.set(Rankcast.paths.splits(desk.leaderboard))) showSplits({});
    edit({ leaderboard: desk.leaderboard, ...noSplit });
  });
  desk.on("tab", showPreview);

  addEventListener("message", ({ source, origin, data }) => {
    if (source !== preview.contentWindow || origin !== location.origin) return;
    problems.textContent = [...data.problems, ...data.notes].join("\n");
  });

  new ResizeObserver(([{ contentRect }]) => (preview.style.scale = contentRect.width / FRAME_WIDTH)).observe(
    byId("stage"),
  );

  byId("copy-url").onclick = action(async () => {
    field.select();
    if (!navigator.clipboard) return "The URL is selected; press Ctrl+C.";
    await navigator.clipboard.writeText(field.value);
    return "Copied the overlay's URL.";
  });
  byId("save-overlay").onclick = action(() => saveOverlay(query()));
}
