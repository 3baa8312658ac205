/** Packs the overlay and its settings into one HTML file, which a mixer can open before the server is up. */
const { h, readSettings } = RankcastUI;
const RESOURCE = /<(script|link rel="stylesheet") (?:src|href)="\.\.(\/static\/[^"]+)"(?:><\/script>| \/>)/g;

async function textOf(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path} could not be read: ${response.status}.`);
  return response.text();
}

/** The settings to write into the file. What the overlay would ignore is left out, since it could be a secret. */
function settingsOf(address) {
  const isKnown = (parameter) => !readSettings([parameter]).notes.length;
  const query = new URLSearchParams([...address.query].filter(isKnown));
  if (!query.has("server")) query.set("server", address.host);
  return query;
}

export async function saveOverlay(address) {
  const query = settingsOf(address);
  const page = await textOf("/overlay");
  const texts = await Promise.all([...page.matchAll(RESOURCE)].map(([, , path]) => textOf(path)));
  const file = page
    // URLSearchParams escapes quotes and brackets, so the settings cannot leave their attribute.
    .replace('name="rankcast-settings" content=""', () =>
      `name="rankcast-settings" content="${query}"`.replaceAll("&", "&amp;"),
    )
    .replace(RESOURCE, (_, tag) =>
      tag === "script" ? `<script>\n${texts.shift()}</script>` : `<style>\n${texts.shift()}</style>`,
    );
  const href = URL.createObjectURL(new Blob([file], { type: "text/html" }));
  h("a", { href, download: "rankcast-overlay.html" }).click();
  URL.revokeObjectURL(href);
  return "Saved rankcast-overlay.html. Open it as a local file in your mixer.";
}
