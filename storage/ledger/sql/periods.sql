-- name: add_periods
-- Workers share these rows and those of `unranked`, so each takes them last and in one order.
INSERT INTO periods (leaderboard, check_at, began_at, changed_at)
SELECT name, ends_at, $1, $1 FROM unnest($2::text[], $3::bigint[]) AS given (name, ends_at) ORDER BY name
ON CONFLICT DO NOTHING;

-- name: touch_ended_periods
INSERT INTO periods (leaderboard, check_at, began_at, changed_at)
SELECT name, ends_at, $1, $1 FROM unnest($2::text[], $3::bigint[]) AS given (name, ends_at) ORDER BY name
ON CONFLICT (leaderboard) DO UPDATE
SET changed_at = greatest(periods.changed_at, $1), check_at = coalesce(periods.check_at, excluded.check_at);

-- name: periods_to_check
SELECT leaderboard, began_at, changed_at FROM periods WHERE check_at <= $1 ORDER BY check_at LIMIT $2;

-- name: check_period_at
UPDATE periods SET check_at = free.at, is_checked = true FROM (
    SELECT name, at FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS given (name, changed_at, at), LATERAL (
        SELECT FROM periods WHERE leaderboard = name AND changed_at = given.changed_at FOR UPDATE SKIP LOCKED
    ) AS locked
) AS free WHERE leaderboard = free.name;

-- name: check_periods_again
-- Only one that has been looked at before: until then `check_at` is the period's end.
UPDATE periods SET check_at = 0 WHERE leaderboard IN (
    SELECT leaderboard FROM periods WHERE check_at IS NOT NULL AND is_checked AND leaderboard >= $1 AND leaderboard <= $2
    FOR UPDATE SKIP LOCKED
);

-- name: periods_between
SELECT leaderboard, began_at, changed_at FROM periods WHERE leaderboard >= $1 AND leaderboard <= $2;

-- name: periods_named
SELECT leaderboard, began_at, changed_at FROM periods WHERE leaderboard = ANY ($1);

-- name: delete_periods
DELETE FROM periods WHERE leaderboard >= $1 AND leaderboard <= $2;

-- name: delete_period_if_empty
DELETE FROM periods WHERE leaderboard = $1 AND NOT EXISTS (SELECT FROM totals WHERE table_name = $2);

-- name: add_unranked
INSERT INTO unranked (family, board) SELECT name, split_part(name, ':', 1) FROM unnest($1::text[]) AS name ORDER BY name
ON CONFLICT (family) DO UPDATE SET changes = unranked.changes + 1, awaits_thaw = false;

-- name: unranked_of_boards
SELECT family FROM unranked WHERE board = ANY ($1);

-- name: unranked
SELECT family, changes FROM unranked WHERE NOT awaits_thaw AND family <> ALL ($1) LIMIT $2;

-- name: unranked_changes
SELECT family, changes FROM unranked WHERE family = ANY ($1);

-- name: waiting_periods
SELECT family FROM unranked WHERE family = ANY ($1) AND NOT awaits_thaw;

-- name: finish_unranked
WITH done AS (
    SELECT family, frozen FROM unranked JOIN unnest($1::text[], $2::bigint[], $3::boolean[]) AS given (family, changes, frozen)
    USING (family, changes) FOR UPDATE OF unranked SKIP LOCKED
), waiting AS (UPDATE unranked SET awaits_thaw = true WHERE family IN (SELECT family FROM done WHERE frozen))
DELETE FROM unranked WHERE family IN (SELECT family FROM done WHERE NOT frozen);
