-- Times each workload beside a device-to-device copy and PyTorch, and prints a table. Returns what missed its goal.
local kerf = require "kerf"
local workloads = require "tests.cuda.workloads"

local PYTHON = os.getenv "PYTHON" or "python3"
local GOALS = { wide = { copy = 0.85, torch = 0.95 }, narrow = { copy = 0.85, torch = 2 }, any = { torch = 0.95 } }

local function best_seconds(step, rounds, calls)
  local best = math.huge
  for _ = 1, rounds do
    kerf.cuda.synchronize()
    local start = kerf.clock()
    for _ = 1, calls do step() end
    kerf.cuda.synchronize()
    best = math.min(best, (kerf.clock() - start) / calls)
  end
  return best
end

-- Gives { [name .. " " .. mode] = { written =, seconds = } }. Compiling is slow, so it comes last.
local function time_pytorch(size, command)
  local path = os.tmpname()
  local requests = assert(io.open(path, "w"))
  for _, mode in ipairs { "eager", "compiled" } do
    for _, w in ipairs(workloads) do
      local fields = { w.name, w.dtype, table.concat(w[size], " "), mode, w.torch_prepare or "x", w.torch }
      if mode == "eager" or w.fused then requests:write(table.concat(fields, "\t"), "\n") end
    end
  end
  requests:close()
  local times = {}
  for line in assert(io.popen(command .. " " .. path)):lines() do
    local key, written, seconds = line:match "^timed (%S+ %S+) (%d+) (%S+)$"
    if key then times[key] = { written = tonumber(written), seconds = tonumber(seconds) } end
  end
  os.remove(path)
  return times
end

local function speed_over(peer, written, seconds)
  assert(not peer or peer.written == written, "PyTorch's results are of another size")
  return peer and peer.seconds / seconds
end

local function cell(ratio) return ratio and ("%.2f"):format(ratio) or "-" end

return function(is_rehearsal)
  local size, rounds, calls = "shape", 5, 20
  local command = ("timeout 150 %s tests/cuda/gpu/peers.py cuda"):format(PYTHON)
  if is_rehearsal then
    size, rounds, calls = "sample", 1, 1
    command = os.getenv "PYTHON" and ("LD_LIBRARY_PATH= %s tests/cuda/gpu/peers.py cpu"):format(PYTHON) or "true"
  end
  local peers, missed = time_pytorch(size, command), {}
  local copy, copied = workloads.start({ dtype = "f32", run = function(x) return x:clone() end }, workloads[1][size])
  local ceiling = copied / best_seconds(copy, rounds, calls)
  print(("A device-to-device copy moves %.0f GB/s, counting bytes read and written."):format(ceiling / 1e9))
  local row = "%-16s %9s %8s %8s %8s %9s"
  print(row:format("workload", "ms", "GB/s", "of copy", "x eager", "x compile"))
  for _, w in ipairs(workloads) do
    collectgarbage()
    local step, moved, written = workloads.start(w, w[size])
    local seconds = best_seconds(step, rounds, calls)
    local ratios = { copy = moved / seconds / ceiling, torch = speed_over(peers[w.name .. " eager"], written, seconds) }
    local compiled = speed_over(peers[w.name .. " compiled"], written, seconds)
    local time, rate = ("%.3f"):format(seconds * 1e3), ("%.0f"):format(moved / seconds / 1e9)
    print(row:format(w.name, time, rate, cell(ratios.copy), cell(ratios.torch), cell(compiled)))
    for peer, goal in pairs(GOALS[w.goal]) do
      if (ratios[peer] or 0) < goal then
        missed[#missed + 1] = ("%s: %s of %s's speed, not %.2f"):format(w.name, cell(ratios[peer]), peer, goal)
      end
    end
  end
  return missed
end
