local check = require "tests.support.check"
local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

local BORDERS = { "constant", "edge", "reflect", "wrap" }
local NAN, INF = 0 / 0, 1 / 0

-- The index that stands at `i` on an axis of `n`, or nil for the constant.
local function bordered(i, n, border)
  if i >= 1 and i <= n then return i end
  if border == "constant" then return nil end
  if border == "edge" or n == 1 then return i < 1 and 1 or n end
  local period = border == "wrap" and n or 2 * n - 2
  local rest = (i % period - 1) % period
  return (rest < n and rest or period - rest) + 1
end

local function extended(array, index, border, value)
  local inside = {}
  for axis, size in ipairs(array.shape) do
    inside[axis] = bordered(index[axis], size, border)
    if not inside[axis] then return value end
  end
  return reference.at(array, inside)
end

local function with_options(options, more)
  for key, value in pairs(more) do options[key] = value end
  return options
end

local function some_axes(d, rank, count)
  local axes = d:permutation(rank)
  for i = rank, count + 1, -1 do axes[i] = nil end
  return axes
end

-- `got` is the f64 array `want`, rounded to its own dtype give or take `slack`.
local function expect_rounded(want, got, slack)
  local dtype = got:dtype()
  assert.same(want.shape, reference.with(got:shape()))
  for i, value in ipairs(reference.of(got)) do
    local exact, room = want[i], 0.5
    if elements.is_float(dtype) then
      room = elements.epsilon(dtype) * math.abs(exact)
    elseif elements.bits(dtype) < 64 or dtype == "u64" then
      local low, high = elements.limits(dtype)
      exact = math.min(math.max(exact, low), dtype == "u64" and INF or high)
    end
    if value ~= value or math.abs(value - exact) > room + slack then
      error(("element %d of %s is %s, want %s"):format(i, expect.describe(got), value, want[i]), 2)
    end
  end
end

local function slack_for(dtype) return (elements.bits(dtype) <= 16 or dtype == "f32") and 2e-4 or 1e-11 end

-- The result is new, goes to any `out` with the same bits, and has the shape that specs give.
local function checked(d, inputs, apply)

  local result = apply({}, inputs[1], inputs[2])
  check.new(d, reference.of(result), inputs, apply)
  return result
end

local function keys(distance, slope)
  if distance < 1 then return (slope + 2) * distance ^ 3 - (slope + 3) * distance ^ 2 + 1 end
  return distance < 2 and slope * (distance ^ 3 - 5 * distance ^ 2 + 8 * distance - 4) or 0
end

local function resized(array, axis, to, mode, antialias)
  local from = array.shape[axis]
  local stretch, repeats_edges = antialias and math.max(from / to, 1) or 1, mode == "cubic" and not antialias
  return reference.build(reference.with(array.shape, axis, to), "f64", function(index)
    local centre, line, sum, total = (index[axis] - 0.5) * from / to, reference.line(array, index, axis), 0, 0
    for i = repeats_edges and -2 or 1, repeats_edges and from + 3 or from do
      local distance = math.abs(i - 0.5 - centre) / stretch
      local weight = mode == "cubic" and keys(distance, antialias and -0.5 or -0.75) or math.max(1 - distance, 0)
      sum, total = sum + weight * line[bordered(i, from, "edge")], total + weight
    end
    return sum / total
  end)
end

describe("resize", function()
  it("picks the nearest centre", function()
    expect.values({ 1, 1, 2, 3, 3 }, kerf.range(1, 3):resize({ 5 }, { mode = "nearest" }))
    expect.values({ { 2, 5 } }, kerf.range(1, 6):unsqueeze(1):resize({ 2 }, { mode = "nearest", axes = { -1 } }))
  end)

  it("blends any axes with a triangle or a cubic, which widen as an axis shrinks", function()
    draw.property(120, function(d)
      local dtype, mode, antialias = d:pick(elements.NUMBERS), d:pick { "linear", "cubic" }, not d:one_in(3)
      local tensor, want = d:tensor(d:shape(1, 3, 1), dtype)
      local axes = some_axes(d, #want.shape, d:integer(1, #want.shape))
      table.sort(axes, function(a, b) return a > b end)
      local sizes = d:list(#axes, function() return d:integer(1, #axes > 2 and 5 or 19) end)
      for i, axis in ipairs(axes) do
        want = resized(want, axis, sizes[i], mode, antialias)
        if dtype == "u8" and mode == "cubic" and antialias then
          for k, value in ipairs(want) do want[k] = math.max(value, 0) end
        end
      end
      local more = { mode = (d:one_in(2) and "bi" or "") .. mode, axes = axes, antialias = antialias }
      local got = checked(d, { tensor }, function(options, x) return x:resize(sizes, with_options(options, more)) end)
      expect_rounded(want, got, slack_for(dtype))
    end)
  end)

  it("keeps an infinity out of results that give it no weight", function()
    expect.values({ 1, 1, INF, INF, INF, INF }, kerf.tensor({ 1, INF }):resize { 6 })
  end)

  it("shrinks by any factor", function()
    for _, from in ipairs { 700, 5000, 70000 } do
      local ramp = kerf.range(1.0, from)
      for _, x in ipairs { ramp:unsqueeze(2), ramp:unsqueeze(2):tile { 1, 20 }, ramp:cast("i32"):unsqueeze(2) } do
        assert.near((from + 1) / 2, x:resize({ 3, 2 }):get(2, 2), x:dtype() == "i32" and 0.5 or 1e-6)
      end
    end
  end)

  it("explains what it refuses", function()
    local x = kerf.zeros { 4, 4 }
    expect.refusal("calls for 1 axes, but the option axes names 2", function() x:resize({ 2 }, { axes = { 1, 2 } }) end)
    expect.refusal("axis 2 of f64[4, 4] is named twice", function() x:resize({ 2, 2 }, { axes = { 2, -1 } }) end)
    expect.refusal("can't blend", function() x:gt(0):resize({ 2 }, { mode = "cubic" }) end)
    expect.shaped("u8[B, 3, 7, N]", kerf.spec("u8[B, 3, H, W]"):resize({ "N", 7 }, { axes = { 4, 3 } }))
  end)
end)

local function convolved(array, kernel, axes, border, value)
  local shape = reference.with(array.shape)
  for i, axis in ipairs(axes) do shape[axis] = shape[axis] - (border == "valid" and kernel.shape[i] - 1 or 0) end
  return reference.build(shape, array.dtype, function(index)
    local sum = 0
    reference.build(kernel.shape, "", function(tap, position)
      local at = reference.with(index)
      for i, axis in ipairs(axes) do
        at[axis] = at[axis] - tap[i] + (border == "valid" and kernel.shape[i] or math.floor(kernel.shape[i] / 2) + 1)
      end
      if kernel[position] ~= 0 then sum = sum + kernel[position] * extended(array, at, border, value) end
    end)
    return elements.is_float(array.dtype) and elements.round(sum + 0.0, array.dtype) or elements.wrap(sum, array.dtype)
  end)
end

describe("convolve", function()
  it("sums the flipped kernel's products on any axes and border", function()
    draw.property(150, function(d)
      local dtype, border = d:pick(elements.NUMBERS), d:one_in(5) and "valid" or d:pick(BORDERS)
      local tensor, array = d:tensor(d:shape(1, 3, border == "valid" and 1 or 0), dtype)
      local axes = some_axes(d, #array.shape, d:integer(1, #array.shape))
      local kernel, weights = d:tensor(reference.map(axes, function(axis)
        return d:integer(1, border == "valid" and array.shape[axis] or #axes == 1 and 12 or 4)
      end), dtype)
      local more = { axes = axes, border = border, value = border == "constant" and d:plain(dtype) or nil }
      check.new(d, convolved(array, weights, axes, border, more.value), { tensor, kernel }, function(options, x, k)
        return x:convolve(k, with_options(options, more))
      end)
    end)
  end)

  it("gives a large image what shifted copies of it add up to", function()
    local g = kerf.random(1)
    for i, border in ipairs(BORDERS) do
      local image = g:integers(0, 255, { 150, 131, i }):cast(({ "u8", "f32", "i16", "f64" })[i])
      local kernel, want = g:integers(-9, 9, { 4, 5 }):cast "f32", 0
      local padded = image:pad({ { 1, 2 }, { 2, 2 } }, { mode = border })
      for y = 1, 4 do
        for x = 1, 5 do want = want + padded:crop({ 5 - y, 6 - x }, { 150, 131 }) * kernel:crop({ y, x }, { 1, 1 }) end
      end
      expect.identical({ want + 0 }, { image:convolve(kernel, { border = border }) })
    end
  end)

  it("takes a long kernel, tables, masks, and skips weights of 0", function()
    local ones = kerf.ones({ 3000 }, "i32")
    expect.values(kerf.full({ 501 }, 2500), ones:convolve(ones["1:2500"], { border = "valid" }))
    expect.shaped("f32[3]", kerf.zeros({ 3 }, "f32"):convolve { 0.5, 0.5 })
    expect.values({ false, true, true }, kerf.tensor({ false, false, true }):convolve { true, true })
    expect.values({ NAN, 4, NAN }, kerf.tensor({ 1, NAN, 3 }):convolve { 1, 0, 1 })
    expect.shaped("f32[N-2, 3]", kerf.spec("f32[N, 3]"):convolve({ 1, 2, 1 }, { border = "valid" }))
  end)

  it("explains what it refuses", function()
    local x = kerf.zeros({ 4 }, "u8")
    expect.refusal("the kernel calls for 2 axes, but u8[4] has 1", function() x:convolve { { 1 } } end)
    expect.refusal("is longer than axis 1", function() x:convolve(kerf.ones { 5 }, { border = "valid" }) end)
    expect.refusal("-1 does not fit in u8", function() x:convolve { -1, 1 } end)
    expect.refusal("is empty", function() x:convolve(kerf.ones { 0 }) end)
    expect.refusal('goes with the border "constant"', function() x:convolve({ 1 }, { border = "wrap", value = 1 }) end)
  end)
end)

describe("blur", function()
  it("is a Gaussian of four deviations on each axis, rounded once", function()
    draw.property(100, function(d)
      local dtype, border, sigma = d:pick(elements.NUMBERS), d:pick(BORDERS), d:pick { 0, 0.1, 0.4, 1, 1.7, 3.2 }
      local tensor, want = d:tensor(d:shape(1, 3), dtype)
      local axes = d:one_in(2) and some_axes(d, #want.shape, d:integer(1, #want.shape)) or nil
      local more = { axes = axes, border = border, value = border == "constant" and d:plain(dtype) or nil }
      local radius = math.floor(4 * sigma + 0.5)
      local bell = (-0.5 * (kerf.range(-radius, radius) / math.max(sigma, 0.1)) ^ 2):exp()
      want.dtype = "f64"
      for _, axis in ipairs(axes or reference.range(1, math.min(#want.shape, 2))) do
        want = convolved(want, reference.of(bell / bell:sum()), { axis }, border, more.value)
      end
      if border == "reflect" then more.border = nil end
      local got = checked(d, { tensor }, function(options, x) return x:blur(sigma, with_options(options, more)) end)
      expect_rounded(want, got, slack_for(dtype))
    end)
  end)

  it("refuses a sigma that is no width", function()
    for _, sigma in ipairs { -1, NAN, INF } do
      expect.refusal("sigma must be from 0 to", function() kerf.zeros({ 3 }):blur(sigma) end)
    end
  end)
end)

describe("a filter over a large image", function()
  -- One axis at a time on planes of f32 or f64 needs no tiles of channels, no second pass and no conversion.
  local function by_axes(image, order, apply)
    local real = elements.bits(image:dtype()) > 16 and image:dtype() ~= "f32" and "f64" or "f32"
    local x = image:cast(real)
    for _, axis in ipairs(order) do
      x = apply(x:transpose(1, axis):clone(), axis):transpose(1, axis)
    end
    return (elements.is_float(image:dtype()) and x or x:round()):cast(image:dtype())
  end

  it("has the bits of one axis after another, whatever the layout", function()
    draw.property(24, function(d)
      local dtype = d:pick { "u8", "u8", "f32", "f32", "u16", "f64" }
      local shape = { d:integer(30, 150), d:integer(30, 500), d:pick { 1, 2, 3, 3, 4, 19 } }
      if shape[3] > 4 then shape[2] = 40 end
      local image = d:room(shape, dtype):assign(kerf.random(d:integer(1, 99)):integers(0, 255, shape):cast(dtype))
      local sizes = { d:integer(1, 200), d:integer(1, 700) }
      local order = sizes[1] <= shape[1] and { 1, 2 } or { 2, 1 }
      local want = by_axes(image, order, function(x, axis) return x:resize { sizes[axis] } end)
      assert.is_true(image:resize(sizes, { out = d:room(want:shape(), dtype) }):equals(want))
      local sigma, border = d:pick { 0.5, 2, 15, 40 }, d:pick { "edge", "reflect", "wrap" }
      want = by_axes(image, { 2, 1 }, function(x) return x:blur(sigma, { axes = { 1 }, border = border }) end)
      assert.is_true(image:blur(sigma, { border = border, out = d:room(shape, dtype) }):equals(want))
    end)
  end)
end)

-- The array at a position on its leading axes, and at `index` on the others.
local function sampled(array, position, index, options, axis)
  axis = axis or 1
  if axis > #position then return extended(array, index, options.border, options.value) end
  local p, n = position[axis], array.shape[axis]
  if options.border == "edge" and p == p then p = math.min(math.max(p, 1), n) end
  if p ~= p or math.abs(p) == INF then return options.value end
  if math.abs(p) > 2 ^ 40 and options.border == "constant" then return options.value end
  if math.abs(p) > 2 ^ 40 then p = math.fmod(p, n * math.max(2 * n - 2, 1)) end
  local low = math.floor(p + (options.mode == "nearest" and 0.5 or 0))
  local first = sampled(array, position, reference.with(index, axis, low), options, axis + 1)
  if options.mode == "nearest" or p == low then return first end
  local second = sampled(array, position, reference.with(index, axis, low + 1), options, axis + 1)
  return first + (second - first) * (p - low)
end

local function sampling_options(d, dtype)
  local nearest = dtype == "bool" or d:one_in(3)
  return { mode = nearest and "nearest" or "linear", border = d:pick(BORDERS), value = d:plain(dtype) }
end

-- The array for positions of the given shape, where `locate` gives the position at an index.
local function sampled_array(array, axes, positions, options, locate)
  local shape = reference.with(positions)
  for axis = axes + 1, #array.shape do shape[#shape + 1] = array.shape[axis] end
  return reference.build(shape, array.dtype, function(index)
    local source = {}
    for axis = 1, #array.shape do source[axis] = index[axis - axes + #positions] or 1 end
    return sampled(array, locate(index), source, options)
  end)
end

local function expect_samples(want, got, options)
  if options.mode == "nearest" then return expect.array(want, got) end
  expect_rounded(want, got, slack_for(want.dtype))
end

describe("sample", function()
  local FAR = { NAN, INF, -INF, 2 ^ 60, -2 ^ 70, 2 ^ 33, -2 ^ 21 - 0.25 }

  it("blends or picks the neighbours of any position", function()
    draw.property(200, function(d)
      local dtype = d:dtype()
      local tensor, array = d:tensor(d:shape(1, 4, 1), dtype)
      local axes, shape, more = d:integer(1, #array.shape), d:shape(0, 2), sampling_options(d, dtype)
      if reference.count(array.shape) > 60 then shape = { d:integer(0, 3) } end
      local points, listed = d:tensor(reference.inserted(shape, #shape + 1, axes), d:pick { "f32", "f64" }, function()
        return d:one_in(12) and d:pick(FAR) or d:integer(-24, 48) / 4
      end)
      local want = sampled_array(array, axes, shape, more, function(index)
        for axis = #index, #shape + 1, -1 do index[axis] = nil end
        return reference.line(listed, reference.with(index, #shape + 1, 1), #shape + 1)
      end)
      local got =
        checked(d, { tensor, points }, function(options, x, p) return x:sample(p, with_options(options, more)) end)
      expect_samples(want, got, more)
    end)
  end)

  it("gives the elements themselves at whole positions, beside NaN and infinities", function()
    local x = kerf.tensor { 1, INF, NAN, 4 }
    expect.values(x, x:sample(kerf.range(1, 4):unsqueeze(2), { value = NAN }))
    expect.values({ INF }, x:sample { { 1.5 } })
  end)

  it("fills with a colour, and from an empty grid", function()
    expect.values({ { 7, 8 }, { 4, 5 } }, kerf.tensor({ { 1, 2 } }):sample({ { 9 }, { 1.5 } }, { value = { 7, 8 } }))
    expect.values({ 3 }, kerf.zeros({ 0 }):sample({ { 1 } }, { value = 3 }))
    expect.values(kerf.range(1.5, 900.5), kerf.stack({ kerf.range(1.0, 900), kerf.range(2.0, 901) }):sample { 1.5 })
  end)

  it("explains what it refuses", function()
    local x = kerf.zeros { 4, 4 }
    expect.refusal("a position has 3 coordinates, but f64[4, 4] has 2 axes", function() x:sample { 1, 2, 3 } end)
    expect.refusal("the coordinates on the last axis", function() x:sample(1) end)
    expect.refusal("can't extend the empty axis 1", function() kerf.zeros({ 0 }):sample({ 1 }, { border = "edge" }) end)
    expect.shaped("u8[N, 3]", kerf.spec("u8[H, W, 3]"):sample(kerf.spec "f32[N, 2]"))
  end)
end)

describe("warp", function()
  it("samples at the matrix times each index", function()
    draw.property(80, function(d)
      local dtype = d:dtype()
      local tensor, array = d:tensor(d:shape(1, 3, 1), dtype)
      local axes, more = d:integer(1, #array.shape), sampling_options(d, dtype)
      local matrix, m = d:tensor({ axes, axes + 1 }, "f64", function() return d:integer(-6, 10) / 4 end)
      local sizes = d:list(axes, function(axis) return d:integer(0, axis == axes and axes < 3 and 150 or 3) end)
      if reference.count(array.shape) > 30 then sizes[axes] = math.min(sizes[axes], 9) end
      local want = sampled_array(array, axes, sizes, more, function(index)
        return d:list(axes, function(row)
          local position = reference.at(m, { row, axes + 1 })
          for column = 1, axes do position = position + reference.at(m, { row, column }) * index[column] end
          return position
        end)
      end)
      local got =
        checked(d, { tensor, matrix }, function(options, x, a) return x:warp(a, sizes, with_options(options, more)) end)
      expect_samples(want, got, more)
    end)
  end)

  it("gives an image with dense pixels the bits that any other layout gets", function()
    draw.property(30, function(d)
      local dtype, shape = d:pick { "u8", "f32" }, { d:integer(2, 60), d:integer(5, 150), d:integer(1, 4) }
      local image = kerf.random(d:integer(1, 99)):integers(0, 255, shape):cast(dtype)
      if dtype == "f32" then image:set(2, 3, 1, d:pick { NAN, INF }) end
      local matrix = { { 0.9, d:integer(-3, 3) / 10, -2.3 }, { d:integer(-3, 3) / 10, 0.8, d:pick { -20.5, 0, 1.2 } } }
      local options, sizes = { border = d:pick(BORDERS), value = 7 }, { 70, d:integer(65, 200) }
      local function bits(t) return kerf.where(t:ne(t), 0, t):bytes() end
      local mirrored = image:flip(2):clone():flip(2)
      assert(bits(image:warp(matrix, sizes, options)) == bits(mirrored:warp(matrix, sizes, options)))
      local points = kerf.random(1):uniform({ 300, 2 }, "f32") * { shape[1] - 1, shape[2] - 1 } + 1
      assert(bits(image:sample(points, options)) == bits(mirrored:sample(points, options)))
    end)
  end)

  it("refuses a matrix of another shape", function()
    expect.refusal("must be 2 by 3 numbers", function() kerf.zeros({ 4, 4 }):warp({ { 1, 0 }, { 0, 1 } }, { 4, 4 }) end)
  end)
end)

describe("crop with a tensor of origins", function()
  it("stacks what each origin gives alone", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:shape(1, 4, 1))
      local axes, mode = d:integer(1, #array.shape), d:pick(BORDERS)
      local sizes = d:list(axes, function() return d:integer(0, 6) end)
      local origins = d:tensor({ d:integer(1, 4), axes }, "i64", function()
        return d:integer(-5, 8) + (d:one_in(12) and d:pick { -1, 1 } * math.floor(2 ^ 60) or 0)
      end)
      local more = { mode = mode, value = mode == "constant" and d:plain(array.dtype) or nil }
      local each = reference.map(origins:totable(), function(origin) return tensor:crop(origin, sizes, more) end)
      check.new(d, reference.of(kerf.stack(each)), { tensor, origins }, function(options, x, o)
        return x:crop(o, sizes, with_options(options, more))
      end)
    end)
  end)

  it("refuses origins that are not rows of integers", function()
    local x = kerf.zeros { 4, 4 }
    expect.refusal("with a row of 2 for each crop", function() x:crop(kerf.ones { 3, 2 }, { 2, 2 }) end)
    expect.refusal("with a row of 2 for each crop", function() x:crop(kerf.ones({ 2 }, "i64"), { 2, 2 }) end)
    expect.shaped("f64[0, 2, 2]", x:crop(kerf.ones({ 0, 2 }, "u8"), { 2, 2 }))
  end)
end)

describe("the ops on grids", function()
  local function body(x, kernel, points, value)
    local warped = (x + 1):warp({ { 1, 0.25, 0 }, { 0, 1, 2 } }, { x:size(1), 5 }, { value = value })
    return warped:blur(1, { border = "constant", value = value }) * 2,
      x:transpose(1, 2):convolve(kernel, { value = value }):resize({ 3, 9 }, { mode = "cubic" }),
      x:sample(points * 9):rfft():irfft(#points),
      x:crop((points * 9):cast "i32", { 2, 3 }, { value = value })
  end

  it("give the same bits in a pipeline", function()
    local p, g = kerf.pipeline({ "f32[H, W, 2]", "f32[3, 3]", "f32[N, 2]", "number" }, body), kerf.random(3)
    for _, side in ipairs { 4, 90, 4 } do
      local x, kernel = g:normal({ side, 111, 2 }, "f32"), g:normal({ 3, 3 }, "f32")
      local points, value = g:uniform({ side, 2 }, "f32"), kernel:get(1, 1)
      expect.identical({ body(x, kernel, points, value) }, { p(x, kernel, points, value) })
    end
  end)

  it("may write over their input", function()
    local x = kerf.random(4):normal({ 200, 150 }, "f32")
    for _, apply in ipairs {
      function(t, options) return t:blur(2, options) end,
      function(t, options) return t:convolve({ { 1, 2, 3 }, { 4, 5, 6 } }, options) end,
      function(t, options) return t:warp({ { 0, 1, 0 }, { 1, 0, 0 } }, { 200, 150 }, options) end,
    } do
      local copy = x:clone()
      assert.is_true(apply(copy, { out = copy }):equals(apply(x, {})))
    end
  end)
end)
