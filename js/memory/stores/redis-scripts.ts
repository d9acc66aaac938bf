// What Redis does for `RedisStore`, each script atomically. `docs/memory-stores.md` has the layout of the keys.
//
// KEYS[1] is how the identity's keys begin. An entry's place is its age and its arrival as 16 characters each, so
// that places sort as a listing does.

const HELPERS = `local base, call = KEYS[1], redis.call
local function unplace(id)
  local kind, place = string.match(call('HGET', base .. 'places', id) or '', '^(%a+) (%w+)$')
  if not kind then return end
  call('ZREM', base .. 'order', place .. id)
  call('ZREM', base .. 'order-' .. kind, place .. id)
  call('ZREM', base .. 'vectors', id)
  call('HDEL', base .. 'places', id)
end
local function drop(id)
  unplace(id)
  call('DEL', base .. 'e:' .. id, base .. 'fb:' .. id)
  call('SREM', base .. 'idx', id)
  call('SREM', base .. 'rated', id)
end
-- An arrival is never below the time in microseconds, so it keeps rising after the keys were deleted.
local function place(id, kind, age, has_vector)
  local time = call('TIME')
  local last = tonumber(call('GET', base .. 'arrival') or 0)
  local arrival = string.format('%016.0f', math.max(last + 1, time[1] * 1e6 + time[2]))
  call('SET', base .. 'arrival', arrival)
  call('HSET', base .. 'places', id, kind .. ' ' .. age .. arrival)
  call('ZADD', base .. 'order', 0, age .. arrival .. id)
  call('ZADD', base .. 'order-' .. kind, 0, age .. arrival .. id)
  if has_vector == '1' then call('ZADD', base .. 'vectors', arrival, id) end
end
local function entry(id)
  return call('GET', base .. 'e:' .. id) or drop(id)
end
local function has_strays()
  return call('SCARD', base .. 'idx') ~= call('HLEN', base .. 'places')
end
`;

const BODIES = {
  read: `return call('GET', base .. 'e:' .. ARGV[1])`,

  // The expected version or nothing, and then for each entry: id, kind, age, has_vector, JSON, ms to live or nothing.
  write: `if ARGV[1] ~= '' then
  local json = call('GET', base .. 'e:' .. ARGV[2])
  -- cjson refuses half of a surrogate pair, which JavaScript writes.
  local current = json and cjson.decode((string.gsub(json, '\\\\u[dD]', '\\\\u0'))).version
  if (current or 0) ~= tonumber(ARGV[1]) then return current and string.format('%.17g', current) or '' end
end
for at = 2, #ARGV, 6 do
  local id, json, lives = ARGV[at], ARGV[at + 4], ARGV[at + 5]
  if lives == '0' then drop(id) else
    unplace(id)
    if lives == '' then call('SET', base .. 'e:' .. id, json) else call('SET', base .. 'e:' .. id, json, 'PX', lives) end
    call('SADD', base .. 'idx', id)
    place(id, ARGV[at + 1], ARGV[at + 2], ARGV[at + 3])
  end
end`,

  // The next two take 1 if strays may be ignored, and give nothing if there are any. Rows are id, arrival and JSON.
  page: `if ARGV[1] == '0' and has_strays() then return nil end
local rows, from, limit = {}, ARGV[3], tonumber(ARGV[4])
repeat
  local members = call('ZRANGEBYLEX', base .. ARGV[2], from, '+', 'LIMIT', 0, limit - #rows)
  for _, member in ipairs(members) do
    local id = string.sub(member, 33)
    local json = entry(id)
    if json then rows[#rows + 1] = { id, string.sub(member, 17, 32), json } end
    from = '(' .. member
  end
until #members == 0 or #rows == limit
return rows`,

  arrivedAfter: `if ARGV[1] == '0' and has_strays() then return nil end
local rows, from, limit = {}, ARGV[2], tonumber(ARGV[3])
repeat
  local found = call('ZRANGEBYSCORE', base .. 'vectors', '(' .. from, '+inf', 'WITHSCORES', 'LIMIT', 0, limit - #rows)
  for at = 1, #found, 2 do
    local json = entry(found[at])
    from = found[at + 1]
    if json then rows[#rows + 1] = { found[at], from, json } end
  end
until #found == 0 or #rows == limit
return rows`,

  // Strays are entries that another program wrote, which have no place yet, and places whose entry it deleted.
  findStrays: `local scan, rows = call('SSCAN', base .. 'idx', ARGV[1], 'COUNT', ARGV[2]), {}
for _, id in ipairs(scan[2]) do
  local json = call('HEXISTS', base .. 'places', id) == 0 and entry(id)
  if json then rows[#rows + 1] = { id, '0', json } end
end
return { scan[1], rows }`,

  adopt: `for at = 1, #ARGV, 4 do
  local id = ARGV[at]
  if call('HEXISTS', base .. 'places', id) == 0 then place(id, ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]) end
end`,

  sweepPlaces: `local scan = call('HSCAN', base .. 'places', ARGV[1], 'COUNT', ARGV[2])
for at = 1, #scan[2], 2 do
  if call('SISMEMBER', base .. 'idx', scan[2][at]) == 0 then unplace(scan[2][at]) end
end
return { scan[1], {} }`,

  remove: `drop(ARGV[1])`,
  hasSignature: `return call('SISMEMBER', base .. 'sig', ARGV[1])`,
  addSignature: `call('SADD', base .. 'sig', ARGV[1])`,
  tally: `return call('HMGET', base .. 'fb:' .. ARGV[1], 'sum', 'count')`,

  addFeedback: `call('HINCRBYFLOAT', base .. 'fb:' .. ARGV[1], 'sum', ARGV[2])
call('HINCRBY', base .. 'fb:' .. ARGV[1], 'count', 1)
call('SADD', base .. 'rated', ARGV[1])`,

  // A part at a time, so that the server is not held up. It gives whether more is left.
  forget: `for _, set in ipairs({ 'idx', 'rated' }) do
  local ids = call('SRANDMEMBER', base .. set, ARGV[1])
  for _, id in ipairs(ids) do drop(id) end
  if #ids > 0 then return 1 end
end
for _, key in ipairs({ 'sig', 'places', 'vectors', 'arrival', 'order' }) do call('DEL', base .. key) end
for _, kind in ipairs({ 'message', 'fact', 'beat', 'run', 'summary', 'document' }) do
  call('DEL', base .. 'order-' .. kind)
end
return 0`,
};

export type ScriptName = keyof typeof BODIES;

export function script(name: ScriptName): string {
  return HELPERS + BODIES[name];
}
