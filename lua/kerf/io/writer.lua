--- Appends batches to one .npy file, which takes its target's place when the writer is closed.
local blocks = require "kerf.io.blocks"
local call = require "kerf.io.call"
local check = require "kerf.io.check"
local formats = require "kerf.io.formats"
local npy = require "kerf.io.npy"
local streams = require("kerf.core").streams

---@class kerf.io.Writer
---@field private path string
---@field private progress function?
---@field private saved boolean?
---@field private shape integer[]? of all the batches so far
---@field private dtype string
local Writer = {}

--- The file of each open writer. Like the methods, it is out of the reach of a mod that is handed the writer.
---@type table<kerf.io.Writer, kerf.io.Stream?>
local sinks = setmetatable({}, { __mode = "k" })
local METATABLE = { __index = Writer, __metatable = "kerf.writer" }

--- Must be called inside call.run.
---@param path string
---@param options table
---@return kerf.io.Writer
local function open(path, options)
  local files = call.files(path)
  if formats.to_write(options.format, path) ~= "npy" then check.fail "a writer makes only .npy files" end
  formats.open("npy", "save", options)
  local self = setmetatable({ path = path, progress = options.progress }, METATABLE)
  sinks[self] = files.create(path)
  return self
end

--- Runs a method's body on an open writer.
---@param self any
---@param name string
---@param body fun(own: kerf.io.Own): any
---@return any
local function run_method(self, name, body)
  local is_writer = getmetatable(self) == METATABLE.__metatable
  return call.run(name, is_writer and self.path, function(own)
    if not is_writer then check.fail("call it with a colon, as in writer:%s()", name) end
    call.files(self.path)
    if not sinks[self] then check.fail("the writer is closed%s", self.saved and "" or ", and saved nothing") end
    return body(own)
  end)
end

--- The shape that the file has with the batch in it.
---@param shape integer[]?
---@param dtype string?
---@param batch kerf.Tensor
---@return integer[]
local function grown_shape(shape, dtype, batch)
  local grown = {}
  for axis, size in ipairs(batch:shape()) do
    grown[axis] = size
  end
  if #grown == 0 then check.fail("a batch needs a first axis to grow along, and %s has none", check.quote(batch)) end
  if not shape then return grown end
  if batch:dtype() ~= dtype or table.concat(grown, ", ", 2) ~= table.concat(shape, ", ", 2) then
    local so_far = ("%s[%s]"):format(dtype, table.concat(shape, ", "))
    check.fail("can't append %s to %s: only the first size may differ", check.quote(batch), so_far)
  end
  grown[1] = grown[1] + shape[1]
  return grown
end

--- Adds a batch along the first axis. A refused batch changes nothing; a failed write ends the writer.
---@param batch kerf.Tensor
---@return kerf.io.Writer
function Writer:append(batch)
  return run_method(self, "append", function(own)
    local sink, shape = assert(sinks[self]), grown_shape(self.shape, self.dtype, check.tensor(batch, "the batch"))
    local header = npy.header(shape, batch:dtype())
    sinks[self] = nil
    own(sink)
    if not self.shape then sink:write(0, header) end
    blocks.write(sink, batch, blocks.meter({ batch }, self.progress))
    own(nil)
    sinks[self], self.shape, self.dtype = sink, shape, batch:dtype()
    return self
  end)
end

--- Completes the file and puts it in place. Closing again does nothing.
function Writer:close()
  if getmetatable(self) == METATABLE.__metatable and self.saved then return end
  return run_method(self, "close", function(own)
    local sink = own(sinks[self])
    sinks[self] = nil
    if not self.shape then check.fail "nothing was appended; an empty batch would give the dtype and shape" end
    sink:write(0, npy.header(self.shape, self.dtype))
    call.files(self.path).commit(sink)
    self.saved = true
  end)
end

--- Drops the batches, and leaves the target as it was.
function Writer:discard()
  if sinks[self] then sinks[self]:close() end
  sinks[self] = nil
end

--- Only the end of its block completes the file: not an error, `coroutine.close` or `os.exit`.
---@param self kerf.io.Writer
---@param raised any
function METATABLE.__close(self, raised)
  if raised ~= nil or not sinks[self] or not streams.is_called_by_script() then return self:discard() end
  return self:close()
end

return { open = open, methods = Writer }
