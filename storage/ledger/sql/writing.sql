-- name: limit_idling
-- A worker that is paused in a transaction must not hold its partitions' rows for long.
SET LOCAL idle_in_transaction_session_timeout = '15s';

-- name: read_whole_tables
SET LOCAL enable_seqscan = on; SET LOCAL cursor_tuple_fraction = 1;

-- name: advance
UPDATE positions SET position = moved.new, seal = moved.seal
FROM unnest($1::smallint[], $2::bigint[], $3::bigint[], $4::text[]) AS moved (part, old, new, seal)
WHERE positions.part = moved.part AND position = moved.old;

-- name: known_matches
SELECT given.board, given.id FROM unnest($1::text[], $2::text[]) AS given (board, id),
LATERAL (SELECT FROM results WHERE (board, match_id) = (given.board, given.id) LIMIT 1) AS found;

-- name: add_entries
INSERT INTO entries (part, seq, player_id, board, adjustment_id, record)
SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::bytea[]);

-- name: add_markers
INSERT INTO markers (part, seq, subject, record) SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::text[], $4::bytea[]);

-- name: add_rejected
INSERT INTO rejected (id, at, part, reason, player_id, board, closed, record)
SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::smallint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::bytea[])
ORDER BY 1 ON CONFLICT DO NOTHING;

-- name: forget_misfits
DELETE FROM rejected WHERE player_id = ANY ($1) AND closed IS NULL AND starts_with(reason, $2);

-- name: add_reviews
-- A correction that leaves a held result as it was brings its review up to date.
INSERT INTO reviews (id, at, player_id, board, record, seq)
SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[], $5::bytea[], $6::bigint[])
ON CONFLICT (id) DO UPDATE SET record = excluded.record, seq = excluded.seq;

-- name: decide_reviews
UPDATE reviews SET decided = true WHERE id = ANY ($1);

-- name: add_audit
INSERT INTO changes (revision, at, action, board, target, reason, match_id, adjustment_id, points, made_by, line)
SELECT * FROM unnest(
    $1::bigint[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::text[],
    $11::integer[]
) ON CONFLICT DO NOTHING;

-- name: add_erasure
INSERT INTO erasures (revision, part, seq) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING true;

-- name: erase
WITH erased AS (DELETE FROM entries WHERE player_id = $1 AND seq <= $2),
     rejected AS (DELETE FROM rejected WHERE player_id = $1),
     reviews AS (DELETE FROM reviews WHERE player_id = $1 AND seq < $2),
     later AS (
         SELECT FROM results WHERE player_id = $1 AND seq > $2
         UNION ALL SELECT FROM entries WHERE player_id = $1 AND seq > $2
     ),
     withheld AS (DELETE FROM withheld WHERE player_id = $1 AND NOT EXISTS (SELECT FROM later)),
     publications AS (DELETE FROM publications WHERE player_id = $1 AND NOT EXISTS (SELECT FROM later)),
     finals AS (INSERT INTO erased_players VALUES ($1) ON CONFLICT DO NOTHING),
     changes AS (UPDATE changes SET target = NULL WHERE target = $1 AND action = ANY ($3))
UPDATE results SET player_id = NULL, record = NULL WHERE player_id = $1 AND seq < $2;

-- name: players_of_match
SELECT DISTINCT player_id FROM unnest($2::text[]) AS key, LATERAL (
    SELECT part, player_id FROM results WHERE (board, match_id) = (key, $3) OFFSET 0
) AS found WHERE part = $1 AND player_id IS NOT NULL;

-- name: withhold
INSERT INTO withheld (part, player_id) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING;

-- name: release_withheld
DELETE FROM withheld WHERE part = $1 RETURNING player_id;

-- name: readmit
DELETE FROM rejected WHERE part = $1 AND closed = ANY ($2) RETURNING player_id;
