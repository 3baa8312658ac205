-- name: next_revision
-- One clock for all gateways, and one that a restored backup does not set back.
SELECT greatest((extract(epoch FROM clock_timestamp()) * 1e6)::bigint, (SELECT max(revision) + 1 FROM outbox));

-- name: post
INSERT INTO outbox (revision, idempotency_key, request, records) VALUES ($1, $2, $3, $4)
ON CONFLICT DO NOTHING RETURNING true;

-- name: claim_premises
INSERT INTO premises SELECT premise, $1 FROM unnest($2::text[]) AS premise ORDER BY premise ON CONFLICT DO NOTHING;

-- name: forget_premises
DELETE FROM premises;

-- name: posted
SELECT revision, request, records FROM outbox WHERE idempotency_key = $1;

-- name: unsent
SELECT revision, request, records FROM outbox WHERE records IS NOT NULL ORDER BY revision;

-- name: sent
UPDATE outbox SET records = NULL WHERE revision = $1;

-- name: keep_in_catalog
INSERT INTO catalog SELECT sha256(record), record FROM unnest($1::bytea[]) AS record ON CONFLICT DO NOTHING;

-- name: catalog
SELECT record FROM catalog;
