#!lua
-- Appends all of the messages or, if Redis is full, none. Returns their ids, or nothing if the log is gone.
-- KEYS[1]: the log's description. ARGV: a partition and a message, any number of times.
if redis.call('EXISTS', KEYS[1]) == 0 then return false end
local ids = {}
for i = 1, #ARGV, 2 do
  ids[#ids + 1] = redis.call('XADD', KEYS[1] .. ':' .. ARGV[i], '0-*', 'm', ARGV[i + 1])
end
return ids
