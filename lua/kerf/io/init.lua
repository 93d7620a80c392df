--- Tensors in files and strings: kerf.load, save, inspect, decode, encode, reader, writer and features.
local call = require "kerf.io.call"
local check = require "kerf.io.check"
local formats = require "kerf.io.formats"
local kerf = require "kerf"
local need = require "kerf.need"
local streams = require("kerf.core").streams

--- Bytes at 0-based offsets, in a file, a string or an archive; see lua/src/file.c.
---@class kerf.io.Stream
---@field size fun(self): integer
---@field read fun(self, offset: integer, count: integer): string
---@field write fun(self, offset: integer, bytes: string)
---@field read_tensor fun(self, offset: integer, shape: integer[], dtype: string, swap: boolean?): kerf.Tensor
---@field write_tensor fun(self, offset: integer, contiguous: kerf.Tensor, from: integer, count: integer)
---@field reserve fun(self, count: integer) so many bytes at least will be appended
---@field close fun(self)

local io = {}

---@param own kerf.io.Own
---@param source kerf.io.Stream
---@param format string
---@param options table
---@param action "load"|"inspect"
---@param path string?
---@return any, any
local function read(own, source, format, options, action, path)
  local result, details = formats.open(format, "load", options)[action](source, options, format, own, path)
  if action == "inspect" then result.format, result.size = format, result.size or source:size() end
  return result, formats.remember(details, format)
end

---@param own kerf.io.Own
---@param path any
---@param options any
---@param action "load"|"inspect"
---@return any, any
local function read_file(own, path, options, action)
  local files = call.files(path)
  options = call.options(options)
  local source = own(files.open(path))
  return read(own, source, formats.to_read(source, options.format, path), options, action, path)
end

--- Reads a file: a tensor or a table of them, then whatever else the format holds.
---@param path string
---@param options table?
---@return any value
---@return table? details
function io.load(path, options)
  return call.run("load", path, function(own) return read_file(own, path, options, "load") end)
end

---@param layout table as a format describes a tensor
---@return table
local function describe(layout)
  if not layout.dtype then return { name = layout.name, shape = layout.shape, unsupported = layout.unsupported } end
  local spec = kerf.spec(layout.shape, layout.dtype)
  local bytes = layout.shape[1] ~= "?" and check.bytes(layout.shape, layout.dtype) or nil
  return { name = layout.name, spec = spec, dtype = layout.dtype, shape = spec:shape(), bytes = bytes }
end

--- Describes a file from its headers alone.
---@param path string
---@param options table? as for `load`
---@return table
function io.inspect(path, options)
  return call.run("inspect", path, function(own)
    local info = read_file(own, path, options, "inspect")
    for i, layout in ipairs(info.tensors) do
      info.tensors[i] = describe(layout)
    end
    local only = info.tensors[1] and not info.tensors[1].name and info.tensors[1] or {}
    info.spec, info.dtype, info.shape, info.mappable = only.spec, only.dtype, only.shape, info.mappable or false
    return info
  end)
end

--- Writes a file, which takes the place of any old one only when it is complete.
---@param path string
---@param value kerf.Tensor|table<string, kerf.Tensor>
---@param options table?
function io.save(path, value, options)
  return call.run("save", path, function(own)
    local files = call.files(path)
    options = call.options(options)
    local format = formats.to_write(formats.stated(options), path)
    options = formats.to_options(options, format)
    local module, sink = formats.open(format, "save", options), own(files.create(path))
    module.save(sink, value, options, format, own)
    files.commit(sink)
  end)
end

--- The format may be an argument or an option.
---@param format any
---@param options any
---@return any, table
local function format_and_options(format, options)
  if type(format) == "table" and options == nil then return formats.stated(format), format end
  options = call.options(options)
  return format or formats.stated(options), options
end

--- love.filesystem.read gives the size after a string or a FileData, and a reason after nil.
---@param source any
---@param format any
---@return string bytes
---@return any format
---@return string? name of a FileData
local function bytes_and_format(source, format)
  local is_data = type(source) ~= "string" and require("kerf.foreign").is_data(source)
  local bytes = is_data and source:getString() or source
  if type(bytes) ~= "string" then
    local reason = bytes == nil and type(format) == "string" and format:find " " and ": " .. check.printable(format)
    check.fail("the bytes must be a string, not %s%s", check.quote(bytes), reason or "")
  end
  return bytes, format ~= #bytes and format or nil, is_data and source.getFilename and source:getFilename() or nil
end

--- As `load`, from a string or a LÖVE Data. Only tables and raw bytes need their format named.
---@param data string|table
---@param format string?
---@param options table?
---@return any value
---@return table? details
function io.decode(data, format, options)
  return call.run("decode", nil, function(own)
    local bytes, stated, name = bytes_and_format(data, format)
    format, options = format_and_options(stated, options)
    if options.mmap then check.fail "only a file can be mapped" end
    local source = own(streams.of(bytes))
    return read(own, source, formats.to_read(source, format, name), options, "load")
  end)
end

--- As `save`, to a string.
---@param value kerf.Tensor|table<string, kerf.Tensor>
---@param format string
---@param options table?
---@return string
function io.encode(value, format, options)
  return call.run("encode", nil, function(own)
    format, options = format_and_options(format, options)
    format = formats.to_write(format)
    options = formats.to_options(options, format)
    local sink = own(streams.buffer())
    formats.open(format, "save", options).save(sink, value, options, format, own)
    return sink:read(0, sink:size())
  end)
end

--- An iterator over a file's rows, a batch at a time. On Lua 5.4, leaving its loop closes the file.
---@param path string
---@param options table? `rows`, and those of `load`
---@return function iterator
---@return any ...
function io.reader(path, options) return require("kerf.io.reader")(path, options) end

--- Opens a .npy file to append batches to.
---@param path string
---@param options table?
---@return kerf.io.Writer
function io.writer(path, options)
  return call.run("writer", path, function() return require("kerf.io.writer").open(path, call.options(options)) end)
end

--- Numbers the distinct strings from 1, in order of first appearance.
---@param strings string[]
---@return kerf.Tensor codes
---@return string[] distinct
function io.codes(strings)
  return call.run("codes", nil, function()
    if type(strings) ~= "table" or streams.is_tensor(strings[1]) or #strings == 0 and next(strings) ~= nil then
      local hint = streams.is_tensor(strings) and "; for numbers, use t:unique()" or ""
      check.fail("it takes an array of strings, not %s%s", check.quote(strings), hint)
    end
    local codes, distinct, code_of = {}, {}, {}
    for i = 1, #strings do
      local item = strings[i]
      if not code_of[item] then
        if type(item) ~= "string" then check.fail("item %d is %s, not a string", i, check.quote(item)) end
        distinct[#distinct + 1], code_of[item] = item, #distinct + 1
      end
      codes[i] = code_of[item]
    end
    return kerf.tensor(codes, "i64"), distinct
  end)
end

--- Whether each format works in this build, then what each of the others needs.
---@return table<string, boolean>
---@return table<string, string>
function io.features()
  local working, reasons = {}, {}
  for name, format in pairs(formats.ALL) do
    if format.part then reasons[name] = select(2, need.try(format.part, name)) end
    working[name] = not reasons[name]
  end
  return working, reasons
end

return io
