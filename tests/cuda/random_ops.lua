-- lua random_ops.lua N gives N seeded random inputs to each op that has fixed kernels, on the CPU and on the GPU.
local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local kerf = require "kerf"

local SPECIAL = { 0 / 0, 1 / 0, -1 / 0, -0.0 }

-- Small numbers, whose sums are exact in any order; or, if `wild`, some of them extreme.
local function numbers(d, shape, dtype, wild)
  local random = kerf.random(d.bits())
  local function integers(low, high) return random:integers(low, high, shape) end
  if not elements.is_float(dtype) then
    local limit = wild and math.maxinteger or dtype == "bool" and 1 or 40
    return dtype == "bool" and integers(0, 1):cast "bool" or integers(-limit, limit):cast(dtype, { wrap = true })
  end
  local values = integers(-40, 40) / 8
  if wild then values = kerf.where(integers(1, 12):eq(1), kerf.tensor(SPECIAL):take(integers(1, #SPECIAL)), values) end
  return values:cast(dtype)
end

-- Choices that make their tensors on one device.
local function drawing(seed, device)
  local d = draw.new(seed)

  -- The same values, with the axes reordered, reversed or spaced out.
  function d.put(values)
    local rank = values:rank()
    if rank == 0 or d:one_in(2) then return values:to(device) end
    local axis = d:integer(1, rank)
    local stored = values:flip(axis):transpose(axis, -1)
    stored = d:one_in(2) and stored:to(device) or kerf.stack({ stored, stored }, rank + 1):to(device):select(-1, 2)
    return stored:transpose(axis, -1):flip(axis)
  end

  function d.room(shape, dtype) return { out = d.put(kerf.zeros(shape, dtype)) } end
  function d.values(shape, dtype, wild) return d.put(numbers(d, shape, dtype or d:dtype(), wild)) end
  function d.indices(shape, length) return d.put(kerf.random(d.bits()):integers(1, length, shape)) end

  -- A shape with one axis of any length up to a few tiles, and that axis.
  function d.lines()
    local shape = d:list(d:integer(1, 3), function() return d:integer(1, 3) end)
    local axis = d:integer(1, #shape)
    shape[axis] = d:pick { d:integer(1, 20), d:integer(1, 300), d:integer(1, 300), 1 << d:integer(4, 10), 1025 }
    if d:one_in(5) then shape, axis = { d:integer(2000, 5000) }, 1 end
    return shape, axis
  end

  return d
end

local OPS = {}

function OPS.cumsum(d)
  local shape, axis = d.lines()
  return d.values(shape, nil, d:one_in(3)):cumsum(axis)
end

function OPS.prod(d)
  local shape, axis = d.lines()
  return d.values(shape, nil, d:one_in(3)):prod(axis)
end

function OPS.zeros(d)
  local shape, axis = d.lines()
  local zeros = d.values(shape, d:pick { "f32", "f64" }) * 0
  return zeros:min(axis), zeros:max(axis)
end

function OPS.rolling(d)
  local shape, axis = d.lines()
  local statistic = d:pick { "sum", "min", "max" }
  return d.values(shape, nil, d:one_in(3)):rolling(d:integer(1, shape[axis]), statistic, axis)
end

function OPS.filter(d)
  local shape, axis = d.lines()
  local mask = d.values({ shape[axis] }, "bool")
  return d.values(shape):filter(mask, axis), d.values(shape, "bool"):nonzero()
end

function OPS.sort(d)
  local shape, axis = d.lines()
  local x, options = d.values(shape, nil, true), { descending = d:one_in(2) }
  return x:argsort(axis, options), x:sort(axis, options)
end

function OPS.topk(d)
  local shape, axis = d.lines()
  return d.values(shape, nil, true):topk(d:integer(1, shape[axis]), axis, { smallest = d:one_in(2) })
end

-- Adding 0 hides the sign of a zero, which selection need not keep.
function OPS.quantile(d)
  local shape, axis = d.lines()
  return d.values(shape, nil, d:one_in(3)):quantile({ 0, 0.25, 1 }, axis, { skipnan = d:one_in(2) }) + 0
end

function OPS.groups(d)
  local shape = d.lines()
  local x = d.values(shape, d:pick { "u8", "i32", "f32" })
  local values, counts, places = x:unique()
  return values, counts, places, values:searchsorted(x), (x:histogram(7))
end

-- Tenths round at every step, so their sums show the order.
function OPS.scatter(d)
  local shape, axis = d.lines()
  local dtype, count = d:dtype(), shape[axis]
  local values = d.values(shape, dtype, d:one_in(3))
  if elements.is_float(dtype) then values = values * 0.1 end
  shape[axis] = d:integer(1, 9)
  local indices = d.indices({ count }, shape[axis])
  local reduce = d:pick { "sum", "sum", "min", "max" }
  return d.values(shape, dtype):scatter(indices, values, axis, { reduce = reduce }), indices:bincount(shape[axis])
end

-- Products of the tiniest floats round to zeros, whose signs must be the CPU's too.
local TINY = { f32 = 1e-30, f64 = 1e-200 }

function OPS.matmul(d)
  local function size() return d:pick { 1, d:integer(2, 15), d:integer(16, 70), d:integer(16, 70) } end
  local rows, inner, columns = size(), d:pick { size(), size(), d:integer(129, 150) }, size()
  local function product(dtype)
    local left = d.values(d:one_in(4) and { 2, rows, inner } or { rows, inner }, dtype)
    local right = d.values({ inner, columns }, dtype)
    if not TINY[dtype] or rows == 1 or columns == 1 then return left:matmul(right) end
    return d:one_in(3) and (left * TINY[dtype]):matmul(right * TINY[dtype]) or (left * 0.1):matmul(right)
  end
  return product "f32", product "f64", product(d:pick { "i8", "u16", "i32", "i64", "f16" })
end

function OPS.random(d)
  local shape, random, real = d.lines(), kerf.random(d.bits()), d:pick { "f16", "bf16", "f32", "f64" }
  local integer = d:pick { { "u8", 3, 200 }, { "i16", -9, 9 }, { "i64", math.mininteger, math.maxinteger } }
  local count = kerf.spec(shape, real):count()
  return random:uniform(shape, real, d.room(shape, real)),
    random:normal(shape, real, d.room(shape, real)),
    random:integers(integer[2], integer[3], shape, integer[1], d.room(shape, integer[1])),
    random:permutation(count, d.room({ count }, "i64")),
    random:choice(d.values(shape, "f32"):abs() + 1)
end

local BORDERS = { "constant", "edge", "reflect", "wrap" }

local function number_dtype(d) return d:pick { "u8", "u8", "i16", "u32", "i64", "f16", "bf16", "f32", "f32", "f64" } end

-- An image with up to three axes, and how many of the leading ones to work on.
local function grid(d)
  local shape = d:list(d:integer(1, 3), function(axis) return d:integer(1, axis < 3 and 24 or 4) end)
  return d.values(shape, number_dtype(d), d:one_in(6)), d:integer(1, #shape)
end

local function bordered(d, options)
  options.border = d:pick(BORDERS)
  options.value = options.border == "constant" and d:integer(0, 9) or nil
  return options
end

function OPS.resize(d)
  local x, axes = grid(d)
  local sizes = d:list(axes, function() return d:integer(1, 30) end)
  return x:resize(sizes, { mode = d:pick { "linear", "cubic", "nearest" } })
end

function OPS.blur(d)
  local x, axes = grid(d)
  return x:blur(d:integer(1, 20) / 8, bordered(d, { axes = d:list(axes, function(axis) return axis end) }))
end

function OPS.convolve(d)
  local x, axes = grid(d)
  local kernel = d.values(d:list(axes, function() return d:integer(1, 4) end), d:pick { "i16", "i64", "f32", "f64" })
  if elements.is_float(kernel:dtype()) then kernel = kernel * 0.1 end
  return x:convolve(kernel, bordered(d, {}))
end

function OPS.sample(d)
  local x, axes = grid(d)
  local points = d.values({ d:integer(1, 50), axes }, d:pick { "f32", "f64" }, true) * d:pick { 0.9, 3.3, 1e20 } + 4
  local options = bordered(d, { mode = d:pick { "linear", "linear", "nearest" } })
  local sizes = d:list(axes, function() return d:integer(1, 6) end)
  local warped = x:warp(d.values({ axes, axes + 1 }, "f64"), sizes, options)
  return x:sample(points, options), warped, x:crop(d.indices({ 3, axes }, 20), sizes)
end

-- The elements as text, with all NaNs alike.
local function bits_of(t)
  if type(t) == "number" then return t ~= t and "nan" or ("%a"):format(t) end
  t = t:to "cpu"
  if not elements.is_float(t:dtype()) then return tostring(t:spec()) .. t:bytes() end
  return tostring(t:spec()) .. t:isnan():bytes() .. kerf.where(t:isnan(), 0, t):bytes()
end

local names = {}
for name in pairs(OPS) do names[#names + 1] = name end
table.sort(names)

for _, name in ipairs(names) do
  for seed = 1, tonumber((...)) do
    local wanted, got = { OPS[name](drawing(seed, "cpu")) }, { OPS[name](drawing(seed, "cuda")) }
    for i, want in ipairs(wanted) do
      assert(type(want) == "number" or got[i]:device() == "cuda:0")
      if bits_of(got[i]) ~= bits_of(want) then
        error(("%s with seed %d: result %d is\n%s\nwant\n%s"):format(name, seed, i, got[i], want))
      end
    end
  end
end
print "The GPU agrees."
