--- NumPy's .npy: a magic string, a version, a Python dictionary that describes the array, then its elements.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local files = require("kerf.core").files
local streams = require("kerf.core").streams

local npy = { load_options = { "mmap" }, save_options = {} }

local MAGIC, ALIGNMENT = "\147NUMPY", 64

local CODES, DTYPES = {}, {}
for dtype, width in pairs(check.WIDTH) do
  if dtype ~= "bf16" then
    CODES[dtype] = dtype:sub(1, 1) .. width
    DTYPES[CODES[dtype]] = dtype
  end
end

local UNSUPPORTED = {
  O = "Python objects",
  c = "complex numbers",
  U = "text",
  S = "text",
  V = "raw records",
  M = "dates",
  m = "time spans",
  f = "extended-precision floats",
}

---@class kerf.io.NpyHeader: kerf.io.Layout
---@field offset integer
---@field fortran boolean
---@field swapped boolean
---@field mappable boolean
---@field name string? in an archive
---@field unsupported string?

---@param text string
local function damaged(text) check.fail("the header is damaged: %s", check.quote(text)) end

--- The dictionary is matched as text, and never run. Values stay as their source text.
---@param text string
---@return table<string, string>
local function parse_dictionary(text)
  local fields, position = {}, text:match "^%s*{()"
  for _ = 1, 3 do
    local _, key, start = text:match("^%s*(['\"])([%w_]+)%1%s*:%s*()", position or #text + 1)
    if not key then damaged(text) end
    for _, form in ipairs { "%b''", '%b""', "%b()", "%b[]", "%a+" } do
      fields[key] = fields[key] or text:match("^" .. form, start)
    end
    position = fields[key] and text:match("^%s*,?()", start + #fields[key])
  end
  local closed = position and text:find("^%s*}%s*$", position)
  if not (closed and fields.descr and fields.shape and fields.fortran_order) then damaged(text) end
  return fields
end

---@param text string such as "(2, 3)" or, from Python 2, "(2L,)"
---@return integer[]
local function parse_shape(text)
  local shape, position = {}, text:match "^%(%s*()"
  while position and position < #text and #shape <= check.MAX_RANK do
    local digits, after = text:match("^(%d+)L?%s*()", position)
    local size = digits and check.size(tonumber(digits))
    shape[#shape + 1] = size
    position = size and (after == #text and after or text:match("^,%s*()", after))
  end
  if not position then check.fail("the header's shape is impossible: %s", check.quote(text)) end
  check.bytes(shape, "u8")
  return shape
end

--- Reads the source in order, as an archive's member needs.
---@param source kerf.io.Stream
---@param options table
---@return kerf.io.NpyHeader
function npy.read_header(source, options)
  check.present(source, #MAGIC + 2, "the header")
  local start = source:read(0, #MAGIC + 2)
  if start:sub(1, #MAGIC) ~= MAGIC then check.fail "it does not start as a .npy file does" end
  local major, minor = start:byte(-2, -1)
  if major < 1 or major > 3 then check.fail(".npy version %d.%d is not supported, only 1 to 3", major, minor) end
  local length_bytes = major == 1 and 2 or 4
  local length = check.unsigned(source:read(#start, length_bytes), 1, length_bytes)
  local offset = #start + length_bytes + length
  check.present(source, offset, "the header")
  check.limit(options, "max_header", length, "the header has %.0f bytes")

  local fields = parse_dictionary(source:read(offset - length, length))
  if fields.fortran_order ~= "True" and fields.fortran_order ~= "False" then damaged(fields.fortran_order) end
  local order, code = fields.descr:match "^['\"]([<>|=]?)(.*).$"
  local header = { dtype = DTYPES[code], shape = parse_shape(fields.shape), offset = offset }
  header.fortran = fields.fortran_order == "True" and #header.shape > 1
  if header.dtype then
    header.swapped = order == ">" and check.WIDTH[header.dtype] > 1
    header.mappable = not header.swapped
    check.present(source, offset + check.bytes(header.shape, header.dtype), "the data")
  else
    local kind = not code and "records with named fields" or UNSUPPORTED[code:sub(1, 1)] or "an unknown type"
    header.unsupported = ("dtype %s (%s) is not supported"):format(check.quote(code or fields.descr), kind)
  end
  return header
end

---@param source kerf.io.Stream
---@param options table
---@return table
function npy.inspect(source, options)
  local header = npy.read_header(source, options)
  return { tensors = { header }, mappable = header.mappable }
end

---@param source kerf.io.Stream
---@param header kerf.io.NpyHeader
---@param mmap boolean?
---@return kerf.Tensor
function npy.read_elements(source, header, mmap)
  if header.unsupported then error(header.unsupported, 0) end
  local shape, axes = {}, {}
  for axis = 1, #header.shape do
    axes[axis] = header.fortran and #header.shape + 1 - axis or axis
    shape[axis] = header.shape[axes[axis]]
  end
  if mmap and header.mappable then return files.map(source, header.offset, shape, header.dtype, header.fortran) end
  local stored = source:read_tensor(header.offset, shape, header.dtype, header.swapped)
  if not header.fortran then return stored end
  local tensor = stored:permute(axes):clone()
  stored:free()
  return tensor
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.Tensor
function npy.load(source, options) return npy.read_elements(source, npy.read_header(source, options), options.mmap) end

--- In Fortran order a batch is a run from each column.
---@param source kerf.io.Stream
---@param header kerf.io.NpyHeader
---@param first integer counted from 0
---@param shape integer[] of the batch
---@param across integer the elements in a row
---@return kerf.Tensor
local function read_rows(source, header, first, shape, across)
  local width, count = check.WIDTH[header.dtype], shape[1]
  if not header.fortran or across == 0 then
    return source:read_tensor(header.offset + first * across * width, shape, header.dtype, header.swapped)
  end
  local reversed, axes = {}, {}
  for axis, size in ipairs(shape) do
    reversed[#shape + 1 - axis], axes[axis] = size, #shape + 1 - axis
  end
  local stored = streams.empty({ across, count }, header.dtype)
  for i = 1, across do
    local offset = header.offset + ((i - 1) * header.shape[1] + first) * width
    local run = source:read_tensor(offset, { count }, header.dtype, header.swapped)
    stored[i] = run
    run:free()
  end
  local batch = stored:reshape(reversed):permute(axes):clone()
  stored:free()
  return batch
end

--- Serves any format whose elements lie in order.
---@param source kerf.io.Stream
---@param header kerf.io.NpyHeader|kerf.io.Layout
---@param rows integer
---@return fun(): kerf.Tensor?
function npy.each_batch(source, header, rows)
  ---@cast header kerf.io.NpyHeader
  if header.unsupported then error(header.unsupported, 0) end
  if #header.shape == 0 then check.fail "it holds a single number, which has no rows" end
  local done, shape, across = 0, { rows }, 1
  for axis = 2, #header.shape do
    shape[axis], across = header.shape[axis], across * header.shape[axis]
  end
  return function()
    local count = math.min(rows, header.shape[1] - done)
    shape[1], done = count, done + count
    return count > 0 and read_rows(source, header, done - count, shape, across) or nil
  end
end

---@param source kerf.io.Stream
---@param options table
---@return fun(): kerf.Tensor?
function npy.batches(source, options) return npy.each_batch(source, npy.read_header(source, options), options.rows) end

--- Like NumPy, it leaves room for the first size to grow, so a writer can put the final header in the same place.
---@param shape integer[]
---@param dtype string
---@return string
function npy.header(shape, dtype)
  if not CODES[dtype] then check.fail('NumPy has no %s; cast the tensor to "f32", or use .safetensors', dtype) end
  local sizes = {}
  for axis, size in ipairs(shape) do
    sizes[axis] = ("%d"):format(size)
  end
  local text = ("{'descr': '%s%s', 'fortran_order': False, 'shape': (%s%s), }%s"):format(
    check.WIDTH[dtype] == 1 and "|" or "<",
    CODES[dtype],
    table.concat(sizes, ", "),
    #sizes == 1 and "," or "",
    (" "):rep(sizes[1] and 21 - #sizes[1] or 0)
  )
  text = text .. (" "):rep(ALIGNMENT - (#MAGIC + 4 + #text + 1) % ALIGNMENT) .. "\n"
  return MAGIC .. "\1\0" .. check.little_endian(#text, 2) .. text
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function npy.save(sink, value, options)
  local tensor = check.tensor(value)
  sink:write(0, npy.header(tensor:shape(), tensor:dtype()))
  blocks.write(sink, tensor, blocks.meter({ tensor }, options.progress))
end

return npy
