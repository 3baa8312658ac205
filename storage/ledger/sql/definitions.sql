-- name: undefined_boards
SELECT name, rules FROM undefined_boards;

-- name: last_applied_file
SELECT revision, place, boards FROM applied_files ORDER BY revision DESC LIMIT 1;

-- name: was_applied
SELECT EXISTS (SELECT FROM applied_files WHERE boards = $1);

-- name: add_applied_file
INSERT INTO applied_files VALUES ($1, $2, $3);
