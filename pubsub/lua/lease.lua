#!lua flags=allow-oom
-- Takes or renews a group's turn at reading. It has to work on a full log, which only its readers can drain.
-- KEYS[1]: the lease. ARGV: the reader, and for how many milliseconds.
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1
