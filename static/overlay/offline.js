/** A service worker that keeps a copy of the overlay's own files, so that it can be reloaded while the server is down. */
"use strict";

const CACHE = "rankcast-overlay";
const PATIENCE_MS = 3000;

async function keepFiles() {
  const page = await (await fetch("/overlay")).text();
  const cache = await caches.open(CACHE);
  await cache.addAll(["/overlay", ...page.match(/\/static\/[\w/]+\.(js|css)/g)]);
  await self.skipWaiting();
}

/** The server's file if it answers in time, else the copy. Copies are kept by path, so no token is stored. */
async function fileAt(path) {
  const cache = await caches.open(CACHE);
  const copy = await cache.match(path);
  const fresh = fetch(path).then(async (response) => {
    if (!response.ok) return copy || response;
    await cache.put(path, response.clone());
    return response;
  });
  if (!copy) return fresh;
  return Promise.race([fresh.catch(() => copy), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, copy))]);
}

self.addEventListener("install", (event) => event.waitUntil(keepFiles()));

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (origin === location.origin && /^\/(overlay$|static\/)/.test(pathname)) event.respondWith(fileAt(pathname));
});
