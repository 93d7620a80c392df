-- Seeded choices for property tests. KERF_ROUNDS=20 makes every property try 20 times as many cases.
local elements = require "tests.support.elements"
local kerf = require "kerf"
local reference = require "tests.support.reference"

local Draw = {}
Draw.__index = Draw

local draw = {}

-- SplitMix64, so that a seed gives the same cases whatever else calls math.random.
function draw.new(seed)
  return setmetatable({
    bits = function()
      seed = seed + 0x9e3779b97f4a7c15
      local z = (seed ~ seed >> 30) * 0xbf58476d1ce4e5b9
      z = (z ~ z >> 27) * 0x94d049bb133111eb
      return z ~ z >> 31
    end,
  }, Draw)
end

-- Small choices each take one byte of `text`, so that a fuzzer can steer them. Elements are seeded as usual.
function draw.steered(text)
  local d, position = draw.new(1), 0
  function d.integer(_, low, high)
    position = position + 1
    if position > #text or high - low > 255 then return Draw.integer(d, low, high) end
    return low + text:byte(position) % (high - low + 1)
  end
  return d
end

-- Runs `check` with `count` seeds, and names the one that fails.
function draw.property(count, check)
  for seed = 1, count * (tonumber(os.getenv "KERF_ROUNDS") or 1) // 1 do
    local ok, problem = pcall(check, draw.new(math.tointeger(seed)))
    if not ok then error(("with seed %d: %s"):format(seed, problem), 2) end
  end
end

function Draw:integer(low, high) return low + (self.bits() >> 1) % (high - low + 1) end
function Draw:one_in(n) return self:integer(1, n) == n end
function Draw:pick(list) return list[self:integer(1, #list)] end
function Draw:dtype() return self:pick(elements.DTYPES) end

function Draw.list(_, length, item) return reference.map(reference.range(1, length), item) end

function Draw:permutation(n)
  local list = reference.range(1, n)
  for i = n, 2, -1 do
    local k = self:integer(1, i)
    list[i], list[k] = list[k], list[i]
  end
  return list
end

-- One of `count` places, and the way that a script might write it: from the start or from the end.
function Draw:position(count)
  local position = self:integer(1, count)
  return position, self:one_in(3) and position - count - 1 or position
end

-- A few hundred elements at most. Some axes are empty, unless `smallest` says otherwise, and some are long.
function Draw:shape(lowest_rank, highest_rank, smallest)
  local shape = self:list(
    self:integer(lowest_rank or 0, highest_rank or 4),
    function() return self:one_in(16) and (smallest or 0) or self:integer(1, 5) end
  )
  if #shape > 0 and reference.count(shape) <= 24 and self:one_in(3) then
    shape[self:integer(1, #shape)] = self:integer(6, 40)
  end
  return shape
end

-- A shape that broadcasts to `shape`.
function Draw:narrower(shape)
  local kept = { table.unpack(shape, self:one_in(2) and 1 or self:integer(1, #shape + 1)) }
  return reference.map(kept, function(size) return self:one_in(4) and 1 or size end)
end

-- `count` sizes that add up to `total`.
function Draw:parts(total, count)
  return self:list(count, function(i)
    local size = i == count and total or self:integer(0, total)
    total = total - size
    return size
  end)
end

-- An element that is finite and small, and exact in every float dtype.
function Draw:plain(dtype)
  local bits = self.bits()
  if dtype == "bool" then return bits < 0 end
  if elements.is_float(dtype) then return (bits % 255 - 127) / 8 end
  return elements.is_signed(dtype) and bits % 255 - 127 or bits % 128
end

local EXTREMES =
  { 0.0, -0.0, 0.5, -2.5, 1e-7, 1e-40, 300.0, 65520.0, 2 ^ 31, -2 ^ 63, 2 ^ 64, 3e38, 1 / 0, -1 / 0, 0 / 0 }

-- Any element: the dtype's limits, infinities and NaN among them.
function Draw:wild(dtype)
  local kind, bits = self.bits() % 4, self.bits()
  if dtype == "bool" or kind < 2 then return self:plain(dtype) end
  if elements.is_float(dtype) then
    return elements.round(kind == 2 and EXTREMES[bits % #EXTREMES + 1] or bits / 2 ^ 58, dtype)
  end
  return elements.wrap(
    kind == 2 and select(bits & 1 == 0 and 1 or 2, elements.limits(dtype)) + bits % 3 - 1 or bits,
    dtype
  )
end

function Draw:array(shape, dtype, element)
  local array = { shape = shape, dtype = dtype }
  for i = 1, reference.count(shape) do
    array[i] = (element or Draw.plain)(self, dtype)
  end
  return array
end

-- Zeros that are contiguous, or whose axes are reordered, reversed and spaced out.
function Draw:room(shape, dtype)
  if #shape == 0 or self:one_in(3) then return kerf.zeros(shape, dtype) end
  local order = self:one_in(2) and self:permutation(#shape) or reference.range(1, #shape)
  local sizes, items = {}, {}
  for axis, stored in ipairs(order) do
    local step = self:pick { 1, 1, 1, -1, 2, -2 }
    sizes[stored], items[stored] = shape[axis] * math.abs(step), { step = step }
  end
  return kerf.zeros(sizes, dtype):slice(table.unpack(items)):permute(order)
end

-- The array's values in such a layout.
function Draw:place(array)
  local values = kerf.tensor(table.move(array, 1, #array, 1, {}), array.dtype):reshape(array.shape)
  return self:room(array.shape, array.dtype):assign(values)
end

-- A tensor and its reference.
function Draw:tensor(shape, dtype, element)
  local array = self:array(shape or self:shape(), dtype or self:dtype(), element)
  return self:place(array), array
end

draw.wild = Draw.wild

return draw
