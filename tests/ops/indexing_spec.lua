local check = require "tests.support.check"
local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local order = require "tests.support.order"
local reference = require "tests.support.reference"

-- A tensor, an axis, and indices into it of any rank and integer dtype, some counted from the end.
local function draw_picking(d)
  local tensor, array = d:tensor(d:shape(1, 3, 1))
  local axis, dtype = d:integer(1, #array.shape), d:pick(elements.INTEGERS)
  local size = array.shape[axis]
  local indices, listed = d:tensor(
    d:shape(0, 2),
    dtype,
    function() return (select(elements.is_signed(dtype) and 2 or 1, d:position(size))) end
  )
  local positions = reference.build(array.shape, "i64", function(_, position) return position end)
  local picked =
    reference.pick(positions, axis, reference.map(listed, function(i) return i < 0 and size + 1 + i or i end))
  picked.shape = reference.removed(array.shape, axis)
  for k, length in ipairs(listed.shape) do
    table.insert(picked.shape, axis + k - 1, length)
  end
  return tensor, array, axis, indices, picked
end

describe("take, put and filter", function()
  it("take by indices of any rank", function()
    draw.property(300, function(d)
      local tensor, array, axis, indices, picked = draw_picking(d)
      local want = reference.build(picked.shape, array.dtype, function(_, i) return array[picked[i]] end)
      check.new(d, want, { tensor, indices }, function(options, x, i) return x:take(i, axis, options) end)
      if #picked > 0 then expect.array(want, tensor:take(indices:totable(), axis)) end
    end)
  end)

  it("take the channels of many records from a list as from a tensor", function()
    draw.property(100, function(d)
      local channels, list = d:integer(1, 5), {}
      local x = d:tensor { d:integer(1, 3), d:integer(340, 1100), channels }
      for i = 1, d:integer(1, 5) do
        list[i] = d:integer(1, channels) * (d:one_in(3) and -1 or 1)
      end
      local want = x:take(kerf.tensor(list), 3)
      assert.equal(want:bytes(), x:take(list, 3):bytes())
      assert.equal(want:bytes(), kerf.pipeline({ x:spec() }, function(y) return y:take(list, 3) end)(x):bytes())
      expect.refusal("out of range", function() x:take({ 1, channels + 1 }, 3) end)
    end)
    local pixels = kerf.range(1, 6000):reshape { 2000, 3 }
    local reversed = pixels:flip(2):clone()
    assert.equal(reversed:bytes(), pixels:take({ 3, 2, 1 }, 2, { out = pixels }):bytes())
  end)

  it("put in order, so that the last of equal indices wins", function()
    draw.property(300, function(d)
      local tensor, array, axis, indices, picked = draw_picking(d)
      local values, given = d:tensor(d:narrower(picked.shape), array.dtype)
      for i, value in ipairs(reference.gather(given, picked.shape, reference.with)) do
        array[picked[i]] = value
      end
      assert(tensor:put(indices, values, axis) == tensor)
      expect.array(array, tensor)
    end)
  end)

  it("read indices and values before they write over them", function()
    local t = kerf.tensor { 3, 1, 2 }
    expect.values({ 2, 3, 1 }, t:take(t, 1, { out = t }))
    expect.values({ 2, 1, 3 }, t:put(t, t:flip()))
  end)

  it("filter by a mask", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:one_in(5) and { d:integer(60, 300) } or d:shape(1))
      local axis, written = d:position(#array.shape)
      local mask, flags = d:tensor({ array.shape[axis] }, "bool")
      local kept = {}
      for i, flag in ipairs(flags) do
        kept[#kept + 1] = flag and i or nil
      end
      expect.array(reference.pick(array, axis, kept), tensor:filter(mask, written))
    end)
  end)

  it("check every index before anything changes", function()
    local t = kerf.range(1, 3)
    for _, index in ipairs { 0, 4, -4, math.mininteger } do
      expect.refusal(tostring(index), function() t:take { 1, index } end)
      expect.refusal("axis 1 of i64[3]", function() t:put(kerf.tensor { 1, index }, 9) end)
    end
    expect.refusal("take", function() t:take(kerf.tensor({ -1 }, "u64")) end)
    expect.refusal("1.5", function() t:take { 1.5 } end)
    expect.refusal("1.5", function() t:put({ 1, 2 }, { 7, 1.5 }) end)
    expect.values({ 1, 2, 3 }, t)
  end)

  it("find one bad index among many, of any dtype", function()
    local t, out = kerf.range(1, 100), kerf.zeros({ 3000 }, "i64")
    for _, dtype in ipairs(elements.INTEGERS) do
      local low, high = elements.limits(dtype)
      local indices = kerf.full({ 3000 }, elements.is_signed(dtype) and -100 or 100, dtype)
      assert.equal(elements.is_signed(dtype) and 3000 or 300000, t:take(indices):sum())
      for _, index in ipairs { 0, 101, low, high, elements.is_signed(dtype) and -101 or nil } do
        indices[1777] = index
        expect.refusal("is out of range for axis 1", function() t:take(indices, 1, { out = out }) end)
      end
    end
    assert.is_false(out:any())
  end)

  it("look up narrow points in a small table", function()
    local random = kerf.random(1)
    for width = 1, 17 do
      for _, dtype in ipairs { "u8", "u16", "i32", "i64" } do
        local colours, pixels = random:integers(0, 255, { 50, width }, "u8"), random:integers(1, 50, { 2100 }, dtype)
        if elements.is_signed(dtype) then pixels[1500] = -1 end
        for _, palette in ipairs { colours, colours:flip() } do
          local spaced = kerf.zeros({ 2101, width }, "u8")
          palette:take(pixels, 1, { out = spaced[":-2"] })
          assert.is_true(spaced[":-2"]:equals(palette:take(pixels:cast "i16")) and not spaced[-1]:any())
        end
      end
    end
  end)

  it("tell masks from indices", function()
    local t = kerf.range(1, 3)
    expect.refusal("use filter for a mask", function() t:take(t:gt(1)) end)
    expect.refusal("use take for indices", function() t:filter(t) end)
    expect.refusal("the mask has 2 elements", function() t:filter { true, false } end)
  end)
end)

describe("gather and borders", function()
  -- The position that an index stands for on an axis of `size`, or nil for the constant.
  local function within(index, size, border)
    if index >= 1 and index <= size then return index end
    if border == "constant" then return nil end
    if border == "edge" or size == 1 then return index < 1 and 1 or size end
    local period = border == "wrap" and size or 2 * size - 2
    local offset = (index % period - 1) % period
    return (offset < size and offset or period - offset) + 1
  end

  local function draw_far_indices(d, shape)
    local dtype = d:pick { "i8", "i16", "i32", "i64", "u8", "u32" }
    return d:tensor(shape, dtype, d:one_in(2) and draw.wild or function() return d:plain(dtype) % 9 end)
  end

  it("pick one element of a line for each index", function()
    draw.property(200, function(d)
      local shape = d:shape(1, 3, 1)
      local axis, border = d:integer(1, #shape), d:pick { "none", "constant", "edge", "reflect", "wrap" }
      local function thinned() return reference.map(shape, function(size) return d:one_in(4) and 1 or size end) end
      local tensor, array = d:tensor(reference.with(thinned(), axis, shape[axis]))
      local listed_shape, size = reference.with(thinned(), axis, d:integer(0, 6)), shape[axis]
      local indices, listed = draw_far_indices(d, listed_shape)
      if border == "none" then
        indices, listed = d:tensor(listed_shape, "i16", function() return (select(2, d:position(size))) end)
      end
      local result_shape = reference.broadcast_shape(reference.with(array.shape, axis, 1), listed_shape)
      local want = reference.build(result_shape, array.dtype, function(index)
        local i = reference.at(listed, index)
        i = border == "none" and (i < 0 and size + 1 + i or i) or within(i, size, border)
        if not i then return elements.cast(0, "i64", array.dtype) end
        return reference.at(array, reference.with(index, axis, i))
      end)
      order.check(d, want, { tensor, indices }, function(options, x, i)
        options.border = border ~= "none" and border or nil
        return x:gather(i, axis, options)
      end)
    end)
  end)

  it("let take reach any distance past either end", function()
    draw.property(150, function(d)
      local tensor, array = d:tensor(d:shape(1, 3, 1), d:pick(elements.NUMBERS))
      local axis, border = d:integer(1, #array.shape), d:pick { "constant", "edge", "reflect", "wrap" }
      local indices, listed = draw_far_indices(d, { d:integer(0, 9) })
      local want = order.map_lines(array, axis, #listed, array.dtype, function(line)
        local seven = elements.cast(7, "i64", array.dtype)
        return reference.map(listed, function(i) return line[within(i, #line, border)] or seven end)
      end)
      order.check(d, want, { tensor, indices }, function(options, x, i)
        options.border, options.value = border, border == "constant" and 7 or nil
        return x:take(i, axis, options)
      end)
    end)
    expect.values({ 3 }, kerf.range(1, 3):take(kerf.tensor({ -1 }, "u64"), 1, { border = "edge" }))
    expect.values({ { 8, 9 } }, kerf.zeros({ 0, 2 }):take({ 1 }, 1, { border = "constant", value = { 8, 9 } }))
  end)

  it("refuse what no border can give", function()
    local t = kerf.zeros { 0, 2 }
    expect.refusal("can't extend the empty axis 1", function() t:take({ 1 }, 1, { border = "wrap" }) end)
    expect.refusal('goes with the border "constant"', function() t:take({ 1 }, 2, { value = 1 }) end)
    expect.refusal("use take to pick whole slices", function() t:gather { 1 } end)
    expect.refusal("on every axis but 1", function() t:gather { { 1, 1, 1 } } end)
  end)
end)

describe("scatter", function()
  local function combine(reduce, a, b, dtype)
    if reduce == "sum" and dtype ~= "bool" then
      return elements.is_float(dtype) and elements.round(a + b, dtype) or elements.wrap(a + b, dtype)
    end
    local keeps = reduce and (a ~= a or b == b and elements.less(a, b, dtype) == (reduce == "min"))
    if keeps then return a end
    return b
  end

  it("replaces or combines in the order of the indices, in a copy", function()
    draw.property(300, function(d)
      local tensor, array, axis, indices, picked = draw_picking(d)
      local values, given = d:tensor(d:narrower(picked.shape), array.dtype, draw.wild)
      local reduce = ({ "sum", "sum", "min", "max" })[d:integer(1, 5)]
      for i, value in ipairs(reference.gather(given, picked.shape, reference.with)) do
        array[picked[i]] = combine(reduce, array[picked[i]], value, array.dtype)
      end
      order.check(d, array, { tensor, indices, values }, function(options, x, i, v)
        options.reduce = reduce
        return x:scatter(i, v, axis, options)
      end)
    end)
  end)

  it("may write to its own input, and adds alike at any number of threads", function()
    local before, random = kerf.threads(), kerf.random(1)
    finally(function() kerf.threads(before) end)
    local rows, values = random:integers(1, 50, { 3000 }), random:normal({ 3000, 64 }, "f32")
    local function totals(threads)
      kerf.threads(threads)
      local grid = kerf.ones({ 50, 64 }, "f32")
      return grid:scatter(rows, values, 1, { reduce = "sum", out = grid })
    end
    assert.is_true(totals(1):equals(totals(3)))
    assert.near(values:sum() + 50 * 64, totals(3):sum(), 0.01)
  end)
end)

describe("onehot", function()
  it("marks each label's class on a new last axis", function()
    local rows = kerf.tensor({ 3, 1 }, "u8"):onehot(3, "f32")
    expect.shaped("f32[2, 3]", rows)
    expect.values({ { 0, 0, 1 }, { 1, 0, 0 } }, rows)
  end)

  it("refuses a label that is no class", function()
    for _, label in ipairs { 0, -1, 4 } do
      expect.refusal("the classes 1 to 3", function() kerf.tensor({ label }):onehot(3) end)
    end
  end)
end)

describe("assign and fill", function()
  it("broadcast and cast", function()
    draw.property(300, function(d)
      local tensor, array = d:tensor()
      local source, given = d:tensor(d:narrower(array.shape), nil, draw.wild)
      assert(tensor:assign(source) == tensor)
      expect.array(
        reference.build(
          array.shape,
          array.dtype,
          function(index) return elements.cast(reference.at(given, index), given.dtype, array.dtype) end
        ),
        tensor
      )
    end)
  end)

  it("act as if an overlapping source had been copied first", function()
    draw.property(500, function(d)
      local shape, room = { d:integer(1, 6), d:integer(1, 6) }, d:tensor({ 12, 12 }, d:pick(elements.NUMBERS))
      local function draw_view()
        local items = reference.map(shape, function(size)
          local step = d:integer(1, 2)
          local first = d:integer(1, 12 - (size - 1) * step)
          local last = first + (size - 1) * step
          return d:one_in(3) and { last, first, -step } or { first, last, step }
        end)
        local axes = d:pick { { 1, 2 }, { 1, 2 }, { 2, 1 } }
        return function(x) return x:permute(axes):slice(items[1], items[2]) end
      end
      local to, from, other, apart = draw_view(), draw_view(), draw_view(), room:clone()
      to(apart):assign(from(room))
      to(room):assign(from(room))
      assert(room:equals(apart), "assign")
      from(room):add(other(room), { out = to(apart) })
      from(room):add(other(room), { out = to(room) })
      assert(room:equals(apart), "add")
    end)
  end)

  it("fill with a number or a colour that the dtype can hold", function()
    local image = kerf.zeros({ 2, 3 }, "u8")
    expect.values({ { 7, 7, 7 }, { 7, 7, 7 } }, image:fill(7.0))
    expect.values({ { 1, 2, 3 }, { 1, 2, 3 } }, image:fill { 1, 2, 3 })
    for _, value in ipairs { 300, -1, 1.5, { 4, 5, 256 } } do
      expect.refusal("u8", function() image:fill(value) end)
      expect.refusal("u8", function() image[":"] = value end)
    end
    expect.refusal("can't broadcast", function() image:fill { 1, 2 } end)
    expect.values({ { 1, 2, 3 }, { 1, 2, 3 } }, image)
  end)
end)
