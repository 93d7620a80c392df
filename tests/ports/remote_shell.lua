-- Under wine or node, gives specs the Unix shell that `with-shell` serves on this program's standard streams.
local script, output = os.getenv "KERF_SHELL" .. "/script", os.getenv "KERF_SHELL" .. "/output"
local stdin, stdout = io.stdin, io.stdout

local function run(command)
  local file = assert(io.open(script, "wb"))
  file:write(command)
  file:close()
  stdout:write "\n@run\n"
  stdout:flush()
  local status = assert(tonumber(stdin:read()))
  return status == 0 or nil, "exit", status
end

-- As on Windows, it is read in text mode.
local function popen(command)
  local ok, how, status = run(command)
  local file = assert(io.open(output, "rb"))
  local rest = file:read("*a"):gsub("\r\n", "\n")
  file:close()
  return {
    read = function() return rest end,
    lines = function() return rest:gmatch "(.-)\n" end,
    close = function() return ok, how, status end,
  }
end

rawset(os, "execute", run)
rawset(io, "popen", popen)
