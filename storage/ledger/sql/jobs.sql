-- name: add_jobs
-- A newer job on the same subject starts over. A period that was removed is still removed if it is then reopened.
INSERT INTO jobs (subject, kind, revision) SELECT * FROM unnest($1::text[], $2::text[], $3::bigint[]) ORDER BY 1
ON CONFLICT (subject) DO UPDATE
SET kind = CASE WHEN jobs.kind = 'clear' THEN jobs.kind ELSE excluded.kind END,
    revision = greatest(jobs.revision, excluded.revision), listed = false;

-- name: jobs
SELECT subject, kind, revision, listed FROM jobs ORDER BY revision;

-- name: mark_job_listed
UPDATE jobs SET listed = true WHERE (subject, revision) = ($1, $2);

-- name: finish_job
DELETE FROM jobs WHERE (subject, revision) = ($1, $2) AND listed RETURNING true;

-- name: list_board_players
INSERT INTO job_players
SELECT $1, player_id FROM results WHERE board = $1 AND player_id IS NOT NULL
UNION SELECT $1, player_id FROM entries WHERE board = $1 ON CONFLICT DO NOTHING;

-- name: list_table_players
INSERT INTO job_players SELECT $1, player_id FROM totals WHERE table_name = ANY ($2) ON CONFLICT DO NOTHING;

-- name: list_players
INSERT INTO job_players SELECT $1, unnest($2::text[]) ON CONFLICT DO NOTHING;

-- name: job_players
SELECT player_id FROM job_players WHERE subject = $1 ORDER BY player_id LIMIT $2;

-- name: drop_job_players
DELETE FROM job_players WHERE subject = $1 AND player_id <= $2;

-- name: take_board_results
DELETE FROM results WHERE ctid = ANY (ARRAY(SELECT ctid FROM results WHERE board = $1 LIMIT $2)) RETURNING part, seq, record;

-- name: purge_board
WITH entries AS (DELETE FROM entries WHERE board = $1),
     reviews AS (DELETE FROM reviews WHERE board = $1),
     rejected AS (DELETE FROM rejected WHERE board = $1)
DELETE FROM unranked WHERE board = $1;

-- name: delete_outdated_totals
-- A board's tables start with its key and then a colon or an at sign, which ; and A follow.
DELETE FROM totals
WHERE ((table_name >= $1 || ':' AND table_name < $1 || ';') OR (table_name >= $1 || '@' AND table_name < $1 || 'A'))
AND NOT coalesce(starts_with(table_name, $2), false);

-- name: add_switches
INSERT INTO switches (id, kind, subject, number, positions)
SELECT greatest((extract(epoch FROM now()) * 1e6)::bigint, (SELECT max(id) FROM switches)) + n, kind, subject, number, $1
FROM unnest($2::text[], $3::text[], $4::bigint[]) WITH ORDINALITY AS given (kind, subject, number, n);

-- name: switches_after
SELECT id, kind, subject, number, positions,
       NOT EXISTS (SELECT FROM switches AS later WHERE later.subject = switches.subject AND later.id > switches.id)
FROM switches WHERE id > $1 ORDER BY id LIMIT $2;

-- name: is_ranked
SELECT EXISTS (SELECT FROM switches WHERE subject = $1 AND kind = 'ranking' AND number = $2);

-- name: outcome_of
SELECT coalesce((SELECT max(id) FROM switches), 0)
WHERE NOT EXISTS (SELECT FROM jobs WHERE revision = $1)
AND NOT EXISTS (SELECT FROM unranked WHERE NOT awaits_thaw AND ($2::text[] IS NULL OR board = ANY ($2)));
