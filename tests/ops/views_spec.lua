local check = require "tests.support.check"
local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

local function permuted(array, order)
  return reference.gather(array, reference.map(order, function(axis) return array.shape[axis] end), function(index)
    local source = {}
    for k, axis in ipairs(order) do
      source[axis] = index[k]
    end
    return source
  end)
end

-- Another shape with the same count.
local function draw_reshaping(d, shape)
  local sizes, rest = {}, reference.count(shape)
  for _ = 1, d:integer(0, 3) do
    local size = d:integer(1, 6)
    if rest % size == 0 then
      sizes[#sizes + 1], rest = size, rest // size
    end
  end
  local open = d:integer(1, #sizes + 1)
  return reference.inserted(sizes, open, rest), reference.inserted(sizes, open, d:pick { -1, rest })
end

-- Whether any strides could show the tensor's elements under `shape`.
local function has_strides_for(tensor, shape)
  local strides = tensor:strides()
  local offsets = reference.reshape(
    reference.build(tensor:shape(), "i64", function(index)
      local offset = 0
      for axis, i in ipairs(index) do
        offset = offset + (i - 1) * strides[axis]
      end
      return offset
    end),
    shape
  )
  local ones, fits = reference.map(shape, function() return 1 end), true
  reference.build(shape, "i64", function(index, position)
    local offset = 0
    for axis, i in ipairs(index) do
      offset = offset + (i - 1) * reference.at(offsets, reference.with(ones, axis, 2))
    end
    fits = fits and offset == offsets[position]
  end)
  return fits
end

describe("views", function()
  local t = kerf.zeros({ 2, 3, 4 }, "f32")

  it("flip an axis", function()
    draw.property(100, function(d)
      local tensor, array = d:tensor(d:shape(1))
      local axis, written = d:position(#array.shape)
      local want = reference.pick(array, axis, reference.range(array.shape[axis], 1, -1))
      check.view(want, tensor, function(x) return x:flip(written) end)
    end)
  end)

  it("permute and transpose axes", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:shape(2, 5))
      local rank = #array.shape
      local order, a, b = d:permutation(rank), d:integer(1, rank), d:integer(1, rank)
      local function swapped(i, k) return reference.with(reference.with(reference.range(1, rank), i, k), k, i) end
      check.view(permuted(array, order), tensor, function(x) return x:permute(order) end)
      check.view(permuted(array, swapped(a, b)), tensor, function(x) return x:transpose(a, b - rank - 1) end)
      check.view(permuted(array, swapped(rank - 1, rank)), tensor, tensor.transpose)
    end)
  end)

  it("add and drop axes of size 1", function()
    draw.property(100, function(d)
      local tensor, array = d:tensor()
      local axis, written = d:position(#array.shape + 1)
      local wider = reference.reshape(array, reference.inserted(array.shape, axis, 1))
      check.view(wider, tensor, function(x) return x:unsqueeze(written) end)
      check.view(array, tensor:unsqueeze(axis), function(x) return x:squeeze(written) end)
    end)
    expect.shaped("f64[2, 0]", kerf.zeros({ 1, 2, 1, 0, 1 }):squeeze())
  end)

  it("broadcast", function()
    draw.property(100, function(d)
      local shape = d:shape()
      local tensor, array = d:tensor(d:narrower(shape))
      check.view(reference.gather(array, shape, reference.with), tensor, function(x) return x:broadcast(shape) end)
    end)
  end)

  it("reshape, and copy only where no strides would do", function()
    draw.property(500, function(d)
      local tensor, array = d:tensor()
      local shape, written = draw_reshaping(d, array.shape)
      local result, possible = tensor:reshape(written), has_strides_for(tensor, shape)
      expect.array(reference.reshape(array, shape), result)
      assert(result:shares(tensor) == possible)
      assert(pcall(tensor.view, tensor, written) == possible)
    end)
  end)

  it("flatten a run of axes", function()
    expect.shaped(
      "f32[24] f32[2, 12] f32[6, 4] f32[2, 3, 4]",
      { t:flatten(), t:flatten(2), t:flatten(1, -2), t:flatten(2, 2) }
    )
    expect.values({ 7 }, kerf.tensor(7):flatten())
    expect.values({ 1, 3, 2, 4 }, kerf.tensor({ { 1, 2 }, { 3, 4 } }):transpose():flatten())
  end)

  it("slide windows along an axis", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:shape(1, 3, 1))
      local axis, written = d:position(#array.shape)
      local size, step = d:integer(1, array.shape[axis]), d:integer(1, 4)
      local count = #reference.range(size, array.shape[axis], step)
      local want = reference.gather(
        array,
        reference.inserted(reference.with(array.shape, axis, size), axis, count),
        function(index)
          return reference.with(reference.removed(index, axis), axis, (index[axis] - 1) * step + index[axis + 1])
        end
      )
      check.view(want, tensor, function(x) return x:windows(size, step, written) end)
    end)
  end)

  it("cut tiles from the leading axes", function()
    draw.property(100, function(d)
      local tensor, array = d:tensor { d:integer(1, 9), d:integer(1, 9), d:integer(0, 3) }
      local height, width, channels = table.unpack(array.shape)
      local sizes, given = { d:integer(1, height), d:integer(1, width) }, d:one_in(2) and { d:integer(1, 3), 2 } or nil
      local steps = given or sizes
      local rows, columns = #reference.range(sizes[1], height, steps[1]), #reference.range(sizes[2], width, steps[2])
      local want = reference.gather(
        array,
        { rows, columns, sizes[1], sizes[2], channels },
        function(i) return { (i[1] - 1) * steps[1] + i[3], (i[2] - 1) * steps[2] + i[4], i[5] } end
      )
      check.view(want, tensor, function(x) return x:tiles(sizes, given) end)
    end)
  end)

  it("write through to their source", function()
    local x = kerf.zeros({ 2, 3 }, "i32")
    x:transpose():flip():select(1, 1):fill(5)
    x:view({ 6 }):narrow(1, 1, 2):assign { 1, 2 }
    expect.values({ { 1, 2, 5 }, { 0, 0, 5 } }, x)
  end)

  it("are read-only where elements share an address", function()
    local x = kerf.range(1, 6)
    for _, view in ipairs { x:broadcast { 2, 6 }, x:windows(3, 2), x:windows(2):transpose() } do
      expect.refusal("read-only", function() view:fill(0) end)
      expect.refusal("read-only", function() view:set(1, 1, 0) end)
      expect.refusal("read-only", function() view:add(1, { out = view }) end)
    end
    x:windows(2, 3):fill(0)
    expect.values({ 0, 0, 3, 0, 0, 6 }, x)
  end)

  it("cost no memory, at any size", function()
    local before = kerf.memory().allocations
    local wide = t:broadcast { 1 << 40, 2, 3, 4 }
    expect.shaped("f32[4, 549755813888, 6]", wide["::2"]:flip(1):flatten(2, 3):permute { 3, 1, 2 })
    assert.equal(before, kerf.memory().allocations)
  end)

  it("say what does not fit", function()
    expect.refusal("must name each of the 3 axes", function() t:permute { 1, 2 } end)
    expect.refusal("axis 1 of f32[2, 3, 4] is named twice", function() t:permute { 1, 2, -3 } end)
    expect.refusal("axis 0 is out of range", function() t:permute { 0, 1, 2 } end)
    expect.refusal("fewer than two axes", function() t:flatten():transpose() end)
    expect.refusal("has size 3, not 1", function() t:squeeze(2) end)
    expect.refusal("axis 5 is out of range", function() t:unsqueeze(5) end)
    expect.refusal("it has 24 elements, not 25", function() t:reshape { 5, 5 } end)
    expect.refusal("do not divide by 5", function() t:reshape { 5, -1 } end)
    expect.refusal("only one size may be -1", function() t:reshape { -1, -1 } end)
    expect.refusal("use reshape", function() t:transpose():view { 24 } end)
    expect.refusal("can't broadcast f32[2, 3, 4] to f32[2, 3, 8]", function() t:broadcast { 2, 3, 8 } end)
    expect.refusal("the size 3 is more than axis 1", function() t:windows(3) end)
    expect.refusal("must both be positive", function() t:windows(1, 0) end)
  end)
end)

describe("rearrange", function()
  -- Names in order, with brackets around random runs, and the sizes of those runs.
  local function draw_side(d, order, sizes)
    local groups, shape, first = {}, {}, 1
    while first <= #order do
      local run = { table.unpack(order, first, math.min(first + d:integer(0, 2), #order)) }
      local text = table.concat(reference.map(run, function(axis) return "a" .. axis end), " ")
      groups[#groups + 1] = #run > 1 and "(" .. text .. ")" or text
      shape[#shape + 1] = reference.count(reference.map(run, function(axis) return sizes[axis] end))
      first = first + #run
    end
    return table.concat(groups, " "), shape
  end

  it("splits, reorders and merges axes", function()
    draw.property(300, function(d)
      local parts = d:shape(1, 5, 1)
      local order, known = d:permutation(#parts), {}
      local left, from = draw_side(d, reference.range(1, #parts), parts)
      local right, to = draw_side(d, order, parts)
      for axis in left:gmatch "%f[%w]a(%d) " do
        known["a" .. axis] = parts[tonumber(axis)]
      end
      local tensor, array = d:tensor(from)
      local want = reference.reshape(permuted(reference.reshape(array, parts), order), to)
      expect.array(want, tensor:rearrange(left .. " -> " .. right, known))
    end)
  end)

  it("takes ... and axes of size 1, and copies only if it must", function()
    local t = kerf.zeros { 2, 1, 3, 4 }
    expect.shaped("f64[4, 6, 1]", t:rearrange "... c -> c (...) 1")
    assert.is_true(t:rearrange("a 1 b c -> c (a b)"):shares(t))
    assert.is_false(t:rearrange("a () b c -> (c a) b"):shares(t))
  end)

  it("says what is wrong with a pattern", function()
    for pattern, message in pairs {
      ["a b"] = '"->" is missing',
      ["a b -> a"] = '"b" is only on the left',
      ["a b -> a b c"] = '"c" is only on the right',
      ["a a -> a"] = "appears twice",
      ["a -> a"] = "has 1 axes on its left",
      ["(a b) c -> a b c"] = "have no size",
      ["a (b -> a b"] = "is not closed",
      ["a ((b)) -> a b"] = "can't nest",
      ["a, b -> a b"] = '"," is not allowed',
    } do
      expect.refusal(message, function() kerf.zeros({ 4, 6 }):rearrange(pattern) end)
    end
    expect.refusal("does not divide by 4", function() kerf.zeros({ 6 }):rearrange("(a b) -> b a", { a = 4 }) end)
    expect.refusal('no axis "c"', function() kerf.zeros({ 6 }):rearrange("a -> a", { c = 4 }) end)
  end)
end)
