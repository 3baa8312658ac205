#!lua flags=allow-oom
-- Creates the log if there is none. Returns its partition count and origin, and each partition's shift, start and end.
-- KEYS[1]: the log's description. ARGV: the partition count for a new log, and the shift that makes its origin.
if redis.call('EXISTS', KEYS[1]) == 0 then
  local origin = redis.call('TIME')[1] * 2 ^ ARGV[2]
  redis.call('HSET', KEYS[1], 'partitions', ARGV[1], 'origin', string.format('%d', origin))
  for partition = 0, ARGV[1] - 1 do
    redis.call('XADD', KEYS[1] .. ':' .. partition, 'MAXLEN', 0, string.format('0-%d', origin - 1), 'm', '')
  end
end
local log = redis.call('HMGET', KEYS[1], 'partitions', 'origin')
local shifts, starts, ends = {}, {}, {}
for partition = 0, log[1] - 1 do
  local listed, stream = redis.call('XINFO', 'STREAM', KEYS[1] .. ':' .. partition), {}
  for i = 1, #listed, 2 do stream[listed[i]] = listed[i + 1] end
  shifts[partition + 1] = tonumber(redis.call('HGET', KEYS[1], 'shift:' .. partition) or 0)
  ends[partition + 1] = string.sub(stream['last-generated-id'], 3) + 1 + shifts[partition + 1]
  starts[partition + 1] = ends[partition + 1] - stream['length']
end
return {tonumber(log[1]), tonumber(log[2]), shifts, starts, ends}
