local check = require "tests.support.check"
local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local order = require "tests.support.order"
local reference = require "tests.support.reference"

local function draw_join(d, shapes, dtype)
  local tensors, arrays = {}, {}
  for i, shape in ipairs(shapes) do
    tensors[i], arrays[i] = d:tensor(shape, dtype)
  end
  return tensors, arrays
end

-- Where each mode finds position i of an axis of size n, by walking back from outside.
local MODES = {
  constant = function(i, n) return i >= 1 and i <= n and i or nil end,
  edge = function(i, n) return math.max(1, math.min(i, n)) end,
  wrap = function(i, n) return (i - 1) % n + 1 end,
  reflect = function(i, n)
    while n > 1 and (i < 1 or i > n) do
      i = i < 1 and 2 - i or 2 * n - i
    end
    return n > 1 and i or 1
  end,
}

local function window(array, origin, sizes, mode, fill)
  local shape = table.move(sizes, 1, #sizes, 1, reference.with(array.shape))
  return reference.build(shape, array.dtype, function(index)
    for axis, first in ipairs(origin) do
      index[axis] = MODES[mode](first + index[axis] - 1, array.shape[axis])
      if not index[axis] then return fill end
    end
    return reference.at(array, index)
  end)
end

-- A tensor with a mode that suits it, the value that fills, and a function that adds both to some options.
local function draw_extension(d)
  local mode = d:pick { "constant", "edge", "reflect", "wrap" }
  local tensor, array = d:tensor(d:shape(1, 3, mode == "constant" and 0 or 1))
  local fill, given = array.dtype ~= "bool" and kerf.zeros({}, array.dtype):item(), mode == "constant" and d:one_in(2)
  if given then fill = d:plain(array.dtype) end
  return tensor,
    array,
    mode,
    fill,
    function(options)
      options.mode = mode
      if given then options.value = fill end
      return options
    end
end

describe("concat and stack", function()
  it("join along an axis that exists", function()
    draw.property(300, function(d)
      local shape = d:shape(1, 3)
      local axis, written = d:position(#shape)
      local sizes = d:parts(shape[axis], d:integer(1, 6))
      local want = d:array(shape, d:dtype())
      local parts = reference.map(reference.pieces(want, axis, sizes), function(part) return d:place(part) end)
      check.new(d, want, parts, function(options, ...) return kerf.concat({ ... }, written, options) end)
    end)
  end)

  it("join along a new axis", function()
    draw.property(200, function(d)
      local shape, count = d:shape(0, 3), d:integer(1, 5)
      local axis, written = d:position(#shape + 1)
      local tensors, arrays = draw_join(d, d:list(count, function() return shape end), d:dtype())
      local want = reference.build(
        reference.inserted(shape, axis, count),
        arrays[1].dtype,
        function(index) return reference.at(arrays[index[axis]], reference.removed(index, axis)) end
      )
      check.new(d, want, tensors, function(options, ...) return kerf.stack({ ... }, written, options) end)
    end)
  end)

  it("take the named pieces of a split, and may write over them", function()
    local t = kerf.range(1, 6)
    local pieces = t:split({ 2, 4 }, 1, { names = { "head", "tail" } })
    assert.is_true(kerf.concat(pieces):equals(t))
    expect.values({ 3, 4, 5, 6, 1, 2 }, kerf.concat({ pieces.tail, pieces.head }, 1, { out = t }))
  end)

  it("name the item that differs", function()
    local a = kerf.zeros({ 2, 3 }, "f32")
    expect.refusal(
      "item 2 is f64[2, 3], but an earlier one is f32[2, 3]",
      function() kerf.concat { a, a:cast "f64" } end
    )
    expect.refusal("item 3 is f32[3, 2], with size 2 on axis 2", function() kerf.concat { a, a, a:transpose() } end)
    expect.refusal("ranks differ", function() kerf.stack { a, a[1] } end)
    expect.refusal("the list is empty", function() kerf.stack {} end)
    expect.refusal("concat", function() kerf.concat(a, a) end)
  end)
end)

describe("pad, crop, tile and roll", function()
  it("pad in every mode, however wide", function()
    draw.property(400, function(d)
      local tensor, array, mode, fill, add_mode = draw_extension(d)
      local origin, sizes = {}, {}
      local widths = d:list(d:integer(0, #array.shape), function(axis)
        local most = axis == 1 and 12 or 3
        local before, after = d:integer(0, most), d:integer(0, most)
        origin[axis], sizes[axis] = 1 - before, before + array.shape[axis] + after
        return { before, after }
      end)
      check.new(
        d,
        window(array, origin, sizes, mode, fill),
        { tensor },
        function(options, x) return x:pad(widths, add_mode(options)) end
      )
    end)
  end)

  it("crop a window that hangs over any edge, or misses altogether", function()
    draw.property(400, function(d)
      local tensor, array, mode, fill, add_mode = draw_extension(d)
      local origin = d:list(d:integer(0, #array.shape), function(axis) return d:integer(-9, array.shape[axis] + 6) end)
      local sizes = d:list(#origin, function() return d:integer(0, 8) end)
      check.new(
        d,
        window(array, origin, sizes, mode, fill),
        { tensor },
        function(options, x) return x:crop(origin, sizes, add_mode(options)) end
      )
    end)
  end)

  it("fill with a colour", function()
    local pixel = kerf.tensor({ { 1, 2, 3 } }, "u8")
    expect.values({ { 9, 8, 7 }, { 1, 2, 3 } }, pixel:pad({ { 1, 0 } }, { value = { 9, 8, 7 } }))
  end)

  it("tile", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:shape(0, 3))
      local repeats = d:list(#array.shape, function() return d:integer(0, 3) end)
      local sizes = reference.map(repeats, function(count, axis) return count * array.shape[axis] end)
      local want = window(array, d:list(#sizes, function() return 1 end), sizes, "wrap")
      check.new(d, want, { tensor }, function(options, x) return x:tile(repeats, options) end)
    end)
  end)

  it("roll", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:shape(1))
      local axis, written = d:position(#array.shape)
      local shift, size = d:integer(-50, 50), array.shape[axis]
      local want = reference.pick(array, axis, d:list(size, function(i) return MODES.wrap(i - shift, size) end))
      check.new(d, want, { tensor }, function(options, x) return x:roll(shift, written, options) end)
      expect.array(want, tensor:roll(shift, axis, { out = tensor }))
    end)
  end)

  it("refuse what they can't do", function()
    local t = kerf.zeros({ 2, 0 }, "u8")
    expect.refusal("the width -1 on axis 1 is negative", function() t:pad { { -1, 0 } } end)
    expect.refusal("pad", function() t:pad { 1, 1 } end)
    expect.refusal("reflect", function() t:pad({}, { mode = "mirror" }) end)
    expect.refusal("can't extend the empty axis 2", function() t:crop({ 1, 1 }, { 1, 1 }, { mode = "edge" }) end)
    expect.refusal("300", function() t:crop({ 1, 1 }, { 1, 1 }, { value = 300 }) end)
    expect.refusal("the origin has 1 numbers, but there are 2 sizes", function() t:crop({ 1 }, { 1, 1 }) end)
    expect.refusal("one count for each of the 2 axes", function() t:tile { 2 } end)
  end)
end)

describe("stack with a pad", function()
  it("fills each item out to the largest shape", function()
    draw.property(100, function(d)
      local rank, dtype, largest, tensors, arrays = d:integer(0, 2), d:pick { "u8", "f32" }, {}, {}, {}
      for i = 1, d:integer(1, 4) do
        tensors[i], arrays[i] = d:tensor(d:shape(rank, rank), dtype)
        largest = reference.map(arrays[i].shape, function(size, a) return math.max(size, largest[a] or 0) end)
      end
      local axis = d:integer(1, rank + 1)
      local want = reference.build(reference.inserted(largest, axis, #arrays), dtype, function(index)
        local array = arrays[table.remove(index, axis)]
        for a, size in ipairs(array.shape) do
          if index[a] > size then return dtype == "u8" and 200 or 200.0 end
        end
        return reference.at(array, index)
      end)
      order.check(d, want, tensors, function(options, ...)
        options.pad = 200
        return kerf.stack({ ... }, axis, options)
      end)
    end)
  end)

  it("keeps the sizes that it can tell, and is offered when shapes differ", function()
    expect.shaped("u8[2, N+1, ?]", kerf.stack({ kerf.spec "u8[N, 3]", kerf.spec "u8[N+1, M]" }, 1, { pad = 0 }))
    local ragged = { kerf.range(1, 1), kerf.range(1, 2) }
    expect.values({ { 1, 9 }, { 1, 2 } }, kerf.stack(ragged, 1, { pad = kerf.tensor(9) }))
    expect.refusal("{ pad = 0 }", function() kerf.stack { kerf.zeros { 1 }, kerf.zeros { 2 } } end)
    expect.refusal("-1 does not fit in u8", function() kerf.stack({ kerf.zeros({ 1 }, "u8") }, 1, { pad = -1 }) end)
  end)
end)
