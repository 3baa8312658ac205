-- name: read_totals
SELECT given.n - 1, key, extras FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS given (name, id, n),
LATERAL (SELECT key, extras FROM totals WHERE (table_name, player_id) = (given.name, given.id) LIMIT 1) AS found;

-- name: update_totals
INSERT INTO totals (table_name, player_id, key, extras, group_id, team_id, cohort)
SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[], $4::bytea[], $5::text[], $6::text[], $7::text[])
ON CONFLICT (table_name, player_id) DO UPDATE
SET key = excluded.key, extras = excluded.extras, group_id = excluded.group_id, team_id = excluded.team_id, cohort = excluded.cohort;

-- name: delete_totals
DELETE FROM totals WHERE table_name = $1 AND player_id = $2;

-- name: read_profiles
SELECT player_id, profile FROM profiles WHERE player_id = ANY ($1);

-- name: write_profiles
INSERT INTO profiles (player_id, country, countries, profile)
SELECT * FROM unnest($1::text[], $2::text[], $3::jsonb[], $4::bytea[])
ON CONFLICT (player_id) DO UPDATE SET country = excluded.country, countries = excluded.countries, profile = excluded.profile;

-- name: delete_profiles
DELETE FROM profiles WHERE player_id = ANY ($1);

-- name: add_publications
INSERT INTO publications SELECT * FROM unnest($1::bigint[], $2::text[]) ON CONFLICT DO NOTHING;

-- name: due_publications
SELECT due_at, player_id FROM publications WHERE due_at <= $1 ORDER BY due_at LIMIT $2;

-- name: forget_publication
DELETE FROM publications WHERE due_at = $1 AND player_id = $2;

-- name: totals_of
SELECT name, player_id, key, extras, CASE WHEN $2 THEN (SELECT profile FROM profiles WHERE player_id = found.player_id) END
FROM unnest($1::text[]) AS name, LATERAL (SELECT player_id, key, extras FROM totals WHERE table_name = name OFFSET 0) AS found;

-- name: clear_totals
WITH totals AS (DELETE FROM totals), names AS (DELETE FROM names) DELETE FROM profiles;

-- name: count_standings
SELECT (SELECT count(*) FROM totals WHERE table_name = ANY ($1)) + (SELECT count(*) FROM profiles);

-- name: tables_in_totals
-- Steps from one table to the next in the index.
WITH RECURSIVE found (name) AS (
    SELECT min(table_name) FROM totals
    UNION ALL SELECT (SELECT min(table_name) FROM totals WHERE table_name > name) FROM found WHERE name IS NOT NULL
) SELECT name FROM found WHERE name IS NOT NULL;

-- name: ranked_totals
-- Table $1 of board $2 in order, within the split of kind $3 and value $4, if $3 is not empty. Then for each range query
-- the entries around its place, which is an index, a player, or just past an entry.
WITH ranking AS MATERIALIZED (
    SELECT row_number() OVER (ORDER BY key, totals.player_id) - 1 AS position,
           rank() OVER (ORDER BY key) - 1 AS ahead, dense_rank() OVER (ORDER BY key) AS level,
           totals.player_id, key, extras
    FROM totals LEFT JOIN profiles ON $3 = 'country' AND profiles.player_id = totals.player_id
    WHERE table_name = $1 AND key IS NOT NULL AND $4 = CASE $3::text
        WHEN 'country' THEN coalesce(countries ->> $2, country) WHEN 'group' THEN group_id WHEN 'team_id' THEN team_id
        WHEN 'cohort' THEN cohort ELSE ''
    END
), places AS MATERIALIZED (
    SELECT asked.*, (SELECT count(*) FROM ranking) AS players, CASE
        WHEN asked.key IS NOT NULL THEN (SELECT count(*) FROM ranking WHERE (key, player_id) <= (asked.key, asked.id COLLATE "C"))
        ELSE coalesce(own.position, index)
    END AS place
    FROM unnest($5::bigint[], $6::bytea[], $7::text[], $8::integer[], $9::integer[]) WITH ORDINALITY
        AS asked (index, key, id, before, after, n)
    LEFT JOIN ranking AS own ON own.player_id = asked.id
)
SELECT n - 1 AS number, players, place, position, level, ahead,
       ranking.key, player_id, extras, (SELECT profile FROM profiles WHERE player_id = ranking.player_id) AS profile
FROM places LEFT JOIN LATERAL generate_series(greatest(place - before, 0), least(place + after, players) - 1) AS wanted ON true
LEFT JOIN ranking ON position = wanted ORDER BY n, wanted;

-- name: splits_of_totals
SELECT DISTINCT 'country=' || coalesce(countries ->> $2, country), 'group=' || group_id, 'team_id=' || team_id
FROM totals LEFT JOIN profiles USING (player_id) WHERE table_name = $1 AND key IS NOT NULL;
