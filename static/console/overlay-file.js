/** Packs the overlay and its settings into one HTML file, which a mixer can open before the server is up. */
const { h } = RankcastUI;
const RESOURCE = /<(script|link rel="stylesheet") (?:src|href)="\.\.(\/static\/[^"]+)"(?:><\/script>| \/>)/g;

async function textOf(path) {
  const response = await fetch(path);
  if (!response.ok) throw new Error(`${path} could not be read: ${response.status}.`);
  return response.text();
}

export async function saveOverlay(query) {
  if (!query.has("server")) query.set("server", location.origin);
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
