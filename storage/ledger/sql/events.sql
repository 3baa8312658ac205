-- name: lock_events
-- Ids then become visible in their order, and nothing about a player is written beside their erasure.
SELECT pg_advisory_xact_lock(7263020);

-- name: add_events
INSERT INTO events (type, at, board, leaderboard, data, shows_at, switch, player_id, other_id)
SELECT * FROM unnest(
    $1::text[], $2::bigint[], $3::text[], $4::text[], $5::text[], $6::bigint[], $7::bigint[], $8::text[], $9::text[]
);

-- name: last_switch_id
SELECT max(id) FROM switches;

-- name: players_with_history
SELECT id FROM unnest($1::text[]) AS id, LATERAL (
    SELECT FROM results WHERE player_id = id UNION ALL SELECT FROM entries WHERE player_id = id LIMIT 1
) AS found;

-- name: erase_events
DELETE FROM events WHERE player_id = $1 OR other_id = $1;

-- name: waiting_events
SELECT DISTINCT board, switch IS NOT NULL AS awaits_switch FROM events WHERE id IS NULL AND shows_at IS NULL
ORDER BY awaits_switch;

-- name: freezes_of_board
SELECT record FROM markers WHERE subject = $1;

-- name: release_held_events
-- Only if the board still has the $5 freeze markers that were read: a new one may hide results that came with it.
UPDATE events SET shows_at = greatest(at, $2) + $3 WHERE id IS NULL AND shows_at IS NULL AND board = $1 AND switch IS NULL
AND (SELECT count(*) FROM markers WHERE subject = $4) = $5;

-- name: release_switched_events
UPDATE events SET shows_at = $3 WHERE id IS NULL AND shows_at IS NULL AND board = $1 AND switch <= $2;

-- name: drop_waiting_events
DELETE FROM events WHERE id IS NULL AND shows_at IS NULL AND board = $1;

-- name: has_due_events
SELECT EXISTS (SELECT FROM events WHERE id IS NULL AND shows_at <= $1);

-- name: publish_events
WITH due AS (
    SELECT written, row_number() OVER (ORDER BY written) AS number FROM events WHERE id IS NULL AND shows_at <= $1
), last AS MATERIALIZED (
    SELECT greatest((extract(epoch FROM clock_timestamp()) * 1e6)::bigint, max(id)) AS id FROM events WHERE id IS NOT NULL
)
UPDATE events SET id = last.id + due.number FROM due, last WHERE events.written = due.written;

-- name: trim_events
DELETE FROM events WHERE id < $1
AND NOT EXISTS (SELECT FROM webhooks WHERE events.type = ANY (types) AND position < events.id);

-- name: list_events
SELECT id, type, at, leaderboard, data FROM events WHERE id > $1 ORDER BY id LIMIT $2;

-- name: drop_other_webhooks
DELETE FROM webhooks WHERE name <> ALL ($1::text[]);

-- name: set_webhook
INSERT INTO webhooks (name, url, types, position)
VALUES ($1, $2, $3, (SELECT coalesce(max(id), 0) FROM events WHERE id IS NOT NULL))
ON CONFLICT (name) DO UPDATE SET url = $2, types = $3;

-- name: list_webhooks
SELECT name, url, types FROM webhooks ORDER BY name;

-- name: lock_webhooks
SELECT pg_try_advisory_lock(7263021);

-- name: unlock_webhooks
SELECT pg_advisory_unlock(7263021);

-- name: next_for_webhook
SELECT next.* FROM webhooks, unnest(types) AS wanted, LATERAL (
    SELECT id, type, at, leaderboard, data FROM events WHERE type = wanted AND id > position ORDER BY id LIMIT 1
) AS next WHERE name = $1 ORDER BY id LIMIT 1;

-- name: webhook_took
UPDATE webhooks SET position = greatest(position, $2), failures = 0 WHERE name = $1;

-- name: webhook_failed
UPDATE webhooks SET failures = failures + 1, last_error = $2, last_error_at = $3 WHERE name = $1;

-- name: webhook_states
SELECT name, types, (SELECT count(*) FROM events WHERE type = ANY (types) AND id > position),
       failures, last_error, last_error_at
FROM webhooks ORDER BY name;

-- name: lock_overtakes
SELECT pg_try_advisory_lock(7263023);

-- name: unlock_overtakes
SELECT pg_advisory_unlock(7263023);

-- name: check_connection
SELECT 1;
