-- The check for a real GPU: see docs/cuda.md. `run --rehearse` tries its steps at small sizes on the test driver.
local kerf = require "kerf"

local is_rehearsal = ... == "--rehearse"
local failed, passed, began = 0, 0, kerf.clock()
io.stdout:setvbuf "line"

local function stop(message)
  print(message)
  os.exit(2)
end

local function output_of(command)
  local pipe = assert(io.popen(command .. " 2>&1"))
  local output = pipe:read "a"
  return output, select(3, pipe:close())
end

-- A step gives nothing, or what went wrong.
local function step(name, body)
  local _, problem = pcall(body)
  print(("%s %s (at %.0f s)"):format(problem and "FAIL" or "ok  ", name, kerf.clock() - began))
  if problem then print(problem:sub(-3000)) end
  failed, passed = failed + (problem and 1 or 0), passed + (problem and 0 or 1)
end

local function start(seconds, command)
  return { command = command, pipe = assert(io.popen(("timeout %d env %s 2>&1"):format(seconds, command))) }
end

-- Waits for a program that `start` began. It must end with `wanted_status`, and skip nothing.
local function finish(started, wanted_status)
  step(started.command, function()
    local output = started.pipe:read "a"
    local status = select(3, started.pipe:close())
    local is_right = status == (wanted_status or 0) and not output:find "skipped"
    return not is_right and ("%sexit status %d"):format(output, status) or nil
  end)
end

-- Compiling kernels takes most of these programs' time, so on a GPU they run side by side.
local function programs(seconds, commands)
  local started = {}
  for i, command in ipairs(commands) do
    started[i] = start(seconds, command)
    if is_rehearsal then finish(started[i]) end
  end
  for _, each in ipairs(is_rehearsal and {} or started) do finish(each) end
end

local function replay_mistakes()
  local wrong = {}
  for _, mistake in ipairs(require "tests.driver.mistakes") do
    local answer = mistake.on_gpu and output_of("bin/planted " .. mistake[1]):match "([^\n]*)\n?$"
    if answer and answer ~= mistake[2] then
      wrong[#wrong + 1] = ("%s: %s, where the test driver says %s"):format(mistake[1], answer, mistake[2])
    end
  end
  return wrong[1] and table.concat(wrong, "\n")
end

local function sanitize()
  local sanitizer = "KERF_TEST_PERCENT=15 KERF_CUDA_CACHE=0 "
    .. "compute-sanitizer --error-exitcode 9 --print-limit 5 --tool "
  finish(start(15, sanitizer .. "memcheck bin/planted misaligned-load"), 9)
  local commands = {}
  for _, tool in ipairs { "memcheck", "racecheck", "initcheck", "synccheck" } do
    for _, program in ipairs { "bin/moves_test", "bin/programs_test", "bin/lua tests/cuda/random_ops.lua 8" } do
      commands[#commands + 1] = ("%s%s %s"):format(sanitizer, tool, program)
    end
  end
  programs(100, commands)
end

local is_available, reason = kerf.cuda.available()
if not is_available then stop("There is no GPU to check: " .. reason) end
local is_emulated = package.loadlib("libcuda.so.1", "kerf_test_driver") ~= nil
if is_emulated and not is_rehearsal then stop "The driver is kerf's test driver, which is no GPU." end
print(is_emulated and "This is a rehearsal on the test driver." or (output_of "nvidia-smi -L"))

local function sized(rehearsed, real) return is_rehearsal and rehearsed or real end

step("the test driver's assumptions", replay_mistakes)
programs(sized(600, 80), {
  "bin/device_test",
  sized("KERF_TEST_PERCENT=5 ", "") .. "bin/moves_test",
  sized("KERF_TEST_PERCENT=2 ", "KERF_TEST_PERCENT=15 ") .. "bin/programs_test",
  sized("KERF_TEST_PERCENT=1 ", "KERF_TEST_PERCENT=5 ")
    .. "KERF_TEST_GRID=500 sh -c 'bin/moves_test && bin/programs_test'",
  "bin/lua tests/cuda/random_pipelines.lua " .. sized(5, 100),
  "bin/lua tests/cuda/random_ops.lua " .. sized(1, 30),
  not is_emulated and (os.getenv "PYTHON" or "python3") .. " tests/embed/dlpack.py -k gpu lib/libkerf.so" or nil,
})
programs(40, { "bin/lua tests/cuda/huge.lua " .. sized(16, 32) })

local missed = {}
step("the timed work's results", function()
  local wrong
  wrong, missed = require "tests.cuda.gpu.timings"(is_rehearsal)
  return wrong[1] and table.concat(wrong, "\n")
end)
if not is_rehearsal then step("the goals for speed", function() return missed[1] and table.concat(missed, "\n") end) end
if not is_emulated then sanitize() end

print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0)
