#!lua
-- Appends all of the messages or, if Redis is full, none. Returns their offsets, or nothing if the log is gone.
-- An entry holds the message (m), the time now (t), and the time of the entry before it (p).
-- KEYS[1]: the log's description. ARGV: a partition and a message, any number of times.
if redis.call('EXISTS', KEYS[1]) == 0 then return false end
local time = redis.call('TIME')
local now = string.format('%d', time[1] * 1000 + math.floor(time[2] / 1000))
local offsets = {}
for i = 1, #ARGV, 2 do
  local partition = ARGV[i]
  local previous, shift = unpack(redis.call('HMGET', KEYS[1], 'appended:' .. partition, 'shift:' .. partition))
  local id = redis.call('XADD', KEYS[1] .. ':' .. partition, '0-*', 'm', ARGV[i + 1], 't', now, 'p', previous or 0)
  if previous ~= now then redis.call('HSET', KEYS[1], 'appended:' .. partition, now) end
  offsets[#offsets + 1] = string.sub(id, 3) + (shift or 0)
end
return offsets
