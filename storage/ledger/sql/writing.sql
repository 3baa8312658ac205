-- name: advance
UPDATE positions SET position = moved.new
FROM unnest($1::smallint[], $2::bigint[], $3::bigint[]) AS moved (part, old, new)
WHERE positions.part = moved.part AND position = moved.old;

-- name: known_matches
SELECT id FROM unnest($1::text[]) AS id, LATERAL (SELECT FROM results WHERE match_id = id LIMIT 1) AS found;

-- name: add_entries
INSERT INTO entries (part, seq, player_id, board, adjustment_id, record)
SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::bytea[]);

-- name: add_marker
INSERT INTO markers (part, seq, subject, record) VALUES ($1, $2, $3, $4);

-- name: add_doubts
INSERT INTO doubts (part, seq, player_id, repeat)
SELECT * FROM unnest($1::smallint[], $2::bigint[], $3::text[], $4::boolean[]);

-- name: add_rejected
INSERT INTO rejected (id, at, part, reason, player_id, closed, record)
SELECT * FROM unnest($1::bytea[], $2::bigint[], $3::smallint[], $4::text[], $5::text[], $6::text[], $7::bytea[])
ORDER BY 1 ON CONFLICT DO NOTHING;

-- name: add_reviews
INSERT INTO reviews (id, at, player_id, record, seq)
SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::bytea[], $5::bigint[]) ON CONFLICT DO NOTHING;

-- name: decide_review
UPDATE reviews SET decided = true WHERE id = $1;

-- name: add_audit
INSERT INTO changes (revision, at, action, board, target, reason) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING;

-- name: add_erasure
INSERT INTO erasures VALUES ($1) ON CONFLICT DO NOTHING RETURNING true;

-- name: erase
WITH erased AS (DELETE FROM entries WHERE player_id = $1 AND seq <= $2),
     rejected AS (DELETE FROM rejected WHERE player_id = $1),
     reviews AS (DELETE FROM reviews WHERE player_id = $1 AND seq < $2),
     withheld AS (
         DELETE FROM withheld WHERE player_id = $1
         AND NOT EXISTS (SELECT FROM results WHERE player_id = $1 AND seq > $2)
         AND NOT EXISTS (SELECT FROM entries WHERE player_id = $1 AND seq > $2)
     ),
     changes AS (UPDATE changes SET target = NULL WHERE target = $1 AND action <> ALL ('{replace,void}'))
UPDATE results SET player_id = NULL, record = NULL WHERE player_id = $1 AND seq < $2;

-- name: players_of_match
SELECT DISTINCT player_id FROM results WHERE part = $1 AND board = ANY ($2) AND match_id = $3 AND player_id IS NOT NULL;

-- name: withhold
INSERT INTO withheld (part, player_id) SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING;

-- name: release_withheld
DELETE FROM withheld WHERE part = $1 RETURNING player_id;

-- name: readmit
DELETE FROM rejected WHERE part = $1 AND closed = ANY ($2) RETURNING player_id;

-- name: touch_periods
-- Workers share these rows, so each takes them last and in one order.
INSERT INTO periods (leaderboard, changed_at) SELECT name, $2 FROM unnest($1::text[]) AS name ORDER BY name
ON CONFLICT (leaderboard) DO UPDATE
SET changed_at = greatest(periods.changed_at, $2),
    changes = periods.changes + 1,
    is_final = periods.is_final AND periods.leaderboard <> ALL ($3),
    reopened_at = CASE WHEN periods.leaderboard = ANY ($3) THEN $2 ELSE periods.reopened_at END;

-- name: touch_board
INSERT INTO boards (name, rules, recent) VALUES ($1, $2, $3)
ON CONFLICT (name) DO UPDATE SET rules = $2, recent = ($3 || boards.recent)[:400];
