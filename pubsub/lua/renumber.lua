#!lua flags=allow-oom
-- Makes a partition start at an entry, and sets what is added to its entries' numbers to give their offsets.
-- KEYS[1]: the log's description. ARGV: the partition, the entry's id, and the shift.
redis.call('XTRIM', KEYS[1] .. ':' .. ARGV[1], 'MINID', ARGV[2])
redis.call('HSET', KEYS[1], 'shift:' .. ARGV[1], ARGV[3])
