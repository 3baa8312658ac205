-- name: final_ranking
SELECT ranking FROM final_revisions WHERE (leaderboard, revision) = ($1, $2);

-- name: final_splits
SELECT split FROM final_splits WHERE (leaderboard, revision) = ($1, $2) AND split <> '' AND players > 0;

-- name: final_entries
-- For each range query on split $3, the entries around its place: an index, a player, or just past an entry. That entry
-- is nearly always still there; if not, the table is searched for the next. An erased player leaves a gap in `position`.
-- `given` hides how long the arrays are, or PostgreSQL would plan each call anew, which costs three times the query.
SELECT n - 1 AS number, (SELECT players FROM final_splits WHERE (leaderboard, revision, split) = ($1, $2, $3)) AS players,
       place, found.*, NULL::bytea AS profile
FROM (SELECT $4::bigint[], $5::bytea[], $6::text[], $7::integer[], $8::integer[] OFFSET 0) AS given (a, b, c, d, e)
CROSS JOIN unnest(a, b, c, d, e) WITH ORDINALITY AS asked (index, key, id, before, after, n)
LEFT JOIN LATERAL (
    SELECT position, key FROM finals WHERE player_id = id AND leaderboard || '' = $1 AND revision = $2 AND split = $3 LIMIT 1
) AS own ON true
CROSS JOIN LATERAL (
    SELECT CASE
        WHEN asked.key IS NULL THEN coalesce(index, own.position)
        WHEN asked.key = own.key THEN own.position + 1
        ELSE (
            SELECT coalesce(max(position) + 1, 0) FROM finals
            WHERE (leaderboard, revision, split) = ($1, $2, $3) AND (key, player_id) <= (asked.key, id COLLATE "C")
        )
    END OFFSET 0
) AS places (place)
LEFT JOIN LATERAL (
    (SELECT position, rank, ahead, key, player_id, extras FROM finals
     WHERE (leaderboard, revision, split) = ($1, $2, $3) AND position < place ORDER BY position DESC LIMIT before)
    UNION ALL
    (SELECT position, rank, ahead, key, player_id, extras FROM finals
     WHERE (leaderboard, revision, split) = ($1, $2, $3) AND position >= place ORDER BY position LIMIT after)
) AS found ON true
ORDER BY n, found.position;

-- name: last_final_revisions
SELECT name, revision, ranking, ranked, coalesce(kind = 'final' AND number = revision, false)
FROM unnest($1::text[]) AS name
CROSS JOIN LATERAL (SELECT * FROM final_revisions WHERE leaderboard = name ORDER BY revision DESC LIMIT 1) AS last
LEFT JOIN LATERAL (SELECT kind, number FROM switches WHERE subject = name ORDER BY id DESC LIMIT 1) AS switch ON true;

-- name: totals_in_order
-- $2: whether countries are wanted.
SELECT key, player_id, extras, group_id, team_id, cohort, CASE WHEN $2 THEN (
    SELECT coalesce(countries ->> $3, country) FROM profiles WHERE player_id = totals.player_id
) END
FROM totals WHERE table_name = $1 AND key IS NOT NULL ORDER BY key, player_id;

-- name: final_countries
-- Those of the players $3 who stand in a revision, each with the split of their country there, if any.
SELECT id, max(split) FILTER (WHERE starts_with(split, 'country=')) FROM unnest($3::text[]) AS id, LATERAL (
    SELECT split FROM finals WHERE player_id = id AND leaderboard || '' = $1 AND revision = $2 OFFSET 0
) AS found GROUP BY id;

-- name: final_rows
SELECT split, position, rank, ahead, player_id, key, extras FROM finals
WHERE (leaderboard, revision, split) = ($1, $2, $3) AND position >= $4 AND position < $5 ORDER BY position;

-- name: final_sizes
SELECT split, players FROM final_splits WHERE (leaderboard, revision) = ($1, $2);

-- name: add_final_revision
WITH splits AS (INSERT INTO final_splits SELECT $1, $2, * FROM unnest($5::text[], $6::bigint[]))
INSERT INTO final_revisions VALUES ($1, $2, $3, $4);

-- name: drop_erased_from_finals
WITH erased AS (DELETE FROM erased_players RETURNING player_id),
     dropped AS (
         DELETE FROM finals WHERE player_id = ANY (ARRAY(SELECT player_id FROM erased)) RETURNING leaderboard, revision, split
     )
UPDATE final_splits SET players = players - gone
FROM (SELECT leaderboard, revision, split, count(*) AS gone FROM dropped GROUP BY 1, 2, 3) AS counted
WHERE (final_splits.leaderboard, final_splits.revision, final_splits.split) = (counted.leaderboard, counted.revision, counted.split);

-- name: has_erased_players
SELECT EXISTS (SELECT FROM erased_players);

-- name: delete_finals
WITH entries AS (DELETE FROM finals WHERE leaderboard >= $1 AND leaderboard <= $2),
     splits AS (DELETE FROM final_splits WHERE leaderboard >= $1 AND leaderboard <= $2)
DELETE FROM final_revisions WHERE leaderboard >= $1 AND leaderboard <= $2;
