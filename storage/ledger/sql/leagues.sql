-- name: lock_leagues
SELECT pg_try_advisory_lock(7263022);

-- name: unlock_leagues
SELECT pg_advisory_unlock(7263022);

-- name: add_league_players
INSERT INTO league_players (leaderboard, starts_at, is_late, player_id, part)
SELECT $1, $2, $3, * FROM unnest($4::text[], $5::smallint[]) ON CONFLICT DO NOTHING;

-- name: keep_end_keys
-- Here and below, a row is found by its key alone. With any other condition, a plan that was made while the table was
-- small would go through one of the partial indexes for each player.
UPDATE league_players SET end_table = $2, end_key = given.key
FROM unnest($3::text[], $4::bytea[]) AS given (id, key), LATERAL (
    SELECT ctid AS row, next_tier, end_table FROM league_players WHERE (player_id, leaderboard) = (id, $1) LIMIT 1
) AS found WHERE league_players.ctid = found.row AND found.next_tier IS NULL AND found.end_table IS DISTINCT FROM $2;

-- name: seat_league_players
UPDATE league_players SET tier = given.tier, cohort = given.cohort
FROM unnest($1::text[], $2::text[], $3::text[], $4::integer[]) WITH ORDINALITY AS given (name, id, tier, cohort, n), LATERAL (
    SELECT ctid AS row, tier FROM league_players WHERE (player_id, leaderboard) = (id, name) LIMIT 1
) AS found WHERE league_players.ctid = found.row AND found.tier IS NULL RETURNING n - 1;

-- name: erase_league_player
DELETE FROM league_players WHERE player_id = $1;

-- name: delete_league_players
-- $3: one partition, or NULL for all. The two conditions let each use its index.
WITH waiting AS (
    DELETE FROM league_players WHERE leaderboard BETWEEN $1 AND $2 AND tier IS NULL AND part = coalesce($3, part)
) DELETE FROM league_players WHERE leaderboard BETWEEN $1 AND $2 AND tier IS NOT NULL AND part = coalesce($3, part);

-- name: leaderboards_with_waiting_players
-- Steps from one leaderboard to the next in the index, and tells whether any of its players came in time.
WITH RECURSIVE found (name) AS (
    SELECT min(leaderboard) FROM league_players WHERE tier IS NULL
    UNION ALL SELECT (SELECT min(leaderboard) FROM league_players WHERE tier IS NULL AND leaderboard > name)
    FROM found WHERE name IS NOT NULL
) SELECT name, EXISTS (SELECT FROM league_players WHERE leaderboard = name AND tier IS NULL AND NOT is_late)
FROM found WHERE name IS NOT NULL;

-- name: leaderboards_with_undecided_moves
WITH RECURSIVE found (name) AS (
    SELECT min(leaderboard) FROM league_players WHERE tier IS NOT NULL AND next_tier IS NULL
    UNION ALL SELECT (
        SELECT min(leaderboard) FROM league_players WHERE tier IS NOT NULL AND next_tier IS NULL AND leaderboard > name
    ) FROM found WHERE name IS NOT NULL
) SELECT name FROM found WHERE name IS NOT NULL;

-- name: waiting_league_players
SELECT player_id FROM league_players WHERE leaderboard = $1 AND tier IS NULL ORDER BY is_late, arrival LIMIT $2;

-- name: last_seats
-- For each player of $3, their seat in the last period of board $1 that began before $2.
SELECT id, last.* FROM unnest($3::text[]) AS id, LATERAL (
    SELECT leaderboard, tier, cohort, next_tier FROM league_players
    WHERE player_id = id AND starts_with(leaderboard, $1) AND starts_at < $2 AND cohort IS NOT NULL
    ORDER BY starts_at DESC LIMIT 1
) AS last;

-- name: newest_cohorts
-- Steps from one tier to the next in the index.
WITH RECURSIVE tiers (name) AS (
    SELECT min(tier) FROM league_players WHERE leaderboard = $1 AND tier IS NOT NULL
    UNION ALL SELECT (SELECT min(tier) FROM league_players WHERE leaderboard = $1 AND tier > name) FROM tiers WHERE name IS NOT NULL
) SELECT number, name, (SELECT count(*) FROM league_players WHERE (leaderboard, tier, cohort) = ($1, name, number))
FROM tiers, LATERAL (
    SELECT cohort FROM league_players WHERE (leaderboard, tier) = ($1, name) ORDER BY cohort DESC LIMIT 1
) AS newest (number);

-- name: undecided_cohorts
SELECT DISTINCT tier, cohort FROM (
    SELECT tier, cohort FROM league_players WHERE leaderboard = $1 AND tier IS NOT NULL AND next_tier IS NULL ORDER BY cohort LIMIT $2
) AS some_players;

-- name: cohort_members
-- Those of some cohorts of leaderboard $1, each with their order key in table $2 as it was at the period's end.
SELECT given.tier, given.cohort, player_id, next_tier, CASE
    WHEN is_late THEN NULL
    WHEN end_table = $2 THEN end_key
    ELSE (SELECT key FROM totals WHERE (table_name, player_id) = ($2, member.player_id))
END
FROM unnest($3::text[], $4::integer[]) AS given (tier, cohort), LATERAL (
    SELECT * FROM league_players WHERE (leaderboard, tier, cohort) = ($1, given.tier, given.cohort) OFFSET 0
) AS member;

-- name: set_next_tiers
UPDATE league_players SET next_tier = given.tier, end_table = NULL, end_key = NULL
FROM unnest($2::text[], $3::text[]) AS given (id, tier), LATERAL (
    SELECT ctid AS row FROM league_players WHERE (player_id, leaderboard) = (id, $1) LIMIT 1
) AS found WHERE league_players.ctid = found.row;
