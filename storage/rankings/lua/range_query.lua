-- Reads stretches of rankings on one shard. Returns nothing if the shard's epoch is not the one expected, or if one of
-- the tables is retired: the reader's picture of the shard is then out of date.
-- KEYS[1]: the shard's state. The arguments: the epoch, and a list of rankings.
-- A ranking is: its table, the split, whether its order keys are numbers, the rule for ties, and its queries.
-- A query is: how to find a place, two arguments for that, and how many entries to take before it and from it on.
--   index INDEX -          that index
--   entry KEY PLAYER       where that entry is, or would be
--   player BUCKET PLAYER   where that player is; without one, the reply is false
-- It returns, in MessagePack, the shard's clock and then a list for each ranking: its size, and a reply for each query.
-- A reply is: the place, the first entry's index, how many ranks lie above the first entry's, the members (each followed
-- by its score if keys are numbers), their profiles, their extras, and under dense ranks the players above the place.
local state, call, unpack, find, sub = KEYS[1], redis.call, unpack, string.find, string.sub
local epoch, rankings = unpack(cmsgpack.unpack(ARGV[1]))
local shard = sub(state, 1, -1 - #'state')

call('EXISTS', state .. ':none', state .. ':neither') -- fails while a cluster moves this slot
local known = call('HMGET', state, 'epoch', 'clock')
if known[1] ~= epoch then return false end
local profiles = call('EXISTS', shard .. 'profiles') == 1 and shard .. 'profiles'

-- Lua compares strings by the server's locale, and Redis by their bytes.
local function precedes(a, b)
  for i = 1, math.min(#a, #b) do
    local difference = a:byte(i) - b:byte(i)
    if difference ~= 0 then return difference < 0 end
  end
  return #a < #b
end

-- Where the zero byte between a member's key and its player is. The key may have some too.
local function separator(member)
  local at, following = 0, find(member, '\0', 1, true)
  while following do at, following = following, find(member, '\0', following + 1, true) end
  return at
end

-- How many members of a sorted set come before this member's key.
local function count_above(set, member)
  return call('ZLEXCOUNT', set, '-', '(' .. sub(member, 1, separator(member) - 1))
end

local function place_of_entry(ranking, numbers, key, player)
  if not numbers then return call('ZLEXCOUNT', ranking, '-', '(' .. key .. '\0' .. player) end
  local low = call('ZCOUNT', ranking, '-inf', '(' .. key)
  local high = low + call('ZCOUNT', ranking, key, key)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if precedes(call('ZRANGE', ranking, middle, middle)[1], player) then low = middle + 1 else high = middle end
  end
  return low
end

local function place_of_player(prefix, ranking, numbers, bucket, player)
  if numbers then return call('ZRANK', ranking, player) end
  local key = call('HGET', prefix .. bucket, player)
  return key and call('ZRANK', ranking, key .. '\0' .. player)
end

local function read_ranking(name, split, numbers, ties, queries)
  local prefix = shard .. 'l:' .. name .. '\n'
  local ranking = prefix .. 'r' .. split
  local size = call('ZCARD', ranking)
  local extras = call('EXISTS', prefix .. 'n') == 1 and prefix .. 'n'
  local replies, players = {size}, {} -- one table serves every query: growing a new one costs more than filling it

  local function read_stretch(place, before, after)
    local first, last = math.max(0, place - before), math.min(size, place + after) - 1
    if first > last then return {place, first, first, {}, false, false, false} end
    local members, count, above, ahead = nil, last - first + 1, first, false
    if numbers then
      members = call('ZRANGE', ranking, first, last, 'WITHSCORES')
      if profiles or extras then for i = 1, count do players[i] = members[2 * i - 1] end end
      if ties == 'shared' then above = call('ZCOUNT', ranking, '-inf', '(' .. members[2]) end
    else
      members = call('ZRANGE', ranking, first, last)
      if profiles or extras then for i = 1, count do players[i] = sub(members[i], separator(members[i]) + 1) end end
      if ties == 'shared' then above = count_above(ranking, members[1]) end
      if ties == 'dense' then
        above = count_above(prefix .. 'd' .. split, members[1])
        ahead = place <= last and count_above(ranking, members[place - first + 1])
      end
    end
    return {place, first, above, members,
      profiles and call('HMGET', profiles, unpack(players, 1, count)),
      extras and call('HMGET', extras, unpack(players, 1, count)), ahead}
  end

  for i, query in ipairs(queries) do
    local how, place = query[1], query[2]
    if how == 'player' then
      place = place_of_player(prefix, ranking, numbers, query[2], query[3])
    elseif how == 'entry' then
      place = place_of_entry(ranking, numbers, query[2], query[3])
    end
    replies[i + 1] = place and read_stretch(place, query[4], query[5])
  end
  return replies
end

local shares = {known[2] or '0'}
for i, ranking in ipairs(rankings) do
  if call('SISMEMBER', shard .. 'retired', ranking[1]) == 1 then return false end
  shares[i + 1] = read_ranking(unpack(ranking))
end
return cmsgpack.pack(shares)
