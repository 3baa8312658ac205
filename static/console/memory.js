/** What the console remembers across a reload. It is kept in sessionStorage, so it ends with the tab. */
const PREFIX = "rankcast-console:";

export function remember(name, value) {
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch (full) {
    sessionStorage.removeItem(PREFIX + name); // An older value must not come back in place of this one.
    console.warn(`Rankcast console: ${name} will not survive a reload: ${full.message}`);
  }
}

export function recall(name) {
  return JSON.parse(sessionStorage.getItem(PREFIX + name));
}

export function forgetAll() {
  for (const item of Object.keys(sessionStorage)) {
    if (item.startsWith(PREFIX)) sessionStorage.removeItem(item);
  }
}
