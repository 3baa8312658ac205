-- name: names_starting
-- Those after name $1 and player $2, and before name $3, less those that were retired over $4 seconds ago.
SELECT name, player_id FROM names
WHERE (name, player_id) > ($1, $2) AND name < $3 AND coalesce(retired_at > now() - make_interval(secs => $4), true)
ORDER BY name, player_id LIMIT $5;

-- name: add_names
INSERT INTO names SELECT * FROM unnest($1::text[], $2::text[]) ON CONFLICT DO NOTHING;

-- name: restore_names
INSERT INTO names SELECT * FROM unnest($1::text[], $2::text[]) ON CONFLICT (name, player_id) DO UPDATE SET retired_at = NULL;

-- name: retire_names
UPDATE names SET retired_at = now() WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($1::text[], $2::text[]) AS given (name, id),
    LATERAL (SELECT ctid FROM names WHERE (name, player_id) = (given.name, given.id) LIMIT 1) AS found
));

-- name: drop_retired_names
DELETE FROM names WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM names WHERE retired_at < now() - make_interval(secs => $1) ORDER BY retired_at LIMIT $2
    FOR UPDATE SKIP LOCKED
));

-- name: erase_retired_names
DELETE FROM names WHERE player_id = $1 AND retired_at IS NOT NULL;

-- name: erase_id_from_names
-- A player who has come back since the erasure keeps it.
DELETE FROM names WHERE (name, player_id) = ($1, $2)
AND NOT EXISTS (SELECT FROM results WHERE player_id = $2) AND NOT EXISTS (SELECT FROM profiles WHERE player_id = $2);

-- name: names_backlog
SELECT after FROM names_backlog FOR UPDATE;

-- name: advance_names_backlog
UPDATE names_backlog SET after = $1;

-- name: finish_names_backlog
DELETE FROM names_backlog;
