local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

-- A range on an axis of `size`, as { first, last, step } with any of them left out, and the positions that it picks.
local function draw_range(d, size)
  local step = d:pick { 1, 1, 2, 3, -1, -2, 100 }
  local low = d:one_in(2) and 1 or d:integer(1, size + 1)
  local high = d:one_in(2) and size or d:integer(low - 1, size)
  local function written(bound, default)
    if bound == default and d:one_in(2) then return nil end
    return bound <= size and d:one_in(3) and bound - size - 1 or bound
  end
  local range = { written(low, 1), written(high, size), (step ~= 1 or d:one_in(4)) and step or nil }
  if step > 0 then return range, reference.range(low, high, step) end
  return { range[2], range[1], step }, reference.range(high, low, step)
end

-- Items for t:slice(item, ...), and the array that they select.
local function draw_items(d, array)
  local items, axis, rank = {}, 1, #array.shape
  local count = d:integer(0, rank)
  local ellipsis_before = d:one_in(3) and d:integer(1, count + 1)
  for i = 1, count + 1 do
    if i == ellipsis_before then
      items[#items + 1], axis = "...", axis + rank - count
    end
    if d:one_in(8) then
      items[#items + 1], array = "new", reference.reshape(array, reference.inserted(array.shape, axis, 1))
      axis = axis + 1
    end
    if i > count then break end
    if array.shape[axis] > 0 and d:one_in(4) then
      local index, written = d:position(array.shape[axis])
      items[#items + 1], array = written, reference.select(array, axis, index)
    else
      local range, positions = draw_range(d, array.shape[axis])
      items[#items + 1], array, axis = range, reference.pick(array, axis, positions), axis + 1
    end
  end
  return items, array
end

local function as_text(items)
  return table.concat(
    reference.map(items, function(item)
      if type(item) ~= "table" then return item end
      return ("%s:%s%s"):format(item[1] or "", item[2] or "", item[3] and ":" .. item[3] or "")
    end),
    ", "
  )
end

describe("slice", function()
  local t = kerf.range(1, 12):reshape { 3, 4 }

  it("picks what a for loop would, from text, placeholders and items alike", function()
    draw.property(1000, function(d)
      local tensor, array = d:tensor()
      local items, want = draw_items(d, array)
      local text, numbers = as_text(items), {}
      local template = text:gsub("%-?%d+", function(digits)
        numbers[#numbers + 1] = tonumber(digits)
        return "?"
      end)
      local view = tensor:slice(text)
      expect.array(want, view)
      assert(view:shares(tensor))
      expect.array(want, tensor:slice(template, table.unpack(numbers)))
      if type(items[1]) ~= "string" then expect.array(want, tensor:slice(table.unpack(items))) end
      if text ~= "new" then expect.array(want, tensor[text]) end
      expect.shaped(expect.describe(view), tensor:spec():slice(text))
    end)
  end)

  it("assigns to the elements that it picks, and to no others", function()
    draw.property(300, function(d)
      local tensor, array = d:tensor(d:shape(1))
      local items, positions = draw_items(d, reference.build(array.shape, "i64", function(_, i) return i end))
      local source, values = d:tensor(positions.shape, array.dtype)
      if as_text(items) == "new" then return end
      tensor[as_text(items)] = source
      for i, position in ipairs(positions) do
        array[position] = values[i]
      end
      expect.array(array, tensor)
    end)
  end)

  it("accepts just the ranges that lie on the axis", function()
    for size = 0, 3 do
      local x = kerf.range(1, size)
      for a = -6, 6 do
        for b = -6, 6 do
          local first, last = a < 0 and size + 1 + a or a, b < 0 and size + 1 + b or b
          local valid = 1 <= first and first <= last + 1 and last <= size
          assert.equal(valid, (pcall(x.slice, x, { a, b })))
          assert.equal(valid, (pcall(x.slice, x, { b, a, -1 })))
        end
      end
    end
  end)

  it("does not overflow on any step", function()
    expect.values({ 5 }, t:slice(2, { 1, 4, math.maxinteger }))
    expect.values({ 8 }, t["2, ::-99999999999999999999"])
    expect.values({ 5 }, t:slice("?, ::?", 2, math.maxinteger))
    expect.values({ 8 }, t:slice("?, ::?", 2, math.mininteger))
  end)

  it("ignores spaces, and takes whole floats", function()
    expect.values({ 6, 7 }, t[" 2 ,2 : 3 "])
    expect.values({ 6, 7 }, t:slice(4 / 2, { 2.0, 3.0 }))
    expect.values({ 6, 7 }, t[4 / 2 .. ", 2:3"])
  end)

  it("gives numbers at rank 1, rows above it, and nil just past the end", function()
    assert.equal(7, t[2][3])
    assert.equal(12, t[-1][-1])
    assert.is_nil(t[4])
    expect.values({ 10, 26, 42 }, reference.map(t, function(row) return row:sum() end))
    local x = t:clone()
    x[1], x[2][2], x[-1] = 0, -6, { 1, 2, 3, 4 }
    expect.values({ { 0, 0, 0, 0 }, { 5, -6, 7, 8 }, { 1, 2, 3, 4 } }, x)
  end)

  it("names the axis and the value that it refuses", function()
    for text, message in pairs {
      [":, 5"] = "index 5 is out of range for axis 2 of i64[3, 4] (size 4)",
      ["0"] = "indices start at 1",
      ["0:2"] = "the range 0:2 does not fit axis 1 of i64[3, 4] (size 3): indices start at 1",
      ["1:4"] = "bounds are never clamped",
      ["-5:"] = "it reaches before the start",
      ["3:1"] = "use a negative step",
      ["1:3:-1"] = "a negative step needs the larger bound first",
      ["::0"] = "step of 0",
      ["1, 1, 1"] = "picks from 3 axes",
      ["..., ..."] = "only once",
      ["1;2"] = 'at ";2"',
      ["1.5"] = "can't read",
      ["1,,2"] = "can't read",
      ["1:2:3:4"] = "can't read",
      ["99999999999999999999"] = "out of range",
    } do
      expect.refusal(message, function() t:slice(text) end)
    end
    for _, index in ipairs { 0, 5, -4 } do
      expect.refusal("index " .. index, function() return t[index] end)
    end
    expect.refusal("index 4", function() t[4] = 1 end)
    expect.refusal("1.5", function() return t[1.5] end)
    expect.refusal("1.5", function() t:slice("?", 1.5) end)
    expect.refusal("?", function() t:slice("?:?", 1) end)
    expect.refusal("?", function() t:slice("?", 1, 2) end)
    expect.refusal("index 4 is out of range", function() t:slice("?", 4) end)
    expect.refusal("out of range", function() t:slice("?", math.mininteger) end)
    expect.refusal("never clamped", function() t:slice("?:?", 1, math.maxinteger) end)
    expect.refusal("zero byte", function() t:slice("?\0, 1", 1) end)
    expect.refusal("stride", function() t:slice { stride = 2 } end)
  end)
end)

describe("narrow and select", function()
  it("pick a run and an index", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:shape(1, 4, 1))
      local axis, written_axis = d:position(#array.shape)
      local first, written = d:position(array.shape[axis])
      local length = d:integer(0, array.shape[axis] - first + 1)
      local run = reference.pick(array, axis, reference.range(first, first + length - 1))
      expect.array(run, tensor:narrow(written_axis, written, length))
      expect.array(reference.select(array, axis, first), tensor:select(written_axis, written))
    end)
  end)

  it("refuse to leave the axis", function()
    local t = kerf.zeros { 4 }
    expect.refusal("narrow: a length of 3 from index 3 does not fit axis 1", function() t:narrow(1, 3, 3) end)
    expect.refusal("-1", function() t:narrow(1, 1, -1) end)
    expect.refusal("select: index 5 is out of range", function() t:select(1, 5) end)
  end)
end)
