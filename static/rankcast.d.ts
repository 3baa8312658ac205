/** Types of rankcast.js, which is the global `Rankcast` in a page and a CommonJS module under Node. */
export as namespace Rankcast;

/** A number, or a string of its digits where a double would change it. `String(value)` is always exact. */
export type Exact = number | string;

export type Status = "live" | "updating" | "frozen" | "final";

/** `live`: on a WebSocket. `polling`: served by GETs until one works. `reconnecting`: what is shown may be stale. */
export type State = "connecting" | "live" | "polling" | "reconnecting" | "closed";

export interface Row {
  rank: number;
  player_id: string;
  name: string;
  score: Exact;
  /** `null` where a `:min`, `:max` or `:latest` value was never given. */
  tie_breakers?: (Exact | null)[];
  avatar?: string;
  country?: string;
  metadata?: Record<string, unknown>;
  group?: string;
  team_id?: string;
  /** By name, the tie-breakers included. */
  stats?: Record<string, Exact | null>;
  details?: Record<string, unknown>;
  zone?: string;
  /** In a league's first window, once the player is placed. */
  tier?: string;
  cohort?: number;
  /** This and the rest are a tournament's. */
  played?: number;
  /** The rank without the last match, or `null` for a player who had no result before it. */
  previous_rank?: number | null;
  match_point?: boolean;
  champion?: boolean;
  /** With `matches` in the query: the table's last matches, oldest first. */
  matches?: MatchScore[];
}

/** A player's part in one match of a tournament. */
export interface MatchScore {
  match_id: string;
  points: Exact | null;
  placement: number | null;
  /** False for a discard, and where there are no points. */
  counted: boolean;
  provisional?: boolean;
  /** With `ranks` in the query: the rank after this match, or `null` before the player's first result. */
  rank?: number | null;
}

export interface PlayerView extends Row {
  players: number;
  top_percent: number;
  exact: boolean;
  /** By how much an approximate rank may be off. */
  rank_error?: number;
  above: Row[];
  below: Row[];
}

export interface PlayerStandings {
  player_id: string;
  name: string;
  country?: string;
  avatar?: string;
  metadata?: Record<string, unknown>;
  /** By leaderboard, as each was asked for. */
  standings: Record<string, Row | null>;
}

export interface PeriodStanding {
  period: string;
  window: string;
  rank: number;
  score: Exact;
  players: number;
  status: Status;
}

export interface Leaderboard {
  leaderboard: string;
  title: string;
  players: number;
  status: Status;
  starts_at: string | null;
  ends_at: string | null;
  /** For a scheduled period: when the next one starts. */
  next_starts_at?: string;
  /** While frozen: how many have been revealed from the bottom. */
  revealed?: number;
  /** Of a closed period's table, from 1. */
  revision?: number;
  /** Of the board's definition, once that has been changed. */
  board_revision?: number;
}

/** One player's part in a match. */
export interface Result {
  player_id: string;
  /** A string of digits is sent as it is, so it loses none. Optional where the board has a `points` table. */
  points?: Exact;
  placement?: number;
  stats?: Record<string, number>;
  details?: Record<string, unknown>;
  tie_breakers?: Record<string, number>;
  name?: string;
  avatar?: string;
  country?: string;
  metadata?: Record<string, unknown>;
  group?: string;
  team_id?: string;
  team_name?: string;
  team_avatar?: string;
}

export interface Match {
  match_id: string;
  results: Result[];
  board?: string;
  season?: string;
  /** RFC 3339, with an offset. */
  occurred_at?: string;
  /** On a tournament, while the match is on: a number that grows with each report. */
  provisional?: number;
}

/** The answer to a report. */
export interface Receipt {
  accepted: number;
  /** Whether the report waited, and its results were ranked in time. */
  ranked: boolean;
  standings?: Row[];
  not_counted?: NotCounted[];
}

/** A result that adds nothing to a leaderboard that it was meant for. */
export interface NotCounted {
  match_id: string;
  player_id: string;
  reason: "repeat" | "held" | "voided" | "replaced" | "closed" | "overflow";
}

export interface Split {
  country?: string;
  group?: string;
  team_id?: string;
}

/** What every view of a leaderboard takes. */
export interface ViewQuery {
  /** Reads the period this many before the one that is named. */
  ago?: number;
  /** An earlier table of a closed period. It takes the report key. */
  revision?: number;
}

/** What every view of rows takes. */
export interface RowsQuery extends ViewQuery, Split {
  /** On a tournament: how many of the last matches each row lists. */
  matches?: number;
  /** Adds the rank after each of those matches. */
  ranks?: boolean;
}

/** A view's path, which carries the type of its data. Any string will do in its place. */
export type Path<Data> = string & { readonly data?: Data };

export interface Update<Data> {
  path: string;
  /** `board:period`. It changes when a window rolls over. */
  leaderboard: string;
  status: Status;
  /** The whole view, as a GET would return it. */
  data: Data;
}

export class RankcastError extends Error {
  /** The server's error code, or `unreachable`. */
  code: string;
  /** The HTTP status, if the error came over HTTP. */
  status?: number;
  /** The answer's whole `error` object, which for some calls has more than a code and a message. */
  details?: Record<string, unknown>;
  /** The seconds that the server asked the caller to wait. */
  retryAfter?: number;
}

/** A viewer token or key, or a function that gets one. The function is called again when its token is refused. */
export type Token = string | (() => string | Promise<string>);

export interface Options {
  /** The server. Default: the page's origin. */
  url?: string;
  token?: Token;
  /** Default `auto`: a WebSocket, and polling while there is none. */
  transport?: "auto" | "websocket" | "polling";
  /** Default: the global one. Without any, the client polls. */
  WebSocket?: new (url: string) => unknown;
  /** Milliseconds between polls. Default 1500. */
  pollInterval?: number;
  /** Milliseconds without a message or heartbeat after which a connection counts as dead. Default 25000. */
  silenceTimeout?: number;
  /** Milliseconds for which `report` sends again. Default 60000. */
  retryFor?: number;
}

export interface SubscribeOptions {
  /** Default: a warning on the console. A refused view is asked for again on the next connection. */
  onError?: (error: RankcastError) => void;
  /** For a friends view: the players, when they are too many for the path. */
  players?: string[];
}

/** A successful HTTP answer. */
export interface Answer<Data> {
  status: number;
  headers: { get(name: string): string | null };
  /** The JSON body, or `null` without one. */
  data: Data;
  /** For a later `If-Match` or `If-None-Match`. */
  etag: string | null;
  /** The path of a list's next page. */
  next: string | null;
}

export interface Client {
  readonly url: string;
  readonly state: State;
  /** Calls `onUpdate` with the view now and whenever it changes. Returns a function that ends the subscription. */
  subscribe<Data = unknown>(
    path: Path<Data>,
    onUpdate: (update: Update<Data>) => void,
    options?: SubscribeOptions,
  ): () => void;
  /** Calls `listener` now and on each change of state. Returns a function that removes it. */
  onState(listener: (state: State) => void): () => void;
  /** Reads once. Rejects with a RankcastError. */
  get<Data = unknown>(path: Path<Data>): Promise<Data>;
  /** Any call of the HTTP API, with the client's token. Rejects with a RankcastError. */
  request<Data = unknown>(method: string, path: string, body?: object, headers?: Record<string, string>): Promise<Data>;
  /** `request`, but resolves to the whole answer, with its status and headers. */
  exchange<Data = unknown>(
    method: string,
    path: string,
    body?: object,
    headers?: Record<string, string>,
  ): Promise<Answer<Data>>;
  /** Reads a paged list whole, by following each page's `Link` header. */
  list<Item = unknown>(path: Path<Item[]>): Promise<Item[]>;
  /** Reports with the report key as the token, so only on a server. Sends again after no answer, 429, 502, 503 or 504. */
  report(matches: Match | Match[], options?: { wait?: boolean }): Promise<Receipt>;
  /** Changes the token and subscribes again with it. */
  setToken(token: Token | undefined): void;
  /** Checks the connection now. In a page this happens by itself on waking and on coming online. */
  wake(): void;
  close(): void;
}

/** Makes a client. It opens its one connection at the first subscription. */
export function connect(options?: Options): Client;

export const paths: {
  top(leaderboard: string, query?: RowsQuery & { limit?: number; offset?: number }): Path<Row[]>;
  /** Pushed data is `null` while the player has no standing. */
  player(leaderboard: string, id: string, query?: RowsQuery & { around?: number }): Path<PlayerView | null>;
  /** The player's own cohort in a league. Pushed data is `null` until they are placed. */
  cohort(leaderboard: string, id: string, query?: Omit<RowsQuery, keyof Split>): Path<Row[] | null>;
  friends(leaderboard: string, query?: RowsQuery & { player?: string[] }): Path<Row[]>;
  /** Up to 20 players whose names start so, exact names first. For `get`; it is not pushed. */
  search(leaderboard: string, name: string, query?: Split): Path<Row[]>;
  /** A player's standing in each period, newest first. For `get`; it is not pushed. */
  history(
    board: string,
    id: string,
    query?: { window?: string; limit?: number; offset?: number },
  ): Path<PeriodStanding[]>;
  /** A player's profile, with their row on each of up to 20 leaderboards. */
  standings(id: string, leaderboards: string[]): Path<PlayerStandings>;
  splits(leaderboard: string, query?: ViewQuery): Path<{ [Field in keyof Split]?: string[] }>;
  leaderboard(leaderboard: string, query?: ViewQuery): Path<Leaderboard>;
};

/** JSON.parse, except that a number which a double would change becomes a string of its digits. */
export function parse(text: string): unknown;
