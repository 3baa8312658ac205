#!lua flags=allow-oom
-- Adds entries to the catalog. It has to work on a full log, which a change to a board may be needed to drain.
-- KEYS[1]: the catalog. ARGV: the entries.
for _, entry in ipairs(ARGV) do
  redis.call('XADD', KEYS[1], '*', 'e', entry)
end
