-- name: next_revision
-- One clock for all gateways, and one that a restored backup does not set back.
SELECT greatest((extract(epoch FROM clock_timestamp()) * 1e6)::bigint, (SELECT max(revision) + 1 FROM outbox));

-- name: post
INSERT INTO outbox (revision, idempotency_key, request, records) VALUES ($1, $2, $3, $4)
ON CONFLICT DO NOTHING RETURNING true;

-- name: posted
SELECT revision, request, records FROM outbox WHERE idempotency_key = $1;

-- name: unsent
SELECT revision, records FROM outbox WHERE records IS NOT NULL AND (request IS NULL OR revision < $1) ORDER BY revision;

-- name: sent
UPDATE outbox SET records = NULL WHERE revision = $1;
