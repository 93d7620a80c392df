-- Fails each allocation of each scenario in turn, Lua's and kerf's alike. Runs in the host.
-- usage: failed_allocations.lua FOLDER [STRIDE]. Long scenarios write there, and fail one allocation in STRIDE.
local expect = require "tests.support.expect"
local scenarios = require "tests.safety.scenarios"

local folder, long_stride = ...

local function settled()
  collectgarbage()
  host.trim()
  return (host.memory())
end

-- Gives whether the n-th allocation was reached.
local function fail_at(n, count, scenario, want)
  local v = scenarios.inputs()
  local untouched = v.out:clone()
  local results = table.pack(host.failing(n, count, scenario, v))
  scenarios.use_ticket()
  if results[2] then
    assert(expect.fingerprint { table.unpack(results, 3, results.n) } == want, "a wrong result")
  else
    assert(results[1] and results[3]:find "memory", results[3])
    assert(v.out:equals(untouched), "a failed call wrote its output")
    assert(expect.fingerprint { scenario(v) } == want, "a wrong result afterwards")
  end
  return results[1]
end

collectgarbage "stop"
local failures = 0
local function try_all(name, scenario, stride)
  local want = expect.fingerprint { scenario(scenarios.inputs()) }
  local held = settled()
  -- Lua and kerf each try again after collecting garbage. Two failures get past one retry, and endless ones past all.
  for _, count in ipairs { 2, math.maxinteger } do
    for n = 1, math.huge, stride do
      local warnings = host.warnings()
      local ok, reached = pcall(fail_at, n, count, scenario, want)
      assert(ok, ("%s, allocation %d: %s"):format(name, n, reached))
      -- Without memory Lua may skip a finalizer. That tensor stays until the state closes, when the host checks again.
      if host.warnings() > warnings then held = settled() end
      assert(settled() == held, ("%s, allocation %d: %d bytes leak"):format(name, n, settled() - held))
      if not reached then break end
      failures = failures + 1
    end
  end
end

for name, scenario in pairs(scenarios.all) do try_all(name, scenario, 1) end
for name, scenario in pairs(scenarios.long_in(folder)) do try_all(name, scenario, tonumber(long_stride) or 1) end

-- What only a new state allocates: the module, the table of names, and the first of everything.
local FIRST_USE = [[
  local kerf = require "kerf"
  assert(kerf.pipeline({ "f64[N]" }, function(x) return x["2:"] * 2 end)(kerf.ones { 3 }):sum() == 4)
]]
for n = 1, math.huge do
  local reached, leaked = host.fresh(n, FIRST_USE)
  assert(leaked == 0, ("a new state, allocation %d: %d bytes leak"):format(n, leaked))
  if not reached then break end
  failures = failures + 1
end
print(failures .. " failures")
