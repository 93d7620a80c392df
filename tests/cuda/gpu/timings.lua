-- Times each workload beside a device-to-device copy and PyTorch, and prints a table. Its results must agree with the
-- CPU's, and a sample of them with PyTorch's. Returns what went wrong, and what missed its goal.
local kerf = require "kerf"
local workloads = require "tests.cuda.workloads"

local PYTHON = os.getenv "PYTHON" or "python3"
local GOALS = {
  wide = { copy = 0.85, torch = 0.95 },
  narrow = { copy = 0.85, torch = 2 },
  any = { torch = 0.95 },
  none = {},
}
local NOT_FINITE = { inf = 1 / 0, ["-inf"] = -1 / 0, nan = 0 / 0 }
local ROW = "%-16s %9s %9s %8s %8s %8s %9s"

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

local function write_file(text)
  local path = os.tmpname()
  assert(assert(io.open(path, "wb")):write(text)):close()
  return path
end

local function read_answer(verdict, text)
  if verdict == "failed" then return { failure = text } end
  local numbers = {}
  for word in text:gmatch "%S+" do numbers[#numbers + 1] = tonumber(word) or NOT_FINITE[word] end
  return { seconds = numbers[1], count = numbers[2], sample = kerf.tensor({ table.unpack(numbers, 3) }, "f64") }
end

-- Gives an answer for each name. Where PyTorch's process dies, another takes up the requests after that one.
local function time_pytorch(mode, size, command, seconds)
  local requests, answers, deadline = {}, {}, kerf.clock() + seconds
  for _, w in ipairs(workloads) do
    local fields = { w.name, w.dtype, table.concat(w[size], " "), mode, w.torch_prepare or "x", w.torch }
    if mode == "eager" or w.fused then requests[#requests + 1] = table.concat(fields, "\t") end
  end
  local seeds, deaths = write_file(workloads.seeds():bytes()), 0
  while requests[1] and deaths < 3 and kerf.clock() < deadline do
    local path = write_file(table.concat(requests, "\n"))
    local limited = ("timeout %.1f %s %s %s"):format(deadline - kerf.clock() + 1, command, seeds, path)
    local pipe <close> = assert(io.popen(limited))
    for line in pipe:lines() do
      local verdict, name, text = line:match "^(%a+) (%S+) (.*)"
      if verdict == "timed" or verdict == "failed" then
        answers[name] = read_answer(verdict, text)
        table.remove(requests, 1)
      end
    end
    os.remove(path)
    deaths = deaths + 1
    table.remove(requests, 1)
  end
  os.remove(seeds)
  return answers
end

-- The elements of all a workload's results, on the CPU.
local function results_on(device, workload, shape)
  local parts = {}
  workloads.start(workload, shape, device, function(result) parts[#parts + 1] = result:to("cpu"):flatten():clone() end)
  return kerf.concat(parts)
end

local function are_close(a, b, rtol, atol)
  return a:equals(b, { equal_nan = true }) or a:cast("f64"):allclose(b:cast "f64", { rtol = rtol, atol = atol })
end

-- Gives the ratio of speeds. PyTorch adds in f32 and has its own maths, so it is not held to kerf's bits.
local function compare(workload, results, seconds, peer, report)
  if not peer or peer.failure then return report(peer and peer.failure or "gave no answer") end
  if peer.count ~= #results then return report(("has %d elements, not %d"):format(peer.count, #results)) end
  local sample = results:take(kerf.range(0, #peer.sample - 1) * #results // #peer.sample + 1)
  if not are_close(sample, peer.sample, 1e-3, workload.torch_tolerance or 1e-5) then report "has other values" end
  return peer.seconds / seconds
end

local function cell(ratio) return ratio and ("%.2f"):format(ratio) or "-" end

local function time_workload(w, plan, wrong, missed)
  local start = kerf.clock()
  local step, moved = workloads.start(w, w[plan.size])
  kerf.cuda.synchronize()
  local first, seconds = kerf.clock() - start, best_seconds(step, plan.rounds, plan.calls)
  local results, ratios = results_on("cuda", w, w[plan.size]), { copy = moved / seconds / plan.ceiling }
  if not are_close(results, results_on("cpu", w, w[plan.size]), w.tolerance or 0, 0) then
    wrong[#wrong + 1] = w.name .. ": the GPU's results are not the CPU's"
  end
  for mode, answers in pairs(plan.peers) do
    local function report(problem) wrong[#wrong + 1] = ("%s: %s PyTorch %s"):format(w.name, mode, problem) end
    if mode == "eager" or w.fused then ratios[mode] = compare(w, results, seconds, answers[w.name], report) end
  end
  ratios.torch = ratios.eager
  local times = { ("%.0f"):format(first * 1e3), ("%.4f"):format(seconds * 1e3), ("%.0f"):format(moved / seconds / 1e9) }
  print(ROW:format(w.name, times[1], times[2], times[3], cell(ratios.copy), cell(ratios.eager), cell(ratios.compiled)))
  for peer, goal in pairs(GOALS[w.goal]) do
    if ratios[peer] and ratios[peer] < goal then
      missed[#missed + 1] = ("%s: %s of %s's speed, not %.2f"):format(w.name, cell(ratios[peer]), peer, goal)
    end
  end
end

return function(is_rehearsal)
  local plan = { size = "shape", rounds = 5, calls = 20, peers = {} }
  local command = PYTHON .. " tests/cuda/gpu/peers.py cuda"
  if is_rehearsal then
    plan.size, plan.rounds, plan.calls = "sample", 1, 1
    command = os.getenv "PYTHON" and ("env LD_LIBRARY_PATH= %s tests/cuda/gpu/peers.py cpu"):format(PYTHON)
  end
  for _, mode in ipairs { command and "eager", command and not is_rehearsal and "compiled" or nil } do
    plan.peers[mode] = time_pytorch(mode, plan.size, command, is_rehearsal and 300 or 60)
  end
  local clone = { dtype = "f32", run = function(x) return x:clone() end }
  local copy, copied = workloads.start(clone, workloads[1][plan.size])
  plan.ceiling = copied / best_seconds(copy, plan.rounds, plan.calls)
  print(("A device-to-device copy moves %.0f GB/s, counting bytes read and written."):format(plan.ceiling / 1e9))
  print(ROW:format("workload", "set-up ms", "ms", "GB/s", "of copy", "x eager", "x compile"))
  local wrong, missed = {}, {}
  for _, w in ipairs(workloads) do
    collectgarbage()
    local ok, problem = pcall(time_workload, w, plan, wrong, missed)
    if not ok then wrong[#wrong + 1] = ("%s: %s"):format(w.name, problem) end
  end
  return wrong, missed
end
