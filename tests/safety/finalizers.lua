-- Runs a finalizer at each point of each scenario where Lua can run one. Runs in the host.
local expect = require "tests.support.expect"
local kerf = require "kerf"
local scenarios = require "tests.safety.scenarios"

local countdown, disturb = 0, nil
local watcher = {}
function watcher.__gc()
  countdown = countdown - 1
  if countdown == 0 then disturb() end
  if countdown > 0 then setmetatable({}, watcher) end
end

-- With no pause and a huge step, each chance to collect is a whole cycle. Gives whether the n-th was reached.
local function disturbed(n, action, scenario, v)
  countdown, disturb = n, action
  collectgarbage("incremental", 4, 400, 30)
  collectgarbage()
  setmetatable({}, watcher)
  local results = { pcall(scenario, v) }
  collectgarbage("incremental", 200, 100, 13)
  local reached = countdown == 0
  countdown = -1
  return reached, table.remove(results, 1), results
end

local function use_kerf()
  local t = kerf.range(1, 600):reshape { 200, 3 }
  assert(#t:unstack() == 200 and kerf.pipeline({ "i64[?, 3]" }, function(x) return x:flip():sum() end)(t) == 180300)
  assert(not pcall(t.split, t, 7))
end

local function free_all(v)
  for _, value in pairs(v) do
    if type(value) == "userdata" then value:free() end
    for key in pairs(type(value) == "table" and value or {}) do
      value[key] = nil
    end
  end
  use_kerf()
end

local points = 0
for name, scenario in pairs(scenarios.all) do
  local want = expect.fingerprint { scenario(scenarios.inputs()) }
  local n = 1
  -- The C code has few points, and all are tried. Printing and file headers have many, in Lua.
  repeat
    local reached, ok, results = disturbed(n, use_kerf, scenario, scenarios.inputs())
    assert(ok and expect.fingerprint(results) == want, ("%s, point %d: %s"):format(name, n, results[1]))
    local v = scenarios.inputs()
    ok, results = select(2, disturbed(n, function() free_all(v) end, scenario, v))
    pcall(expect.fingerprint, results)
    assert(ok or type(results[1]) == "string")
    n, points = n + 1 + n // 32 * 8, points + 1
  until not reached
end
assert(host.warnings() == 0, "a finalizer failed")
print(points .. " points")
