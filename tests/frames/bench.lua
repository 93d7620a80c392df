-- Times frames that drop four 1 MB tensors each, beside a game's heap of a million tables. Frames are timed on the
-- processor's clock, on one thread. Usage: bench.lua [frames]
local kerf = require "kerf"

local FRAMES, ENTITIES, MB = tonumber(arg[1]) or 3000, 1000000, 2 ^ 20

kerf.threads(1)
local x = kerf.random(1):uniform({ 512, 512 }, "f32")
local function expression() return (x * 2 + 1) * 3 - x end
local function scoped() kerf.scope(function() expression() end) end

local function milliseconds(call)
  local start = os.clock()
  call()
  return (os.clock() - start) * 1e3
end

local function report(name, frame)
  collectgarbage()
  local collection, heap = milliseconds(collectgarbage), collectgarbage "count" / 1024
  local times, before, dead, shown = {}, kerf.memory().used, 0, {}
  local function step()
    shown.tensor = frame()
    -- The game's own garbage.
    for i = 1, 200 do shown.table = { i, i } end
  end
  for i = 1, FRAMES do
    times[i] = milliseconds(step)
    dead = math.max(dead, kerf.memory().used - before)
  end
  assert(shown.table)
  table.sort(times)
  local median, slow, worst = times[math.ceil(FRAMES / 2)], times[math.ceil(FRAMES * 0.99)], times[FRAMES]
  local line = "%-26s %7.0f %10.1f %7.2f %7.2f %7.2f %12s %7.0f"
  local share = heap > 10 and ("%.2f"):format(slow / collection) or ""
  print(line:format(name, heap, collection, median, slow, worst, share, dead / MB))
end

local has_modes, world = _VERSION >= "Lua 5.4", {}

-- A name, the lists that hold the entities, the frame, and the collector's mode.
local CASES = {
  { "empty heap", 0, expression },
  { "empty heap, scope", 0, scoped },
  { "one list", 1, expression },
  { "one list, scope", 1, scoped },
  { "1,000 lists", 1000, expression },
  has_modes and { "one list, generational", 1, expression, "generational" } or nil,
  has_modes and { "1,000 lists, generational", 1000, expression, "generational" } or nil,
}

local case = CASES[tonumber(arg[2])]
if case then
  if has_modes then collectgarbage(case[4] or "incremental") end
  for i = 1, case[2] do
    world[i] = {}
    for k = 1, ENTITIES / case[2] do world[i][k] = { k } end
  end
  report(case[1], case[3])
  assert(#world == case[2])
  return
end

-- Each case has a process of its own, since the pacing learns from earlier collections.
local heading = "%-26s %7s %10s %7s %7s %7s %12s %7s"
local version = jit and jit.version or _VERSION
print(heading:format(version, "heap MB", "full GC ms", "median", "99%", "worst", "99% / full", "dead MB"))
io.stdout:flush()
for i = 1, #CASES do assert(os.execute(("%s %s %d %d"):format(arg[-1], arg[0], FRAMES, i))) end
