-- name: match_results
SELECT record FROM results WHERE board = ANY ($1) AND match_id = $2 AND record IS NOT NULL ORDER BY revision, part, seq;

-- name: player_results
SELECT record FROM results WHERE board = $1 AND player_id = $2 ORDER BY seq DESC LIMIT $3 OFFSET $4;

-- name: recent_matches
SELECT recent FROM boards WHERE name = $1;

-- name: match_sizes
SELECT id, revision, size, at FROM unnest($2::text[]) AS id, LATERAL (
    SELECT revision, count(record) AS size, min(received_at) AS at FROM results
    WHERE (match_id, board) = (id, $1) GROUP BY revision
) AS found;

-- name: markers_about
-- `+ 0` keeps the planner on the index of subjects.
SELECT seq, record FROM markers WHERE subject = ANY ($1) AND part + 0 = 0 ORDER BY seq;

-- name: markers_of_kinds
SELECT seq, record FROM markers JOIN unnest($1::text[]) AS kind ON subject > kind || ' ' AND subject < kind || '!'
WHERE part = 0 OR kind = 'ban' ORDER BY part, seq;

-- name: adjustments
SELECT record FROM entries
WHERE board = $1 AND adjustment_id IS NOT NULL AND adjustment_id = coalesce($2, adjustment_id);

-- name: reasons
SELECT revision, reason FROM changes WHERE revision = ANY ($1);

-- name: changes
SELECT revision, at, action, board, target, reason FROM changes
WHERE $1::text IS NULL OR (target = $1 AND action = ANY ($2) AND coalesce(board, $3) = $3)
ORDER BY revision DESC LIMIT $4 OFFSET $5;

-- name: pending_reviews
SELECT record FROM reviews WHERE NOT decided ORDER BY at, id LIMIT $1 OFFSET $2;

-- name: review
SELECT record FROM reviews WHERE id = $1;

-- name: entries
SELECT record FROM entries WHERE player_id = ANY ($1) AND board IS NOT NULL;

-- name: rejected
SELECT at, reason, record FROM rejected ORDER BY at DESC, id LIMIT $1 OFFSET $2;
