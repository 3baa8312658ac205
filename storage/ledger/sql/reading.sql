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

-- name: lock_positions
LOCK TABLE positions IN EXCLUSIVE MODE;

-- name: open_positions
INSERT INTO positions SELECT part, $2 FROM generate_series(0, $1 - 1) AS part
WHERE NOT EXISTS (SELECT FROM positions) ON CONFLICT DO NOTHING;

-- name: rules
SELECT name, rules FROM boards;

-- name: markers
SELECT seq, record FROM markers WHERE part = $1 AND seq >= $2 AND seq < $3 ORDER BY seq;

-- name: histories
SELECT player_id, seq, record FROM results WHERE player_id = ANY ($1)
UNION ALL SELECT player_id, seq, record FROM entries WHERE player_id = ANY ($1);

-- name: players_after
(SELECT DISTINCT player_id FROM results WHERE player_id > $1 ORDER BY 1 LIMIT $2)
UNION (SELECT DISTINCT player_id FROM entries WHERE player_id > $1 ORDER BY 1 LIMIT $2)
ORDER BY 1 LIMIT $2;

-- name: doubts
SELECT wanted.part, found.*
FROM unnest($1::smallint[], $2::bigint[], $3::text[], $4::bigint[]) AS wanted (part, seq, player_id, stop), LATERAL (
    SELECT seq, player_id, repeat FROM doubts
    WHERE part = wanted.part AND (seq, player_id) > (wanted.seq, wanted.player_id COLLATE "C") AND seq < stop
    ORDER BY seq, player_id LIMIT $5
) AS found;

-- name: estimate_rows
-- The first is as old as the last ANALYZE, and a crash resets the second.
SELECT greatest(reltuples, pg_stat_get_live_tuples(oid))::bigint FROM pg_class WHERE oid = $1::text::regclass;

-- name: totals_of
SELECT player_id, key, notes, CASE WHEN $2 THEN (SELECT profile FROM profiles WHERE player_id = totals.player_id) END
FROM totals WHERE leaderboard = $1;

-- name: all_profiles
SELECT player_id, profile FROM profiles;

-- name: fingerprints_since
SELECT part, seq, match_id, fingerprint FROM results WHERE received_at >= $1 AND revision = 0;

-- name: add_checkpoint
INSERT INTO checkpoints SELECT $1, part, position FROM positions
WHERE (SELECT sum(position) FROM positions) IS DISTINCT FROM
      (SELECT sum(position) FROM checkpoints WHERE at = (SELECT max(at) FROM checkpoints))
ON CONFLICT DO NOTHING;

-- name: checkpoint
SELECT part, position FROM checkpoints WHERE at = (SELECT max(at) FROM checkpoints WHERE at <= $1);

-- name: forget_trimmed
WITH starts (part, position) AS (SELECT * FROM unnest($1::smallint[], $2::bigint[])),
     doubts AS (DELETE FROM doubts USING starts WHERE doubts.part = starts.part AND seq < starts.position << $3)
DELETE FROM checkpoints WHERE at < (SELECT max(at) FROM checkpoints WHERE at <= $4);

-- name: periods
SELECT leaderboard, changed_at, changes, edition, is_final FROM periods;

-- name: first_results
SELECT given.n - 1, record
FROM unnest($1::text[], $2::text[], $3::bytea[], $4::bigint[]) WITH ORDINALITY AS given (board, match_id, who, revision, n),
LATERAL (
    SELECT record FROM results
    WHERE (match_id, board, who, revision) = (given.match_id, given.board, given.who, given.revision) LIMIT 1
) AS found;
