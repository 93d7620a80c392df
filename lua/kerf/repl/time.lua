--- The REPL's `time(fn [, runs])`.
local kerf = require "kerf"
local text = require "kerf.text"
local versions = require "kerf.versions"

---@param seconds number
---@return string
local function duration(seconds)
  if seconds >= 100 then return ("%.0f s"):format(seconds) end
  if seconds >= 0.9995 then return ("%.3g s"):format(seconds) end
  return seconds >= 0.9995e-3 and ("%.3g ms"):format(seconds * 1e3) or ("%.3g µs"):format(seconds * 1e6)
end

--- Tells on standard error how long `fn` takes, and gives its results.
---@param fn function
---@param runs integer?
---@return any ...
return function(fn, runs)
  if type(fn) ~= "function" and kerf.type(fn) ~= "pipeline" then
    error("time: needs a function to call, as in time(function() return t:sum() end)", 2)
  end
  runs = runs or 1
  if type(runs) ~= "number" or runs < 1 or runs % 1 ~= 0 then
    error("time: the runs must be a count, such as 100", 2)
  end
  local times, allocations, results = {}, kerf.memory().allocations, {}
  for run = 1, runs do
    kerf.cuda.synchronize()
    local start = kerf.clock()
    results = versions.pack(fn())
    kerf.cuda.synchronize()
    times[run] = kerf.clock() - start
  end
  table.sort(times)
  local report = duration(times[math.ceil(runs / 2)])
  if runs > 1 then report = ("%s (median of %d; best %s)"):format(report, runs, duration(times[1])) end
  io.stdout:flush()
  io.stderr:write(report, ", ", text.count((kerf.memory().allocations - allocations) / runs, "allocation"), "\n")
  return versions.unpack(results, 1, results.n)
end
