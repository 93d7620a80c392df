-- The check for a real GPU: see docs/cuda.md. `run --rehearse` tries its steps at small sizes on the test driver.
local kerf = require "kerf"

local is_rehearsal = ... == "--rehearse"
local failed, passed = 0, 0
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
  local start = kerf.clock()
  local _, problem = pcall(body)
  print(("%s %s (%.0f s)"):format(problem and "FAIL" or "ok  ", name, kerf.clock() - start))
  if problem then print(problem:sub(-3000)) end
  failed, passed = failed + (problem and 1 or 0), passed + (problem and 0 or 1)
end

-- The limits add up to under 8 minutes, with the timings.
local function program(seconds, command, wanted_status)
  step(command, function()
    local output, status = output_of(("timeout %d env %s"):format(seconds, command))
    if status ~= (wanted_status or 0) then return ("%sexit status %d"):format(output, status) end
  end)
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
  local sanitizer = "KERF_TEST_PERCENT=25 compute-sanitizer --error-exitcode 9 --print-limit 5 --tool "
  program(15, sanitizer .. "memcheck bin/planted misaligned-load", 9)
  for _, tool in ipairs { "memcheck", "racecheck", "initcheck", "synccheck" } do
    program(35, sanitizer .. tool .. " sh -c 'bin/moves_test && bin/programs_test'")
  end
end

local is_available, reason = kerf.cuda.available()
if not is_available then stop("There is no GPU to check: " .. reason) end
local is_emulated = package.loadlib("libcuda.so.1", "kerf_test_driver") ~= nil
if is_emulated and not is_rehearsal then stop "The driver is kerf's test driver, which is no GPU." end
print(is_emulated and "This is a rehearsal on the test driver." or (output_of "nvidia-smi -L"))

local small = is_rehearsal and "KERF_TEST_PERCENT=5 " or ""
step("the test driver's assumptions", replay_mistakes)
for _, name in ipairs { "device", "moves", "programs" } do program(20, small .. "bin/" .. name .. "_test") end
program(20, "bin/lua tests/cuda/random_pipelines.lua " .. (is_rehearsal and 5 or 1000))
program(40, "bin/lua tests/cuda/huge.lua " .. (is_rehearsal and 16 or 32))
step("timings", function()
  local missed = require "tests.cuda.gpu.timings"(is_rehearsal)
  return not is_rehearsal and missed[1] and table.concat(missed, "\n") or nil
end)
if not is_emulated then sanitize() end

print(("%d passed, %d failed"):format(passed, failed))
os.exit(failed == 0)
