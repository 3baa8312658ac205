-- name: match_results
SELECT record FROM unnest($1::text[]) AS key, LATERAL (
    SELECT * FROM results WHERE (board, match_id) = (key, $2) OFFSET 0
) AS found WHERE record IS NOT NULL ORDER BY revision, received_at, part, seq;

-- name: player_results
-- A provisional result has 8 bytes more in `who`: its number. Of a player's in one match only the last is listed.
SELECT record FROM (
    SELECT DISTINCT ON (match_id, revision, substring(who FOR length(who) / 16 * 16)) seq, record FROM results
    WHERE board || '' = $1 AND player_id = $2
    ORDER BY match_id, revision, substring(who FOR length(who) / 16 * 16), length(who), who DESC
) AS last ORDER BY seq DESC LIMIT $3 OFFSET $4;

-- name: recent_matches
-- `periods` is empty for a match from before it was kept.
SELECT match_id FROM results WHERE board = $1 AND periods IS NOT NULL AND ($2::text IS NULL OR $2 = ANY (periods) OR periods = '{}')
ORDER BY received_at DESC, seq DESC LIMIT $3;

-- name: match_revisions
-- Provisional results, whose `who` is 8 bytes longer, stand for a match only while it has no final one.
SELECT id, revision, size, first_at, last_at, (
    SELECT record FROM results WHERE (board, match_id) = ($1, id) AND revision = found.revision AND record IS NOT NULL
    ORDER BY length(who) LIMIT 1
) FROM unnest($2::text[]) AS id, LATERAL (
    SELECT revision, coalesce(nullif(count(record) FILTER (WHERE length(who) % 16 = 0), 0), count(DISTINCT player_id)) AS size,
           min(received_at) AS first_at, max(received_at) AS last_at FROM results
    WHERE (board, match_id) = ($1, id) GROUP BY revision
) AS found ORDER BY revision;

-- name: markers_about
-- `+ 0` keeps the planner on the index of subjects.
SELECT seq, record FROM markers WHERE subject = ANY ($1) AND part + 0 = 0 ORDER BY seq;

-- name: revisions_with_results
SELECT given.n - 1 FROM unnest($1::text[], $2::text[], $3::bigint[]) WITH ORDINALITY AS given (board, id, revision, n),
LATERAL (SELECT FROM results WHERE (board, match_id, revision) = (given.board, given.id, given.revision) LIMIT 1) AS found;

-- name: markers_starting
SELECT seq, record FROM markers JOIN unnest($1::text[]) AS prefix ON subject >= prefix AND subject < prefix || chr(1114111)
WHERE part + 0 = 0 OR prefix = 'ban ' ORDER BY part, seq;

-- name: bans_of
SELECT seq, record FROM markers WHERE subject = 'ban ' || $1 ORDER BY seq;

-- name: adjustments
SELECT record FROM entries
WHERE board = $1 AND adjustment_id IS NOT NULL AND adjustment_id = coalesce($2, adjustment_id);

-- name: reasons
SELECT revision, reason FROM changes WHERE revision = ANY ($1);

-- name: changes
SELECT revision, at, action, board, target, reason, match_id, adjustment_id, points, made_by, line FROM changes
WHERE $3::text[] IS NULL OR board = ANY ($3) ORDER BY revision DESC, line DESC LIMIT $1 OFFSET $2;

-- name: changes_to
SELECT revision, at, action, board, target, reason, match_id, adjustment_id, points, made_by, line FROM changes
WHERE target = $1 AND action = ANY ($2) AND ($3::text IS NULL OR coalesce(board, $3) = $3) ORDER BY revision DESC LIMIT $4;

-- name: undecided_reviews
SELECT record FROM reviews WHERE NOT decided ORDER BY at, id LIMIT $1 OFFSET $2;

-- name: review
SELECT record FROM reviews WHERE id = $1;

-- name: entries
SELECT record FROM entries WHERE player_id = ANY ($1) AND board IS NOT NULL;

-- name: rejected
SELECT at, reason, record FROM rejected WHERE $3::text[] IS NULL OR board = ANY ($3) ORDER BY at DESC, id LIMIT $1 OFFSET $2;

-- name: rejected_of
SELECT at, reason, record FROM rejected WHERE player_id = ANY ($1) ORDER BY at DESC, id;
