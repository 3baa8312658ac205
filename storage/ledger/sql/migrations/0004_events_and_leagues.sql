-- An event is written with the change that makes it true, and gets its `id` at `shows_at`. That is NULL while the
-- event waits for a freeze to end, or for the audience's lane to make the `switch` to a final table.
-- Ids are microseconds on PostgreSQL's clock, so a restored backup never gives one out again.
CREATE TABLE events (
    written bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id bigint,
    type text NOT NULL,
    at bigint NOT NULL,
    shows_at bigint,
    switch bigint,
    board text COLLATE "C" NOT NULL,
    leaderboard text NOT NULL,
    player_id text COLLATE "C",
    other_id text COLLATE "C",
    data text NOT NULL
);
CREATE UNIQUE INDEX ON events (id) WHERE id IS NOT NULL;
CREATE INDEX ON events (type, id) WHERE id IS NOT NULL;
CREATE INDEX ON events (shows_at, board) WHERE id IS NULL;
CREATE INDEX ON events (player_id) WHERE player_id IS NOT NULL;
CREATE INDEX ON events (other_id) WHERE other_id IS NOT NULL;

-- The webhooks of the file that was last applied. `position` is the id of the last event that one has taken.
CREATE TABLE webhooks (
    name text PRIMARY KEY,
    url text NOT NULL,
    types text[] NOT NULL,
    position bigint NOT NULL,
    failures integer NOT NULL DEFAULT 0,
    last_error text,
    last_error_at bigint
);

ALTER TABLE totals ADD COLUMN cohort text;

-- Each player of each period of a league. The row waits, without a tier, until the log has their placement.
-- When a total first changes after its period's end, `end_key` keeps what it was, and `end_table` where it stood.
-- `next_tier` is set once the cohort's moves are decided.
CREATE TABLE league_players (
    arrival bigint GENERATED ALWAYS AS IDENTITY,
    starts_at bigint NOT NULL,
    cohort integer,
    part smallint NOT NULL,
    is_late boolean NOT NULL,
    player_id text COLLATE "C",
    leaderboard text COLLATE "C",
    tier text COLLATE "C",
    next_tier text,
    end_table text COLLATE "C",
    end_key bytea,
    PRIMARY KEY (player_id, leaderboard)
);
CREATE INDEX ON league_players (leaderboard, is_late, arrival) WHERE tier IS NULL;
CREATE INDEX ON league_players (leaderboard, tier, cohort) WHERE tier IS NOT NULL;
CREATE INDEX ON league_players (leaderboard, cohort) WHERE tier IS NOT NULL AND next_tier IS NULL;
