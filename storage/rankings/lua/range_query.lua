-- Reads stretches of rankings on one shard. Returns nothing if the shard's epoch is not the one expected.
-- KEYS[1]: the shard's state. The arguments: the epoch, the key of the profiles, and a list of rankings.
-- A ranking is: the leaderboard's key, the split, whether its order keys are numbers, the rule for ties, and its probes.
-- A probe is: how to find a place, two arguments for that, and how many entries to take before it and from it on.
--   at INDEX -         that index
--   key KEY PLAYER     where that entry is, or would be
--   of BUCKET PLAYER   where that player is; without one, the reply is false
-- It returns, in MessagePack, the shard's clock and then a list for each ranking: its size, and a reply for each probe.
-- A reply is: the place, the first entry's index, how many rank above the first entry, the members (each followed by
-- its score if keys are numbers), their profiles, and their notes.
local state, call, unpack, find, sub = KEYS[1], redis.call, unpack, string.find, string.sub
local epoch, profiles, rankings = unpack(cmsgpack.unpack(ARGV[1]))
call('EXISTS', state .. ':none', state .. ':neither') -- fails while a cluster moves this slot
local known = call('HMGET', state, 'epoch', 'clock')
if known[1] ~= epoch then return false end
profiles = call('EXISTS', profiles) == 1 and profiles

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

local function place_of_key(ranking, numbers, key, player)
  if not numbers then return call('ZLEXCOUNT', ranking, '-', '(' .. key .. '\0' .. player) end
  local low = call('ZCOUNT', ranking, '-inf', '(' .. key)
  local high = low + call('ZCOUNT', ranking, key, key)
  while low < high do
    local middle = math.floor((low + high) / 2)
    if precedes(call('ZRANGE', ranking, middle, middle)[1], player) then low = middle + 1 else high = middle end
  end
  return low
end

local function place_of_player(leaderboard, ranking, numbers, bucket, player)
  if numbers then return call('ZRANK', ranking, player) end
  local key = call('HGET', leaderboard .. bucket, player)
  return key and call('ZRANK', ranking, key .. '\0' .. player)
end

local function read_ranking(leaderboard, split, numbers, ties, probes)
  local ranking, notes = leaderboard .. 'r' .. split, leaderboard .. 'n'
  local size = call('ZCARD', ranking)
  notes = call('EXISTS', notes) == 1 and notes
  local replies, players = {size}, {} -- one table serves every probe: growing a new one costs more than filling it

  local function read_stretch(place, before, after)
    local first, last = math.max(0, place - before), math.min(size, place + after) - 1
    if first > last then return {place, first, first, {}, false, false} end
    local members, count, above = nil, last - first + 1, first
    if numbers then
      members = call('ZRANGE', ranking, first, last, 'WITHSCORES')
      if profiles or notes then for i = 1, count do players[i] = members[2 * i - 1] end end
      if ties == 'shared' then above = call('ZCOUNT', ranking, '-inf', '(' .. members[2]) end
    else
      members = call('ZRANGE', ranking, first, last)
      if profiles or notes then for i = 1, count do players[i] = sub(members[i], separator(members[i]) + 1) end end
      if ties ~= 'earliest' then
        local counted = ties == 'dense' and leaderboard .. 'd' .. split or ranking
        above = call('ZLEXCOUNT', counted, '-', '(' .. sub(members[1], 1, separator(members[1]) - 1))
      end
    end
    return {place, first, above, members,
      profiles and call('HMGET', profiles, unpack(players, 1, count)),
      notes and call('HMGET', notes, unpack(players, 1, count))}
  end

  for i, probe in ipairs(probes) do
    local how, place = probe[1], probe[2]
    if how == 'of' then
      place = place_of_player(leaderboard, ranking, numbers, probe[2], probe[3])
    elseif how == 'key' then
      place = place_of_key(ranking, numbers, probe[2], probe[3])
    end
    replies[i + 1] = place and read_stretch(place, probe[4], probe[5])
  end
  return replies
end

local shares = {known[2] or '0'}
for i, ranking in ipairs(rankings) do shares[i + 1] = read_ranking(unpack(ranking)) end
return cmsgpack.pack(shares)
