-- Runs programs on the test driver. KERF_TEST_DRIVER names its folder, to choose the one that executes PTX.
local emulated = { build = os.getenv "KERF_BUILD" or "build" }
local DRIVER = os.getenv "KERF_TEST_DRIVER" or emulated.build .. "/test-driver"

local function read_launches(path)
  local launches = {}
  for line in io.lines(path) do
    local launch = { kernel = line:match "^launch kerf_(%S+)" or line:match "^launch (%S+)" }
    for key, value in line:gmatch "(%a+)=(%d+)" do launch[key] = tonumber(value) end
    if launch.kernel then launches[#launches + 1] = launch end
  end
  return launches
end

--- Gives { output =, ok =, launches = }. `settings` are assignments to environment variables.
function emulated.run(command, settings)
  local log = os.tmpname()
  local line = "KERF_TEST_LOG=%s LD_LIBRARY_PATH='%s' %s %s 2>&1; echo \" $?\""
  local pipe = assert(io.popen(line:format(log, DRIVER, settings or "", command)))
  local output, status = pipe:read "*a":match "^(.-)\n? (%d+)\n$"
  pipe:close()
  local launches = read_launches(log)
  os.remove(log)
  return { output = output, ok = status == "0", launches = launches }
end

--- The same for the interpreter, with a kerf that has CUDA kernels whether or not there is an nvcc.
function emulated.lua(arguments, settings)
  local module = ("LUA_CPATH='%s/tests/cuda/lib/?.so;%s' "):format(emulated.build, package.cpath)
  local sources = "LUA_PATH='lua/?.lua;lua/?/init.lua;;' "
  return emulated.run("lua5.4 " .. arguments, module .. sources .. (settings or ""))
end

return emulated
