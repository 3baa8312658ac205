-- name: provisional_results
-- The condition on `who` is that of the index: a provisional result's ends in 8 bytes that hold its number.
SELECT received_at, part, seq, periods IS NOT NULL, record FROM results
WHERE length(who) % 16 = 8 AND (received_at, part, seq) > ($1, $2, $3) AND received_at < $4 AND record IS NOT NULL
ORDER BY received_at, part, seq LIMIT $5;

-- name: delete_results
DELETE FROM results WHERE ctid = ANY (ARRAY(
    SELECT found.ctid FROM unnest($1::text[], $2::text[], $3::bytea[], $4::bigint[]) AS given (board, match_id, who, revision),
    LATERAL (
        SELECT ctid FROM results
        WHERE (board, match_id, who, revision) = (given.board, given.match_id, given.who, given.revision) LIMIT 1
    ) AS found
));
