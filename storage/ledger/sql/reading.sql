-- name: prepare_migrations
SELECT pg_advisory_xact_lock(7263001);
CREATE TABLE IF NOT EXISTS migrations (version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now());

-- name: schema_version
SELECT coalesce(max(version), 0) FROM migrations;

-- name: note_migration
INSERT INTO migrations (version) VALUES ($1);

-- name: lock_maintenance
SELECT pg_try_advisory_lock(7263002);

-- name: unlock_maintenance
SELECT pg_advisory_unlock(7263002);

-- name: positions
SELECT part, position FROM positions;

-- name: bookmarks
SELECT part, position, seal FROM positions;

-- name: lock_positions
LOCK TABLE positions IN EXCLUSIVE MODE;

-- name: open_positions
INSERT INTO positions SELECT part, $2 FROM generate_series(0, $1 - 1) AS part
WHERE NOT EXISTS (SELECT FROM positions) ON CONFLICT DO NOTHING;

-- name: markers
SELECT wanted.part, seq, record
FROM unnest($1::smallint[], $2::bigint[], $3::bigint[]) AS wanted (part, start, stop), LATERAL (
    SELECT seq, record FROM markers WHERE part = wanted.part AND seq >= start AND seq < stop ORDER BY seq
) AS found ORDER BY seq;

-- name: histories
SELECT player_id, seq, record FROM results WHERE player_id = ANY ($1)
UNION ALL SELECT player_id, seq, record FROM entries WHERE player_id = ANY ($1);

-- name: players_after
(SELECT DISTINCT player_id FROM results WHERE player_id > $1 ORDER BY 1 LIMIT $2)
UNION (SELECT DISTINCT player_id FROM entries WHERE player_id > $1 ORDER BY 1 LIMIT $2)
ORDER BY 1 LIMIT $2;

-- name: players_of_board
SELECT player_id FROM results WHERE board = $1 AND player_id IS NOT NULL
UNION SELECT player_id FROM entries WHERE board = $1;

-- name: boards_with_results
SELECT key FROM unnest($1::text[]) AS key, LATERAL (
    (SELECT FROM results WHERE board = key) UNION ALL (SELECT FROM entries WHERE board = key) LIMIT 1
) AS found;

-- name: repairs
SELECT wanted.part, found.*
FROM unnest($1::smallint[], $2::bigint[], $3::text[], $4::bigint[]) AS wanted (part, seq, player_id, stop), LATERAL (
    SELECT seq, player_id, repeat, elsewhere FROM repairs
    WHERE part = wanted.part AND (seq, player_id) > (wanted.seq, wanted.player_id COLLATE "C") AND seq < stop
    ORDER BY seq, player_id LIMIT $5
) AS found;

-- name: withheld
SELECT player_id FROM withheld;

-- name: estimate_rows
-- The first is as old as the last ANALYZE, and a crash resets the second.
SELECT greatest(reltuples, pg_stat_get_live_tuples(oid))::bigint FROM pg_class WHERE oid = $1::text::regclass;

-- name: all_profiles
SELECT player_id, profile FROM profiles;

-- name: fingerprints_since
-- `who` is the digest of the player or team, and then on a team's result that of the scorer. A provisional result's is longer.
SELECT part, seq, board, match_id, fingerprint, CASE WHEN length(who) = 32 THEN substring(who FROM 17) END
FROM results WHERE received_at >= $1 AND revision = 0;

-- name: add_checkpoint
INSERT INTO checkpoints SELECT $1, part, position FROM positions
WHERE (SELECT sum(position) FROM positions) IS DISTINCT FROM
      (SELECT sum(position) FROM checkpoints WHERE at = (SELECT max(at) FROM checkpoints))
ON CONFLICT DO NOTHING;

-- name: checkpoint
SELECT part, position FROM checkpoints WHERE at = (SELECT max(at) FROM checkpoints WHERE at <= $1);

-- name: last_checkpoint_at
SELECT max(at) FROM checkpoints;

-- name: forget_trimmed
WITH starts (part, position) AS (SELECT * FROM unnest($1::smallint[], $2::bigint[])),
     repairs AS (DELETE FROM repairs USING starts WHERE repairs.part = starts.part AND seq < starts.position << $3)
DELETE FROM checkpoints WHERE at < (SELECT max(at) FROM checkpoints WHERE at <= $4);

-- name: trimmed_erasures
SELECT revision FROM erasures JOIN unnest($1::smallint[], $2::bigint[]) AS starts (part, position) USING (part)
WHERE part IS NOT NULL AND seq < position << $3;

-- name: forget_erasure_places
UPDATE erasures SET part = NULL, seq = NULL WHERE revision = ANY ($1);

-- name: first_results
SELECT given.n - 1, record
FROM unnest($1::text[], $2::text[], $3::bytea[], $4::bigint[]) WITH ORDINALITY AS given (board, match_id, who, revision, n),
LATERAL (
    SELECT record FROM results
    WHERE (board, match_id, who, revision) = (given.board, given.match_id, given.who, given.revision) LIMIT 1
) AS found;
