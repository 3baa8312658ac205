-- Checks some fields of a shard's state, then runs a list of commands. Returns their replies, or nothing if a field
-- was not as expected. Redis never rolls back, so everything that can fail comes before the first command.
-- KEYS[1]: the state. The arguments: the expected fields; and each command's length and words, in one list.
local state, call, unpack = KEYS[1], redis.call, unpack
local expected, words = unpack(cmsgpack.unpack(ARGV[1]))

-- While a cluster moves this slot, asking for missing keys is an error, on both nodes. That stops the script here.
call('EXISTS', state .. ':none', state .. ':neither')

for field, value in pairs(expected) do
  if (call('HGET', state, field) or '') ~= value then return false end
end

-- INDEX index member ranking prefix: the index has the member for as long as a member of the ranking has the prefix.
local function index(key, member, ranking, prefix)
  local held = prefix == '' and call('EXISTS', ranking)
    or call('ZLEXCOUNT', ranking, '[' .. prefix, '(' .. prefix .. '\255')
  return held > 0 and call('ZADD', key, 0, member) or call('ZREM', key, member)
end

-- NOTIFY channel notice: advances the shard's clock, and publishes it with the notice.
local function notify(channel, notice)
  return call('PUBLISH', channel, string.format('%d ', call('HINCRBY', state, 'clock', 1)) .. notice)
end

local replies, count, at, last = {}, 0, 1, #words
while at <= last do
  local name, stop = words[at + 1], at + words[at]
  count = count + 1
  if name == 'INDEX' then
    replies[count] = index(unpack(words, at + 2, stop))
  elseif name == 'NOTIFY' then
    replies[count] = notify(unpack(words, at + 2, stop))
  else
    replies[count] = call(unpack(words, at + 1, stop))
  end
  at = stop + 1
end
return replies
