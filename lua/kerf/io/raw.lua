--- Bare elements, in row-major order and little-endian, whose dtype and shape the script gives.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local kerf = require "kerf"
local npy = require "kerf.io.npy"

local raw = { load_options = { "dtype", "shape", "offset", "mmap" }, save_options = {} }

--- A size of -1 takes the rest of the file, which it must divide. With every size given, more bytes may follow.
---@param source kerf.io.Stream
---@param options table
---@return kerf.io.NpyHeader
local function layout_of(source, options)
  if not options.dtype then check.fail 'raw bytes need a dtype, as in { dtype = "f32", shape = { -1, 3 } }' end
  local dtype, offset, shape, free = kerf.spec({}, options.dtype):dtype(), math.floor(options.offset or 0), {}, nil
  check.present(source, offset, "the offset")
  for axis, size in ipairs(options.shape or { -1 }) do
    shape[axis] = size == -1 and not free and 1 or check.size(size)
    if not shape[axis] then check.fail("`shape` takes sizes and at most one -1, not %s", check.quote(size)) end
    if size == -1 then free = axis end
  end
  local bytes, left = check.bytes(shape, dtype), source:size() - offset
  if free and (bytes == 0 or left % bytes ~= 0) then
    check.fail("its %.0f bytes don't divide into parts of %.0f; check `dtype`, `shape` and `offset`", left, bytes)
  end
  if free then shape[free] = math.floor(left / bytes) end
  check.present(source, offset + check.bytes(shape, dtype), "the data")
  return { dtype = dtype, shape = shape, offset = offset, mappable = left > 0, fortran = false, swapped = false }
end

---@param source kerf.io.Stream
---@param options table
---@return table
function raw.inspect(source, options)
  local layout = layout_of(source, options)
  return { tensors = { layout }, mappable = layout.mappable }
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.Tensor
function raw.load(source, options) return npy.read_elements(source, layout_of(source, options), options.mmap) end

---@param source kerf.io.Stream
---@param options table
---@return fun(): kerf.Tensor?
function raw.batches(source, options) return npy.each_batch(source, layout_of(source, options), options.rows) end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function raw.save(sink, value, options)
  local tensor = check.tensor(value)
  blocks.write(sink, tensor, blocks.meter({ tensor }, options.progress))
end

return raw
