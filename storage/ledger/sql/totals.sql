-- name: read_totals
SELECT id, key, notes
FROM unnest($2::text[]) AS id, LATERAL (SELECT key, notes FROM totals WHERE (leaderboard, player_id) = ($1, id) LIMIT 1) AS found;

-- name: update_totals
INSERT INTO totals (leaderboard, player_id, key, notes, group_id, team_id)
SELECT $1, * FROM unnest($2::text[], $3::bytea[], $4::bytea[], $5::text[], $6::text[])
ON CONFLICT (leaderboard, player_id) DO UPDATE
SET key = excluded.key, notes = excluded.notes, group_id = excluded.group_id, team_id = excluded.team_id;

-- name: delete_totals
DELETE FROM totals WHERE leaderboard = $1 AND player_id = $2;

-- name: read_profiles
SELECT player_id, profile FROM profiles WHERE player_id = ANY ($1);

-- name: write_profiles
INSERT INTO profiles (player_id, country, profile) SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[])
ON CONFLICT (player_id) DO UPDATE SET country = excluded.country, profile = excluded.profile;

-- name: delete_profiles
DELETE FROM profiles WHERE player_id = ANY ($1);

-- name: clear_totals
WITH totals AS (DELETE FROM totals WHERE split_part(leaderboard, ':', 1) = ANY ($1))
DELETE FROM profiles;

-- name: set_rules
UPDATE boards SET rules = $2 WHERE name = $1;

-- name: count_standings
SELECT (SELECT count(*) FROM totals WHERE leaderboard = ANY ($1)) + (SELECT count(*) FROM profiles);

-- name: named_in_totals
-- Steps from one leaderboard to the next in the index.
WITH RECURSIVE found (name) AS (
    SELECT min(leaderboard) FROM totals
    UNION ALL SELECT (SELECT min(leaderboard) FROM totals WHERE leaderboard > name) FROM found WHERE name IS NOT NULL
) SELECT name FROM found WHERE name IS NOT NULL;
