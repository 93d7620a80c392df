-- Runs programs on the test driver. With KERF_TEST_ON_PTX set, it executes nvcc's PTX instead of the kernels' source.
local shell = require "tests.support.shell"

local emulated = { build = os.getenv "KERF_BUILD" or "build" }

local function read_log(path)
  local events, launches = {}, {}
  for line in io.lines(path) do
    local event = { kind = line:match "^%a+", kernel = line:match "^launch kerf_(%S+)" or line:match "^launch (%S+)" }
    for key, value in line:gmatch "(%a+)=(%d+)" do event[key] = tonumber(value) end
    events[#events + 1] = event
    launches[#launches + 1] = event.kernel and event
  end
  return events, launches
end

local function ptx_setting(command)
  local kernels = command:find "/planted " and "tests/driver/planted_kernels" or "cuda/kernels/kernels"
  return os.getenv "KERF_TEST_ON_PTX" and ("KERF_TEST_PTX='%s/%s.ptx'"):format(emulated.build, kernels) or ""
end

--- Gives { output =, ok =, events =, launches = }. `settings` are assignments to environment variables.
function emulated.run(command, settings)
  local log = os.tmpname()
  local line = "KERF_TEST_LOG=%s LD_LIBRARY_PATH='%s/test-driver' %s %s %s 2>&1; echo \" $?\""
  local pipe = assert(io.popen(line:format(log, emulated.build, ptx_setting(command), settings or "", command)))
  local output, status = pipe:read "*a":match "^(.-)\n? (%d+)\n$"
  pipe:close()
  local events, launches = read_log(log)
  os.remove(log)
  return { output = output, ok = status == "0", events = events, launches = launches }
end

--- The same for the interpreter, with a kerf that has CUDA kernels whether or not there is an nvcc.
function emulated.lua(arguments, settings)
  local module = ("LUA_CPATH='%s/tests/cuda/lib/?.so;%s' "):format(emulated.build, package.cpath)
  local sources = "LUA_PATH='lua/?.lua;lua/?/init.lua;;' "
  return emulated.run("lua5.4 " .. arguments, module .. sources .. (settings or ""))
end

--- Runs `setup`, and gives the result with the events of `measured` alone, and the driver calls that it made.
function emulated.measure(setup, measured, settings)
  local script = "%s kerf.cuda.synchronize() %s kerf.cuda.synchronize() io.flush() os.exit(0)"
  local result = emulated.lua("-e " .. shell.quote(script:format(setup, measured)), settings)
  assert(result.ok and not result.output:find "test driver:", result.output)
  local last, events = table.remove(result.events), {}
  while result.events[#result.events].kind ~= "synchronize" do table.insert(events, 1, table.remove(result.events)) end
  return { output = result.output, events = events, calls = last.calls - result.events[#result.events].calls - 3 }
end

return emulated
