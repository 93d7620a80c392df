--- Takes a view's elements a block at a time, so that saving it needs neither a full copy nor, when it is mapped, its
--- whole file in memory.
local check = require "kerf.io.check"
local core = require "kerf.core"

local files = core.files

local blocks = {}

local BLOCK_BYTES = 2 ^ 20
--- How much of a mapped file one block may bring in, given that touching a byte maps this many around it.
local MOST_RESIDENT, FAULT_BYTES = 2 ^ 24, 2 ^ 16

--- Told the bytes of each block that is done.
---@alias kerf.io.Meter fun(bytes: integer)

---@param tensor kerf.Tensor
---@return integer
local function bytes_of(tensor) return tensor:count() * check.WIDTH[tensor:dtype()] end

--- What `progress` raises is wrapped, so that it reaches the caller unchanged.
--- It also charges for the whole save, so make it before the work.
---@param tensors kerf.Tensor[]
---@param progress fun(done: integer, total: integer)?
---@return kerf.io.Meter
---@return integer total
function blocks.meter(tensors, progress)
  local done, total, elements = 0, 0, 0.0
  for _, tensor in ipairs(tensors) do
    total, elements = total + bytes_of(tensor), elements + tensor:count()
  end
  core.prepay(elements)
  return function(bytes)
    done = done + bytes
    if not progress then return end
    local ok, raised = pcall(progress, done, total)
    if not ok then error({ from_callback = true, raised = raised }, 0) end
  end, total
end

---@class kerf.io.Walk
---@field shape integer[]
---@field width integer
---@field from integer[] the size of each axis' stride in memory
---@field to integer[] and in the file
---@field by_stride integer[] the axes that move, from the shortest stride to the longest
---@field ordered boolean whether memory is crossed just once when the elements are taken in order

---@param tensor kerf.Tensor
---@return kerf.io.Walk
local function walk_of(tensor)
  local shape, strides, width = tensor:shape(), tensor:strides(), check.WIDTH[tensor:dtype()]
  local from, to, moving, stride, ordered = {}, {}, {}, width, true
  for axis = #shape, 1, -1 do
    from[axis], to[axis], stride = math.abs(strides[axis]), stride, stride * shape[axis]
    if shape[axis] > 1 and from[axis] > 0 then
      ordered = ordered and (#moving == 0 or from[axis] >= from[moving[#moving]])
      moving[#moving + 1] = axis
    end
  end
  table.sort(moving, function(a, b) return from[a] < from[b] end)
  return { shape = shape, width = width, from = from, to = to, by_stride = moving, ordered = ordered }
end

---@param walk kerf.io.Walk
---@param sizes integer[]
---@return number
local function resident_bytes(walk, sizes)
  local bytes = walk.width + 0.0
  for _, axis in ipairs(walk.by_stride) do
    bytes = math.min(bytes + (sizes[axis] - 1) * walk.from[axis], sizes[axis] * (bytes + FAULT_BYTES))
  end
  return bytes
end

--- Halves the first axis that can be halved, which keeps the blocks in order. For tiles it halves the axis that leaves
--- the longest runs both in memory and in the file.
---@param walk kerf.io.Walk
---@param bounded boolean by MOST_RESIDENT
---@param tiled boolean
---@return integer[]
local function block_sizes(walk, bounded, tiled)
  local sizes = {}
  for axis, size in ipairs(walk.shape) do
    sizes[axis] = size
  end
  while true do
    local bytes, chosen, longest = walk.width, nil, 0
    for axis, size in ipairs(sizes) do
      local run = size * (tiled and walk.from[axis] > 0 and math.min(walk.from[axis], walk.to[axis]) or walk.to[axis])
      if size > 1 and run > longest then
        chosen, longest = axis, run
      end
      bytes = bytes * size
    end
    if not chosen or bytes <= BLOCK_BYTES and not (bounded and resident_bytes(walk, sizes) > MOST_RESIDENT) then
      return sizes
    end
    sizes[chosen] = math.ceil(sizes[chosen] / 2)
  end
end

--- Steps a 0-based position through the first `axes` axes of a shape. Returns false after the last.
---@param position integer[]
---@param steps integer[]?
---@param shape integer[]
---@param axes integer
---@return boolean
local function advance(position, steps, shape, axes)
  for axis = axes, 1, -1 do
    position[axis] = position[axis] + (steps and steps[axis] or 1)
    if position[axis] < shape[axis] then return true end
    position[axis] = 0
  end
  return false
end

---@param rank integer
---@return integer[]
local function origin(rank)
  local position = {}
  for axis = 1, rank do
    position[axis] = 0
  end
  return position
end

--- An iterator over views of the blocks, each with the offset of its first element in the file.
---@param tensor kerf.Tensor
---@param meter kerf.io.Meter
---@param any_order boolean
---@return fun(): kerf.Tensor?, integer?
---@return kerf.io.Walk
local function each(tensor, meter, any_order)
  local walk = walk_of(tensor)
  local mapped = files ~= nil and files.is_mapped(tensor)
  -- Blocks that are in order but cross memory again and again would only bring the same pages back.
  local bounded = mapped and (walk.ordered or any_order)
  local sizes = block_sizes(walk, bounded, bounded and not walk.ordered)
  local position, more, block = origin(#sizes), tensor:count() > 0, nil
  return function()
    if block then
      if mapped and (bounded or not more) then files.evict(bounded and block or tensor) end
      meter(bytes_of(block))
    end
    block = more and tensor or nil
    if not block then return nil end
    local offset = 0
    for axis, size in ipairs(walk.shape) do
      if sizes[axis] < size then
        block = block:narrow(axis, position[axis] + 1, math.min(sizes[axis], size - position[axis]))
      end
      offset = offset + position[axis] * walk.to[axis]
    end
    more = advance(position, sizes, walk.shape, #sizes)
    return block, offset
  end,
    walk
end

--- An iterator over views of the blocks, in order.
---@param tensor kerf.Tensor
---@param meter kerf.io.Meter
---@return fun(): kerf.Tensor?
function blocks.views(tensor, meter) return (each(tensor, meter, false)) end

--- Writes a contiguous block whose rows may lie apart in the file.
---@param sink kerf.io.Stream
---@param offset integer
---@param block kerf.Tensor
---@param walk kerf.io.Walk
local function write_runs(sink, offset, block, walk)
  local shape = block:shape()
  local cut = #shape
  while cut > 1 and shape[cut] == walk.shape[cut] do
    cut = cut - 1
  end
  local run, position, from = cut > 0 and shape[cut] * walk.to[cut] or walk.width, origin(cut - 1), 0
  repeat
    local at = offset
    for axis, index in ipairs(position) do
      at = at + index * walk.to[axis]
    end
    sink:write_tensor(at, block, from, run)
    from = from + run
  until not advance(position, nil, shape, cut - 1)
end

--- Calls `use` with the tensor's elements contiguous and on the CPU, and frees any copy that this took.
---@param tensor kerf.Tensor
---@param use fun(packed: kerf.Tensor)
function blocks.with_packed(tensor, use)
  local gathered = tensor:contiguous()
  local packed = gathered:to "cpu"
  use(packed)
  -- Where nothing was copied these are views, which `free` leaves alone.
  packed:free()
  gathered:free()
end

--- Appends a tensor's elements, in row-major order.
---@param sink kerf.io.Stream
---@param tensor kerf.Tensor
---@param meter kerf.io.Meter
function blocks.write(sink, tensor, meter)
  local start = sink:size()
  sink:reserve(bytes_of(tensor))
  local next_block, walk = each(tensor, meter, true)
  for block, offset in next_block do
    blocks.with_packed(block, function(packed) write_runs(sink, start + offset, packed, walk) end)
  end
end

--- An iterator over the bytes of strings and tensors, in order.
---@param parts (string|kerf.Tensor)[]
---@param meter kerf.io.Meter
---@return fun(): string?
function blocks.strings(parts, meter)
  local index, next_block = 0, nil
  return function()
    while true do
      local block = next_block and next_block()
      if block then return block:to("cpu"):bytes() end
      index, next_block = index + 1, nil
      local part = parts[index]
      if part == nil or type(part) == "string" then return part end
      next_block = each(part, meter, false)
    end
  end
end

--- Runs a codec that pulls the parts' bytes. It can't carry a Lua error, so that is kept here and raised afterwards.
---@param parts (string|kerf.Tensor)[]
---@param meter kerf.io.Meter
---@param encode fun(next_string: fun(): string?)
function blocks.feed(parts, meter, encode)
  local next_string, failure = blocks.strings(parts, meter), nil
  local ok, reason = pcall(encode, function()
    local got, bytes = pcall(next_string)
    if got then return bytes end
    failure = bytes
  end)
  if not ok then error(failure or reason, 0) end
  next_string() -- reports the last block
end

return blocks
