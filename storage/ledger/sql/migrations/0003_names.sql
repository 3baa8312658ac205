-- Each name under which some board may show a player, in the form that a search compares. An id stands in for a name
-- that a player lacks. A name that was replaced has `retired_at`, and stays while a delayed board may still show it.
CREATE TABLE names (
    name text COLLATE "C",
    player_id text COLLATE "C",
    retired_at timestamptz,
    PRIMARY KEY (name, player_id)
);
CREATE INDEX ON names (player_id) WHERE retired_at IS NOT NULL;
CREATE INDEX ON names (retired_at) WHERE retired_at IS NOT NULL;

-- While this has its row, the players whose ids come after it are still to be put in `names`.
CREATE TABLE names_backlog (after text COLLATE "C" NOT NULL);
INSERT INTO names_backlog SELECT '' WHERE EXISTS (SELECT FROM results) OR EXISTS (SELECT FROM entries);
