--- The edge between the user's call and the formats: it closes what they opened, and gives errors the user's line.
local check = require "kerf.io.check"
local core = require "kerf.core"

local call = {}

--- Told of a stream that must be closed when the call ends, and returns it. Nil hands all of them back.
---@alias kerf.io.Own fun(stream: kerf.io.Stream?): kerf.io.Stream

--- The later streams may read from the earlier.
---@param streams kerf.io.Stream[]
function call.close(streams)
  for i = #streams, 1, -1 do
    streams[i]:close()
  end
end

--- Must be reached from the user's code through tail calls alone.
---@param name string
---@param path any
---@param body fun(own: kerf.io.Own): any, any
---@param is_loop boolean? the body gives an array of the four values that a generic `for` takes
---@return any ...
function call.run(name, path, body, is_loop)
  local owned = {}
  local ok, first, second = pcall(body, function(stream)
    if stream then owned[#owned + 1] = stream else owned = {} end
    return stream
  end)
  core.settle()
  call.close(owned)
  if ok and is_loop then return first[1], first[2], first[3], first[4] end
  if ok and second ~= nil then return first, second end
  if ok and first ~= nil then return first end
  if ok then return end
  if type(first) == "table" and first.from_callback then error(first.raised, 0) end
  if type(first) ~= "string" then error(first, 0) end
  local place = type(path) == "string" and check.printable(path) .. ": " or ""
  error(("%s: %s%s"):format(name, place, check.reason(first)), 2)
end

--- The primitives that take paths, once `path` proves to be one. A sandbox has none.
---@param path any
---@return table
function call.files(path)
  if type(path) ~= "string" then check.fail("the path must be a string, not %s", check.quote(path)) end
  if core.is_sandboxed() then error("a sandbox has no access to files; use kerf.decode and kerf.encode", 0) end
  return core.files
end

---@param options any
---@return table
function call.options(options)
  if options == nil or type(options) == "table" then return options or {} end
  error(("the options must be a table, not %s"):format(check.quote(options)), 0)
end

return call
