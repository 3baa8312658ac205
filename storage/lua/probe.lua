-- Reads stretches of rankings on one shard. Returns, in MessagePack, the shard's clock and a reply for each probe; or
-- nothing if the shard's epoch is not the one expected.
-- KEYS[1]: the shard's state. The arguments: the epoch; the key of the profiles; then, for each ranking: the
-- leaderboard's key, the split, what its order keys are (numbers or bytes), the rule for ties and a count of probes.
-- A probe is five words: how to find a place, two arguments for that, and how many entries to take before it and from it.
--   at INDEX -         that index
--   key KEY PLAYER     where that entry is, or would be
--   of BUCKET PLAYER   where that player is; without one, the reply is false
-- A reply is: the ranking's size, the place, the first entry's index, how many rank above the first entry, the members
-- (each followed by its score if keys are numbers), their profiles, and their notes.
local state, call, unpack, words = KEYS[1], redis.call, unpack, cmsgpack.unpack(ARGV[1])
call('EXISTS', state .. ':none', state .. ':neither') -- fails while a cluster moves this slot
local known = call('HMGET', state, 'epoch', 'clock')
if known[1] ~= words[1] then return false end
local profiles = call('EXISTS', words[2]) == 1 and words[2]

-- Lua compares strings by the server's locale, and Redis by their bytes.
local function precedes(a, b)
  for i = 1, math.min(#a, #b) do
    local difference = a:byte(i) - b:byte(i)
    if difference ~= 0 then return difference < 0 end
  end
  return #a < #b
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
  local key = call('HGET', leaderboard .. 'k' .. bucket, player)
  return key and call('ZRANK', ranking, key .. '\0' .. player)
end

local replies, count, at = {known[2] or '0'}, 1, 3
while at <= #words do
  local leaderboard, split, numbers, ties = words[at], words[at + 1], words[at + 2] == 'numbers', words[at + 3]
  local ranking, notes, stop = leaderboard .. 'r' .. split, leaderboard .. 'n', at + 4 + 5 * words[at + 4]
  local size = call('ZCARD', ranking)
  notes = call('EXISTS', notes) == 1 and notes
  for i = at + 5, stop, 5 do
    local how, place = words[i], nil
    if how == 'of' then
      place = place_of_player(leaderboard, ranking, numbers, words[i + 1], words[i + 2])
    elseif how == 'key' then
      place = place_of_key(ranking, numbers, words[i + 1], words[i + 2])
    else
      place = words[i + 1]
    end
    count = count + 1
    replies[count] = false
    if place then
      local first, last = math.max(0, place - words[i + 3]), math.min(size, place + words[i + 4]) - 1
      local members, players, above = {}, {}, first
      if first <= last then
        if numbers then
          members = call('ZRANGE', ranking, first, last, 'WITHSCORES')
          if profiles or notes then for j = 1, #members / 2 do players[j] = members[2 * j - 1] end end
          if ties == 'shared' then above = call('ZCOUNT', ranking, '-inf', '(' .. members[2]) end
        else
          members = call('ZRANGE', ranking, first, last)
          if profiles or notes then for j = 1, #members do players[j] = members[j]:match('.*%z(.*)') end end
          if ties ~= 'earliest' then
            local counted = ties == 'dense' and leaderboard .. 'd' .. split or ranking
            above = call('ZLEXCOUNT', counted, '-', '(' .. members[1]:match('(.*)%z'))
          end
        end
      end
      local any = #players > 0
      replies[count] = {size, place, first, above, members,
        any and profiles and call('HMGET', profiles, unpack(players)),
        any and notes and call('HMGET', notes, unpack(players))}
    end
  end
  at = stop + 1
end
return cmsgpack.pack(replies)
