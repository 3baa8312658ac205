-- name: ranked
-- $1: a leaderboard; $3: its rule for ties; $4: its splits. Once it is final, players keep the country they had.
SELECT split, row_number() OVER by_player - 1 AS position,
       CASE $3::text WHEN 'dense' THEN dense_rank() OVER by_key WHEN 'shared' THEN rank() OVER by_key
               ELSE row_number() OVER by_player END AS rank,
       totals.player_id, key, notes
FROM totals JOIN periods USING (leaderboard)
LEFT JOIN profiles ON 'country' = ANY ($4::text[]) AND profiles.player_id = totals.player_id
CROSS JOIN LATERAL (VALUES
    (''),
    (CASE WHEN 'country' <> ALL ($4) THEN NULL WHEN NOT is_final THEN 'country=' || country ELSE (
        SELECT CASE WHEN count(*) = 0 THEN 'country=' || country
                    ELSE max(split) FILTER (WHERE starts_with(split, 'country=')) END
        FROM finals WHERE (leaderboard, edition, player_id) = ($1, periods.edition, totals.player_id)) END),
    (CASE WHEN 'group' = ANY ($4) THEN 'group=' || group_id END),
    (CASE WHEN 'team_id' = ANY ($4) THEN 'team_id=' || team_id END)
) AS splits (split)
WHERE leaderboard = $1 AND key IS NOT NULL AND split IS NOT NULL
WINDOW by_key AS (PARTITION BY split ORDER BY key), by_player AS (PARTITION BY split ORDER BY key, totals.player_id)

-- name: final
SELECT split, position, rank, player_id, key, notes FROM finals
WHERE leaderboard = $1 AND edition = (SELECT edition FROM periods WHERE leaderboard = $1)
AND $3::text IS NOT NULL AND $4::text[] IS NOT NULL

-- name: has_finals
SELECT edition IS NOT NULL FROM periods WHERE leaderboard = $1;

-- name: write
INSERT INTO finals (leaderboard, edition, split, position, rank, player_id, key, notes) SELECT $1, $2, * FROM ({source}) AS source;

-- name: publish
WITH old AS (DELETE FROM finals WHERE leaderboard = $1 AND edition <> $2)
UPDATE periods SET edition = $2, is_final = true WHERE leaderboard = $1 AND changes = $2 RETURNING true;

-- name: discard_reopened
WITH reopened AS (
    UPDATE periods SET edition = NULL WHERE NOT is_final AND edition IS NOT NULL AND reopened_at < $1 RETURNING leaderboard
) DELETE FROM finals WHERE leaderboard IN (SELECT leaderboard FROM reopened);

-- name: page
-- $2: the split. The place is $5, or that of the player $6. $7 rows come before it, and $8 from it on.
WITH ranking AS {materialized} (SELECT * FROM ({source}) AS source WHERE split = $2),
     place AS MATERIALIZED (SELECT coalesce($5::bigint, (SELECT position FROM ranking WHERE player_id = $6)) AS place)
SELECT (SELECT coalesce(max(position) + 1, 0) FROM ranking), place, position, rank, key, player_id, notes, {profile}
FROM place LEFT JOIN LATERAL (
    SELECT * FROM ranking WHERE position >= place - $7 AND position < place + $8 ORDER BY position
) AS rows ON true ORDER BY position;

-- name: friends
WITH ranking AS {materialized} (SELECT * FROM ({source}) AS source WHERE split = $2)
SELECT key, player_id, notes, {profile}
FROM unnest($5::text[]) AS id, LATERAL (SELECT * FROM ranking WHERE player_id = id LIMIT 1) AS rows;

-- name: splits
-- Steps from one split to the next in the index, without reading the rows between.
WITH RECURSIVE ranking AS {materialized} ({source}), found (split) AS (
    SELECT $2::text COLLATE "C"
    UNION ALL SELECT (SELECT min(split COLLATE "C") FROM ranking WHERE split > found.split) FROM found WHERE split IS NOT NULL
) SELECT split FROM found WHERE split <> '';

-- name: profile
(SELECT profile FROM profiles WHERE profiles.player_id = rows.player_id)
