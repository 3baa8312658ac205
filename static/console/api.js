/** The console's requests to the server, made with the key that the operator signed in with. */

/** Joins the pieces of a path, escaping the values: path`/v1/players/${id}`. */
export const path = (pieces, ...values) => String.raw(pieces, ...values.map(encodeURIComponent));

/** Adds a query to a path. Empty values are left out, and a list repeats its parameter. */
export function withQuery(address, parameters) {
  const query = new URLSearchParams();
  for (const [name, given] of Object.entries(parameters)) {
    for (const value of [given].flat()) {
      if (value) query.append(name, value);
    }
  }
  return query.size ? `${address}?${query}` : address;
}

/** Makes an id for one request. crypto.randomUUID is missing on plain HTTP, which a venue's network may well use. */
export function randomId() {
  const parts = crypto.getRandomValues(new Uint32Array(3));
  return Array.from(parts, (part) => part.toString(36)).join("");
}

/** Resolves as `request` does, or to null if the server refuses it with one of these error codes. */
export async function unlessRefused(request, ...codes) {
  try {
    return await request;
  } catch (error) {
    if (codes.includes(error.code)) return null;
    throw error;
  }
}
