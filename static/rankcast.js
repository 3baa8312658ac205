/**
 * The Rankcast client for browsers (Chromium 71 and later) and Node 20+. Its types are in rankcast.d.ts.
 *
 *   const client = Rankcast.connect({ url: "https://scores.example.com" });
 *   client.subscribe(Rankcast.paths.top("global", { limit: 10 }), (update) => draw(update.data));
 *
 * It is one classic script, not a module, because a page opened as a local file cannot load modules.
 */
(function (exports) {
  "use strict";

  const FIRST_RETRY_MS = 500;
  const LONGEST_RETRY_MS = 5000;
  const LONGEST_RETRY_WHILE_POLLING_MS = 30000; // Screens are served meanwhile, so there is no hurry.
  const STEADY_MS = 5000; // A connection that lasted this long resets the back-off; one that flaps does not.
  const FIRST_MESSAGE_MS = 6000; // Some proxies accept a WebSocket and then pass nothing on.
  const WAKE_PROBE_MS = 2500;
  const REQUEST_MS = 15000;
  const FAILURES_BEFORE_POLLING = 2; // One failure is usually a restart, which should not bring a wave of GETs.
  const PASSING_STATUSES = [429, 502, 503, 504];
  // The server's heartbeat comes every 15 s.
  const DEFAULTS = { pollInterval: 1500, silenceTimeout: 25000, retryFor: 60000 };

  class RankcastError extends Error {
    constructor(code, message, status) {
      super(message);
      this.name = "RankcastError";
      this.code = code;
      this.status = status;
    }
  }

  const STRING_OR_NUMBER = /"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g;

  /** JSON.parse, except that a number which a double would change becomes a string of its digits. */
  function parse(text) {
    if (!/[\d.]{16}/.test(text)) return JSON.parse(text);
    return JSON.parse(
      text.replace(STRING_OR_NUMBER, (token) => {
        if (token.length < 16 || /["eE]/.test(token)) return token;
        const digits = token.includes(".") ? token.replace(/\.?0+$/, "") : token;
        return String(Number(token)) === digits ? token : `"${digits}"`;
      }),
    );
  }

  function withQuery(path, query) {
    const search = new URLSearchParams();
    for (const [name, values] of Object.entries(query || {})) {
      for (const value of [].concat(values)) if (value !== undefined && value !== null) search.append(name, value);
    }
    return `${path}?${search}`.replace(/\?$/, "");
  }

  function viewPath(leaderboard, rest, query) {
    const name = encodeURIComponent(leaderboard).replace(/%3A/g, ":");
    return withQuery(`/v1/leaderboards/${name}${rest}`, query);
  }

  const paths = {
    top: (leaderboard, query) => viewPath(leaderboard, "/top", query),
    player: (leaderboard, id, query) => viewPath(leaderboard, `/players/${encodeURIComponent(id)}`, query),
    cohort: (leaderboard, id, query) => viewPath(leaderboard, `/players/${encodeURIComponent(id)}/cohort`, query),
    friends: (leaderboard, query) => viewPath(leaderboard, "/friends", query),
    search: (leaderboard, name, query) => viewPath(leaderboard, "/search", Object.assign({ name }, query)),
    history: (board, id, query) =>
      withQuery(`/v1/boards/${encodeURIComponent(board)}/players/${encodeURIComponent(id)}/history`, query),
    standings: (id, leaderboards) => withQuery(`/v1/players/${encodeURIComponent(id)}`, { leaderboard: leaderboards }),
    splits: (leaderboard, query) => viewPath(leaderboard, "/splits", query),
    leaderboard: (leaderboard, query) => viewPath(leaderboard, "", query),
  };

  /** The path of the page after this answer's, or null. Only the path is taken, so the token stays with this server. */
  function nextPage(response) {
    const link = /<([^>]*)>\s*;\s*rel="next"/.exec(response.headers.get("Link") || "");
    if (!link) return null;
    const { pathname, search } = new URL(link[1], response.url);
    return pathname.slice(pathname.indexOf("/v1/")) + search;
  }

  /** Doubles with each failure. Jitter keeps a crowd that was dropped together from returning together. */
  function backOff(failures, longest) {
    return Math.min(longest, FIRST_RETRY_MS * 2 ** failures) * (0.25 + 0.75 * Math.random());
  }

  /** Calls a listener so that its fault is reported as uncaught, but stops neither the client nor other listeners. */
  function tell(listener, value) {
    try {
      listener(value);
    } catch (fault) {
      setTimeout(() => {
        throw fault;
      });
    }
  }

  /** One path and everyone who watches it. It passes on only what differs, whichever transport brought it. */
  class View {
    constructor(path, players) {
      this.path = path;
      this.players = players;
      this.watchers = new Set();
      this.last = this.error = this.etag = this.seen = null;
    }

    update(leaderboard, status, data) {
      const seen = JSON.stringify([leaderboard, status, data]);
      if (seen === this.seen && !this.error) return;
      this.seen = seen;
      this.error = null;
      this.last = { path: this.path, leaderboard, status, data };
      Array.from(this.watchers).forEach((watcher) => this.catchUp(watcher));
    }

    fail(error) {
      if (this.error && this.error.code === error.code) return;
      this.error = error;
      Array.from(this.watchers).forEach((watcher) => this.catchUp(watcher));
    }

    catchUp(watcher) {
      if (!this.watchers.has(watcher)) return;
      if (this.error) tell(watcher.onError, this.error);
      else if (this.last) tell(watcher.onUpdate, this.last);
    }
  }

  /** Stands in for the WebSocket: asks for every view over and over, with its ETag. */
  class Poller {
    constructor(client) {
      this.client = client;
      this.failures = 0;
      this.stopped = false;
      this.round();
    }

    async round() {
      clearTimeout(this.timer);
      if (this.asking) return;
      this.asking = true;
      const reached = await Promise.all(Array.from(this.client._views.values(), (view) => this.ask(view)));
      this.asking = false;
      if (this.stopped) return;
      this.failures = reached.every(Boolean) ? 0 : this.failures + 1;
      this.client._setState(this.failures ? "reconnecting" : "polling");
      if (this.stopped) return;
      const interval = this.client._options.pollInterval * (0.8 + 0.4 * Math.random());
      const wait = this.failures ? Math.max(interval, backOff(this.failures, LONGEST_RETRY_MS)) : interval;
      this.timer = setTimeout(() => this.round(), wait);
    }

    /** Resolves to whether Rankcast answered. */
    async ask(view) {
      const body = view.players && { players: view.players };
      const conditions = view.etag && !body ? { "If-None-Match": view.etag } : {};
      let answer;
      try {
        answer = await this.client._fetch(body ? "POST" : "GET", view.path, body, conditions);
      } catch (unreachable) {
        return false;
      }
      // A late answer must not overwrite what the WebSocket has brought since.
      if (this.stopped) return true;
      const { response, data, error } = answer;
      const leaderboard = response.headers.get("Rankcast-Leaderboard");
      const status = response.headers.get("Rankcast-Status") || "live";
      view.etag = error ? null : response.headers.get("ETag") || view.etag;
      if (!error) view.update(leaderboard, status, response.status === 304 ? view.last.data : data);
      else if (error.code === "no_standing") view.update(leaderboard, status, null);
      else if (error.code === "unavailable" && view.last)
        view.update(view.last.leaderboard, "updating", view.last.data);
      else view.fail(error);
      return true;
    }

    stop() {
      this.stopped = true;
      clearTimeout(this.timer);
    }
  }

  class Client {
    constructor(options) {
      this._options = Object.assign({}, DEFAULTS, options);
      const url = this._options.url || (typeof location === "object" ? location.origin : "");
      if (!/^https?:\/\//.test(url)) throw new TypeError("Rankcast needs a url that starts with http:// or https://");
      this.url = url.replace(/\/+$/, "");
      this.state = "connecting";
      this._WebSocket = this._options.WebSocket || (typeof WebSocket === "function" ? WebSocket : null);
      this._views = new Map();
      this._stateListeners = new Set();
      this._socket = this._poller = this._token = null;
      this._failures = this._drops = 0;
      this._wake = () => document.hidden || this.wake();
      this._listenForWaking("addEventListener");
    }

    subscribe(path, onUpdate, options) {
      if (this.state === "closed") throw new Error("This Rankcast client is closed; connect again");
      const { players, onError = (error) => console.warn(`Rankcast: ${path}: ${error.message}`) } = options || {};
      const known = this._views.get(path);
      if (known && JSON.stringify(known.players) !== JSON.stringify(players)) {
        throw new Error(`${path} is already subscribed with other players; end that subscription first`);
      }
      const view = known || new View(path, players);
      const watcher = { onUpdate, onError };
      view.watchers.add(watcher);
      this._views.set(path, view);
      if (known) Promise.resolve().then(() => view.catchUp(watcher));
      else if (!this._started) this._start();
      else if (this._poller) this._poller.ask(view);
      if (!known) this._subscribe(view);
      return () => {
        if (!view.watchers.delete(watcher) || view.watchers.size) return;
        this._views.delete(path);
        this._send({ type: "unsubscribe", path });
      };
    }

    onState(listener) {
      this._stateListeners.add(listener);
      tell(listener, this.state);
      return () => void this._stateListeners.delete(listener);
    }

    get(path) {
      return this.request("GET", path);
    }

    async request(method, path, body, headers) {
      const answer = await this.exchange(method, path, body, headers);
      return answer.data;
    }

    async exchange(method, path, body, headers) {
      let answer = await this._fetch(method, path, body, headers);
      if (answer.response.status === 401 && typeof this._options.token === "function") {
        answer = await this._fetch(method, path, body, headers); // With a new token.
      }
      const { response, data, error } = answer;
      if (error) throw error;
      const etag = response.headers.get("ETag");
      return { status: response.status, headers: response.headers, data, etag, next: nextPage(response) };
    }

    async list(path) {
      let items = [];
      let next = path;
      while (next) {
        const page = await this.exchange("GET", next);
        items = items.concat(page.data);
        next = page.next;
      }
      return items;
    }

    /** A result counts once however often it is sent, so a report that may have been lost is simply sent again. */
    async report(matches, { wait = false } = {}) {
      const body = new Blob([JSON.stringify(matches)]);
      const deadline = Date.now() + this._options.retryFor;
      for (let failures = 0; ; failures++) {
        try {
          const { data, status } = await this.exchange("POST", wait ? "/v1/scores?wait=true" : "/v1/scores", body);
          return Object.assign(data, { ranked: wait && status === 200 });
        } catch (error) {
          const mayPass = error.code === "unreachable" || PASSING_STATUSES.includes(error.status);
          const pause = (error.retryAfter || 0) * 1000 + backOff(failures, LONGEST_RETRY_MS);
          if (!mayPass || Date.now() + pause > deadline) throw error;
          await new Promise((resolve) => setTimeout(resolve, pause));
        }
      }
    }

    setToken(token) {
      this._options.token = token;
      this._token = null;
      if (this._started && this.state !== "closed") this._start();
    }

    /** A device that slept may hold a dead socket and never be told, so make the server say something. */
    wake() {
      if (!this._started || this.state === "closed") return;
      const view = this._views.values().next().value;
      if (this.state !== "live") {
        if (this._poller) this._poller.round();
        if (!this._socket && this._usesSockets()) this._open();
      } else if (view) {
        this._send({ type: "unsubscribe", path: view.path });
        this._subscribe(view);
        this._expectMessage(WAKE_PROBE_MS);
      }
    }

    close() {
      this._hangUp();
      this._stopPolling();
      this._views.forEach((view) => view.watchers.clear());
      this._views.clear();
      this._listenForWaking("removeEventListener");
      this._setState("closed");
    }

    _listenForWaking(method) {
      if (typeof document !== "object") return;
      document[method]("visibilitychange", this._wake);
      window[method]("online", this._wake);
      window[method]("pageshow", this._wake);
    }

    _setState(state) {
      if (state === this.state) return;
      this.state = state;
      Array.from(this._stateListeners).forEach((listener) => tell(listener, state));
    }

    /** Asks a token function once, and again only after the server has refused its token. */
    _currentToken() {
      if (!this._token) {
        const { token } = this._options;
        this._token = Promise.resolve().then(typeof token === "function" ? token : () => token);
        this._token.catch(() => (this._token = null));
      }
      return this._token;
    }

    /** Rejects with the code `unreachable` unless Rankcast itself answered; a proxy's error page is no answer. */
    async _fetch(method, path, body, extraHeaders) {
      const abort = new AbortController();
      const timer = setTimeout(() => abort.abort(), REQUEST_MS);
      try {
        const token = await this._currentToken();
        const headers = Object.assign({}, extraHeaders);
        if (token) headers.Authorization = `Bearer ${token}`;
        if (body) headers["Content-Type"] = "application/json";
        const content = body instanceof Blob ? body : body && JSON.stringify(body);
        const init = { method, headers, body: content, cache: "no-store", signal: abort.signal };
        const response = await fetch(this.url + path, init);
        const text = await response.text();
        const data = text ? parse(text) : null;
        if (response.status < 400) return { response, data };
        if (response.status === 401) this._token = null;
        const error = new RankcastError(data.error.code, data.error.message, response.status);
        error.details = data.error;
        error.retryAfter = Number(response.headers.get("Retry-After")) || undefined;
        return { response, error };
      } catch (cause) {
        throw Object.assign(new RankcastError("unreachable", `Rankcast does not answer at ${this.url}.`), { cause });
      } finally {
        clearTimeout(timer);
      }
    }

    _usesSockets() {
      return this._WebSocket && this._options.transport !== "polling";
    }

    _start() {
      this._started = true;
      this._stopPolling();
      if (this._usesSockets()) this._open();
      else this._poller = new Poller(this);
    }

    _stopPolling() {
      if (this._poller) this._poller.stop();
      this._poller = null;
    }

    _open() {
      this._hangUp();
      let socket;
      try {
        socket = this._socket = new this._WebSocket(`${this.url.replace(/^http/, "ws")}/v1/ws`);
      } catch (forbidden) {
        return this._lost();
      }
      const whileCurrent = (handler) => (value) => this._socket === socket && handler(value);
      const lost = whileCurrent(() => this._lost());
      const greet = whileCurrent((token) => {
        this._greeted = true;
        if (token) this._send({ type: "auth", token });
        this._views.forEach((view) => this._subscribe(view));
        if (!this._views.size) this._heard();
      });
      socket.onopen = () => this._currentToken().then(greet, lost);
      socket.onmessage = whileCurrent((event) => this._receive(parse(event.data)));
      socket.onclose = socket.onerror = lost;
      this._expectMessage(FIRST_MESSAGE_MS);
    }

    _hangUp() {
      clearTimeout(this._timer);
      const socket = this._socket;
      this._socket = this._liveSince = null;
      this._greeted = this._tokenRefused = false;
      if (socket) socket.close();
    }

    _lost(timedOut) {
      if (!this._liveSince) this._failures += timedOut ? FAILURES_BEFORE_POLLING : 1;
      else if (Date.now() - this._liveSince > STEADY_MS) this._drops = 0;
      this._hangUp();
      const polling = this.state === "polling";
      const longest = polling ? LONGEST_RETRY_WHILE_POLLING_MS : LONGEST_RETRY_MS;
      this._timer = setTimeout(() => this._open(), backOff(this._drops++, longest));
      if (!this._poller && this._failures >= FAILURES_BEFORE_POLLING && this._options.transport !== "websocket") {
        this._poller = new Poller(this);
      }
      if (!polling) this._setState("reconnecting");
    }

    _expectMessage(withinMs) {
      clearTimeout(this._timer);
      this._timer = setTimeout(() => this._lost(true), withinMs);
    }

    _heard() {
      this._liveSince = this._liveSince || Date.now();
      this._failures = 0;
      this._stopPolling();
      this._expectMessage(this._options.silenceTimeout);
      this._setState("live");
    }

    _send(message) {
      if (this._greeted && this._socket.readyState === 1) this._socket.send(JSON.stringify(message));
    }

    _subscribe(view) {
      if (this._views.get(view.path) === view)
        this._send({ type: "subscribe", path: view.path, players: view.players });
    }

    _receive(message) {
      this._heard();
      const view = this._views.get(message.path);
      // Once its token is refused, a socket is sent what anyone may see, which is not what was asked for.
      if (message.type === "update" && view && !this._tokenRefused) {
        view.etag = null;
        view.update(message.leaderboard, message.status, message.data);
      } else if (message.type === "error") {
        this._refused(view, new RankcastError(message.error.code, message.error.message), "path" in message);
      }
    }

    _refused(view, error, hasPath) {
      if (error.code === "unauthorized" && typeof this._options.token === "function") {
        this._token = null;
        this._lost();
      } else if (error.code === "unauthorized" && !hasPath) {
        this._tokenRefused = true;
      } else if (view && (error.code === "too_many" || error.code === "internal")) {
        const socket = this._socket;
        const again = () => this._socket === socket && this._subscribe(view);
        const timer = setTimeout(again, backOff(Infinity, LONGEST_RETRY_MS));
        if (timer.unref) timer.unref();
      }
      // An error without a path, such as a bad token, concerns every view.
      if (view) view.fail(error);
      else if (!hasPath) this._views.forEach((watched) => watched.fail(error));
    }
  }

  exports.connect = (options) => new Client(options);
  exports.paths = paths;
  exports.parse = parse;
  exports.RankcastError = RankcastError;
})(typeof module === "object" && module.exports ? module.exports : (self.Rankcast = {}));
