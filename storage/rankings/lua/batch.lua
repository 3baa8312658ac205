-- Checks some fields of a shard's state, then runs a list of commands. Returns their replies, or nothing if a field
-- was not as expected. Redis never rolls back, so everything that can fail comes before the first command.
-- KEYS[1]: the state. The arguments: the expected fields; and each command's length and words, in one list.
local state, call, unpack = KEYS[1], redis.call, unpack
local expected, words = unpack(cmsgpack.unpack(ARGV[1]))
local shard = string.sub(state, 1, -1 - #'state')

-- While a cluster moves this slot, asking for missing keys is an error, on both nodes. That stops the script here.
call('EXISTS', state .. ':none', state .. ':neither')
for field, value in pairs(expected) do
  if (call('HGET', state, field) or '') ~= value then return false end
end

-- Commands of our own. Each is given where its arguments start and end in `words`.
local own = {}

-- STANDINGS prefix table count player... [bucket...]: the table's size, these players' order keys and their extras; or
-- nothing for a table that is retired. Without buckets, the keys are the scores of the sorted set.
function own.STANDINGS(at, stop)
  local prefix, name, count = unpack(words, at, at + 2)
  if call('SISMEMBER', shard .. 'retired', name) == 1 then return false end
  local first, last, keys = at + 3, at + 2 + count, {}
  if last == stop then
    keys = call('ZMSCORE', prefix .. 'r', unpack(words, first, last))
  else
    for i = 0, count - 1 do keys[i + 1] = call('HGET', prefix .. words[last + 1 + i], words[first + i]) end
  end
  local extras = call('EXISTS', prefix .. 'n') == 1 and call('HMGET', prefix .. 'n', unpack(words, first, last))
  return {call('ZCARD', prefix .. 'r'), keys, extras}
end

-- STARTING key prefix...: the members of a sorted set that start with any of these.
function own.STARTING(at, stop)
  local found = {}
  for i = at + 1, stop do
    for _, member in ipairs(call('ZRANGEBYLEX', words[at], '[' .. words[i], '(' .. words[i] .. '\255')) do
      found[#found + 1] = member
    end
  end
  return found
end

-- INDEX index member ranking prefix: the index has the member for as long as a member of the ranking has the prefix.
function own.INDEX(at, stop)
  local key, member, ranking, prefix = unpack(words, at, stop)
  local used = prefix == '' and call('EXISTS', ranking)
    or call('ZLEXCOUNT', ranking, '[' .. prefix, '(' .. prefix .. '\255')
  return used > 0 and call('ZADD', key, 0, member) or call('ZREM', key, member)
end

-- REGISTER set table change: adds a table to its board's set (1) or removes it (-1), and keeps the count of all tables.
function own.REGISTER(at, stop)
  local key, name, change = unpack(words, at, stop)
  return call(change > 0 and 'SADD' or 'SREM', key, name) == 1 and call('HINCRBY', state, 'tables', change)
end

-- UNLIST prefix table set periods period: forgets a table and its period, unless the table has players.
function own.UNLIST(at, stop)
  local prefix, name, tables, periods, period = unpack(words, at, stop)
  if call('EXISTS', prefix .. 'r') == 1 then return 0 end
  if call('SREM', tables, name) == 1 then call('HINCRBY', state, 'tables', -1) end
  return call('ZREM', periods, period)
end

-- EDGES histogram ranking: the ranking's size, the histogram, and the first and last entry of each bucket's stretch.
function own.EDGES(at, stop)
  local histogram, ranking = unpack(words, at, stop)
  local fields, buckets, counts, edges, index = call('HGETALL', histogram), {}, {}, {}, 0
  for i = 1, #fields, 2 do
    buckets[#buckets + 1] = tonumber(fields[i])
    counts[tonumber(fields[i])] = tonumber(fields[i + 1])
  end
  table.sort(buckets)
  for _, bucket in ipairs(buckets) do
    for _, edge in ipairs(counts[bucket] > 0 and {index, index + counts[bucket] - 1} or {}) do
      local entry = call('ZRANGE', ranking, edge, edge, 'WITHSCORES')
      if entry[1] then edges[#edges + 1] = entry end
    end
    index = index + counts[bucket]
  end
  return {call('ZCARD', ranking), fields, edges}
end

-- NOTIFY channel commit notice: advances the shard's clock, and publishes it with the commit before and the notice.
function own.NOTIFY(at, stop)
  local channel, commit, notice = unpack(words, at, stop)
  local previous = call('HGET', state, 'commit') or ''
  call('HSET', state, 'commit', commit)
  return call('PUBLISH', channel, string.format('%d %s ', call('HINCRBY', state, 'clock', 1), previous) .. notice)
end

local replies, count, at, last = {}, 0, 1, #words
while at <= last do
  local stop = at + words[at]
  local command = own[words[at + 1]]
  count = count + 1
  if command then replies[count] = command(at + 2, stop) else replies[count] = call(unpack(words, at + 1, stop)) end
  at = stop + 1
end
return replies
