-- Times are Unix milliseconds. A `record` is a log record, byte for byte. `part` and `seq` are its place in the log.

-- The next offset to record. It commits with the rows, which is what makes each record count once.
CREATE TABLE positions (part smallint PRIMARY KEY, position bigint NOT NULL);

-- Where the ledger stood at some past times: everything before such a position had been received by then.
CREATE TABLE checkpoints (at bigint, part smallint, position bigint NOT NULL, PRIMARY KEY (at, part));

-- `who` is a digest, so that erasing a player (player_id and record become NULL) keeps each result's identity.
CREATE TABLE results (
    seq bigint NOT NULL,
    revision bigint NOT NULL,
    received_at bigint NOT NULL,
    fingerprint bigint NOT NULL,
    part smallint NOT NULL,
    board text COLLATE "C" NOT NULL,
    match_id text COLLATE "C" NOT NULL,
    who bytea NOT NULL,
    player_id text COLLATE "C",
    record bytea,
    PRIMARY KEY (match_id, board, who, revision)
);
CREATE INDEX ON results (player_id);

-- The rest of each player's history: profile changes, adjustments and verdicts.
CREATE TABLE entries (
    part smallint,
    seq bigint,
    player_id text COLLATE "C" NOT NULL,
    board text,
    adjustment_id text,
    record bytea NOT NULL,
    PRIMARY KEY (part, seq)
);
CREATE INDEX ON entries (player_id);
CREATE INDEX ON entries (board, adjustment_id) WHERE adjustment_id IS NOT NULL;

CREATE TABLE markers (
    part smallint,
    seq bigint,
    subject text COLLATE "C" NOT NULL,
    record bytea NOT NULL,
    PRIMARY KEY (part, seq)
);
CREATE INDEX ON markers (subject);

CREATE TABLE erasures (revision bigint PRIMARY KEY);

-- Players whom the apply worker must refold. For a repeat it need not, if it saw the repeat too.
CREATE TABLE doubts (
    part smallint,
    seq bigint,
    player_id text COLLATE "C",
    repeat boolean NOT NULL,
    PRIMARY KEY (part, seq, player_id)
);

-- Players whose standings may have changed behind a freeze. They become doubts when it ends.
CREATE TABLE withheld (part smallint, player_id text COLLATE "C", PRIMARY KEY (part, player_id));

-- `key` sorts best first. It is NULL for a bonus that has no result to add to.
CREATE TABLE totals (
    leaderboard text COLLATE "C",
    player_id text COLLATE "C",
    key bytea,
    notes bytea,
    group_id text,
    team_id text,
    PRIMARY KEY (leaderboard, player_id)
) WITH (fillfactor = 85);

CREATE TABLE profiles (player_id text COLLATE "C" PRIMARY KEY, country text, profile bytea NOT NULL);

-- The ranking rules that a board's totals were folded under, and its latest matches, newest first.
CREATE TABLE boards (name text PRIMARY KEY, rules text NOT NULL, recent text[] NOT NULL DEFAULT '{}');

-- `changes` counts the batches that touched a leaderboard. `edition` is that count when its finals were written.
CREATE TABLE periods (
    leaderboard text COLLATE "C" PRIMARY KEY,
    changed_at bigint NOT NULL,
    changes bigint NOT NULL DEFAULT 1,
    edition bigint,
    is_final boolean NOT NULL DEFAULT false,
    reopened_at bigint
);

-- Closed leaderboards, ranked once so that any rank is one index look-up. `split` is '' or like 'country=FR'.
CREATE TABLE finals (
    edition bigint,
    position bigint,
    rank bigint NOT NULL,
    leaderboard text COLLATE "C",
    split text COLLATE "C",
    player_id text COLLATE "C" NOT NULL,
    key bytea NOT NULL,
    notes bytea,
    PRIMARY KEY (leaderboard, edition, split, position)
);
CREATE INDEX ON finals (leaderboard, edition, player_id, split);

CREATE TABLE rejected (
    id bytea PRIMARY KEY,
    at bigint NOT NULL,
    part smallint NOT NULL,
    reason text NOT NULL,
    player_id text COLLATE "C",
    closed text COLLATE "C", -- the closed leaderboard that it did not reach, if that is the reason
    record bytea NOT NULL
);
CREATE INDEX ON rejected (at);
CREATE INDEX ON rejected (player_id);
CREATE INDEX ON rejected (closed) WHERE closed IS NOT NULL;

CREATE TABLE reviews (
    id text PRIMARY KEY,
    at bigint NOT NULL,
    player_id text COLLATE "C" NOT NULL,
    record bytea NOT NULL,
    seq bigint NOT NULL,
    decided boolean NOT NULL DEFAULT false
);
CREATE INDEX ON reviews (player_id);
CREATE INDEX ON reviews (at) WHERE NOT decided;

-- The audit trail.
CREATE TABLE changes (
    revision bigint PRIMARY KEY,
    at bigint NOT NULL,
    action text NOT NULL,
    board text,
    target text,
    reason text
);
CREATE INDEX ON changes (target);

-- A change goes to several partitions, and no log writes to them atomically. It waits here until all have it.
CREATE TABLE outbox (revision bigint PRIMARY KEY, idempotency_key text UNIQUE, request bytea, records bytea);
CREATE INDEX ON outbox (revision) WHERE records IS NOT NULL;
