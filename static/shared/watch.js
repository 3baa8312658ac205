/** One place on a page that shows one view at a time. */
export class Watch {
  #path;
  #stop;

  constructor(client, onUpdate, onError) {
    Object.assign(this, { client, onUpdate, onError });
  }

  /** Moves to another path, or to none. Returns whether that was a change. */
  set(path) {
    if (path === this.#path) return false;
    const stopLast = this.#stop;
    this.#path = path;
    this.#stop = path && this.client.subscribe(path, this.onUpdate, { onError: this.onError });
    if (stopLast) stopLast();
    return true;
  }
}

/** The state for a badge: the view's own status while there is a connection, else that of the connection. */
export function stateOf(client, status) {
  return ["live", "polling"].includes(client.state) ? (status ?? "connecting") : client.state;
}
