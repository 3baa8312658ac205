-- name: markers_of_bans
SELECT seq, record FROM unnest($1::text[]) AS id, LATERAL (
    SELECT seq, record FROM markers WHERE subject = 'ban ' || id OFFSET 0
) AS found ORDER BY seq;
