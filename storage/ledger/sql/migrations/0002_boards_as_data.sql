-- A `board` is a board's key, and a `leaderboard` a leaderboard's key. `totals` alone goes by tables.

ALTER TABLE positions ADD COLUMN seal text NOT NULL DEFAULT ''; -- of the message before the position

-- The board comes first in the key, so that one board's results can be gone through alone.
-- `periods` is set on the first result of each revision of a match, which makes the list of the latest matches.
ALTER TABLE results DROP CONSTRAINT results_pkey, ADD PRIMARY KEY (board, match_id, who, revision), ADD COLUMN periods text[];
UPDATE results SET periods = '{}' WHERE (board, match_id, who, revision) IN (
    SELECT first.* FROM boards, unnest(recent) AS id, LATERAL (
        SELECT board, match_id, who, revision FROM results WHERE (board, match_id) = (name, id) ORDER BY revision DESC LIMIT 1
    ) AS first
);
CREATE INDEX ON results (board, received_at, seq) WHERE periods IS NOT NULL;
-- A provisional result's `who` ends in 8 bytes that hold its number.
CREATE INDEX ON results (received_at, part, seq) WHERE length(who) % 16 = 8;
CREATE INDEX ON entries (board) WHERE board IS NOT NULL;

-- A void of format 1 does not say whether a replacement came with it. It is an array of four, with the revision in its
-- bytes 4 to 11, and gains a fifth element: true.
UPDATE markers SET record = set_byte(record, 0, 149) || '\xc3'::bytea
WHERE starts_with(subject, 'void ') AND EXISTS (
    SELECT FROM results
    WHERE board = split_part(substr(subject, 6), ':', 1) AND match_id = substr(subject, strpos(subject, ':') + 1)
    AND int8send(revision) = substring(markers.record FROM 4 FOR 8)
);

-- The ranking rules of the boards that had results before definitions were stored. A board of that name adopts them.
ALTER TABLE boards RENAME TO undefined_boards;
ALTER TABLE undefined_boards DROP COLUMN recent;

-- A copy of the log's catalog, so that a backup has the boards and a lost log can be given them again.
CREATE TABLE catalog (digest bytea PRIMARY KEY, record bytea NOT NULL);

-- Each time that rankcast.toml was applied: where it was, and its boards in JSON.
CREATE TABLE applied_files (revision bigint PRIMARY KEY, place text NOT NULL, boards text NOT NULL);

-- What a change took to be true when it was drafted. Two changes cannot both start from the same state.
CREATE TABLE premises (premise text PRIMARY KEY, revision bigint NOT NULL);

-- `elsewhere` has leaderboards on which Redis may hold the player, though their history does not name them.
ALTER TABLE doubts RENAME TO repairs;
ALTER TABLE repairs ADD COLUMN elsewhere text[] NOT NULL DEFAULT '{}';
ALTER TABLE totals RENAME COLUMN leaderboard TO table_name;
ALTER TABLE totals RENAME COLUMN notes TO extras;

-- `countries` has, by board, a country that only that board shows.
ALTER TABLE profiles ADD COLUMN countries jsonb;

-- When fields that a delayed result brought to a profile are to become public.
CREATE TABLE publications (due_at bigint, player_id text COLLATE "C", PRIMARY KEY (due_at, player_id));
CREATE INDEX ON publications (player_id);

-- Work that is too large for one batch: refolding a board or a period, or purging a deleted board.
CREATE TABLE jobs (
    subject text COLLATE "C" PRIMARY KEY,
    kind text NOT NULL,
    revision bigint NOT NULL,
    listed boolean NOT NULL DEFAULT false
);
CREATE TABLE job_players (subject text COLLATE "C", player_id text COLLATE "C", PRIMARY KEY (subject, player_id));

-- Profiles now keep what came behind a freeze to its board.
INSERT INTO job_players SELECT DISTINCT '', player_id FROM withheld;
INSERT INTO jobs SELECT '', 'players', 0, true WHERE EXISTS (SELECT FROM job_players);

-- Each says which table readers are to be given from now on. A lane makes a switch once it has passed its positions.
CREATE TABLE switches (
    id bigint PRIMARY KEY,
    kind text NOT NULL,
    subject text COLLATE "C" NOT NULL,
    number bigint NOT NULL,
    positions bigint[] NOT NULL
);
CREATE INDEX ON switches (subject, id);
INSERT INTO switches SELECT row_number() OVER (), 'final', leaderboard, 1, '{}' FROM periods WHERE is_final;

-- Closed periods, by family name, that must be ranked, or ranked again. `changes` counts the batches that said so.
CREATE TABLE unranked (
    family text COLLATE "C" PRIMARY KEY,
    board text COLLATE "C" NOT NULL,
    changes bigint NOT NULL DEFAULT 1,
    awaits_thaw boolean NOT NULL DEFAULT false
);
INSERT INTO unranked (family, board)
SELECT DISTINCT coalesce(source || substr(leaderboard, strpos(leaderboard, ':')), leaderboard), coalesce(source, name)
FROM periods JOIN (SELECT name, rules::jsonb ->> 'teams_of' AS source FROM undefined_boards) AS boards
ON name = split_part(leaderboard, ':', 1) WHERE edition IS DISTINCT FROM changes OR NOT is_final;

-- Every revision of a closed leaderboard's table is kept. `ahead` is set under dense ranks: the players who rank above.
DELETE FROM finals WHERE leaderboard IN (SELECT leaderboard FROM periods WHERE NOT is_final);
DROP INDEX finals_leaderboard_edition_player_id_split_idx;
ALTER TABLE finals RENAME COLUMN edition TO revision;
ALTER TABLE finals RENAME COLUMN notes TO extras;
ALTER TABLE finals ADD COLUMN ahead bigint;
UPDATE finals SET revision = 1 WHERE revision <> 1;
UPDATE finals SET ahead = counted.ahead FROM (
    SELECT leaderboard, split, position, min(position) OVER (PARTITION BY leaderboard, split, rank) AS ahead FROM finals
    WHERE split_part(leaderboard, ':', 1) IN (SELECT name FROM undefined_boards WHERE rules::jsonb ->> 'ties' = 'dense')
) AS counted WHERE (finals.leaderboard, finals.split, finals.position) = (counted.leaderboard, counted.split, counted.position);
-- A query that uses this expression cannot use the primary key, so it finds a player at once whatever the statistics say.
CREATE INDEX ON finals (player_id, (leaderboard || ''), revision);

CREATE TABLE final_revisions (
    leaderboard text COLLATE "C",
    revision bigint,
    ranking bigint NOT NULL,
    ranked bigint NOT NULL, -- how many players it had when it was written
    PRIMARY KEY (leaderboard, revision)
);
CREATE TABLE final_splits (
    leaderboard text COLLATE "C",
    revision bigint,
    split text COLLATE "C",
    players bigint NOT NULL,
    PRIMARY KEY (leaderboard, revision, split)
);
INSERT INTO final_splits SELECT leaderboard, 1, split, count(*) FROM finals GROUP BY leaderboard, split;
INSERT INTO final_revisions SELECT leaderboard, 1, 0, coalesce(players, 0)
FROM periods LEFT JOIN (SELECT * FROM final_splits WHERE split = '') AS whole USING (leaderboard) WHERE is_final;

-- Erased players who are still to be taken out of final tables, and erasures that the log has yet to be trimmed past.
CREATE TABLE erased_players (player_id text COLLATE "C" PRIMARY KEY);
ALTER TABLE erasures ADD COLUMN part smallint, ADD COLUMN seq bigint;
CREATE INDEX ON erasures (part) WHERE part IS NOT NULL;

-- `changed_at` is kept up only once a period has ended. `check_at` is when to see next whether it is due to close.
ALTER TABLE periods DROP COLUMN changes, DROP COLUMN edition, DROP COLUMN is_final, DROP COLUMN reopened_at,
    ADD COLUMN began_at bigint, ADD COLUMN check_at bigint, ADD COLUMN is_checked boolean NOT NULL DEFAULT false;
UPDATE periods SET began_at = changed_at, check_at = 0;
ALTER TABLE periods ALTER COLUMN began_at SET NOT NULL;
CREATE INDEX ON periods (check_at) WHERE check_at IS NOT NULL;

ALTER TABLE rejected ADD COLUMN board text COLLATE "C";
ALTER TABLE reviews ADD COLUMN board text COLLATE "C";

ALTER TABLE changes DROP CONSTRAINT changes_pkey, ADD COLUMN match_id text, ADD COLUMN adjustment_id text,
    ADD COLUMN points text, ADD COLUMN made_by text, ADD COLUMN line integer NOT NULL DEFAULT 0, ADD PRIMARY KEY (revision, line);
