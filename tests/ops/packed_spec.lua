-- Packed splits and joins have a lowering of their own. These are its edges, where it must give way or agree.
local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

local function packed(d, array) return d:place(array):clone() end
local function blank(array) return kerf.zeros(array.shape, array.dtype) end

describe("a plain copy", function()
  it("splits and joins contiguous tensors", function()
    draw.property(300, function(d)
      local want = d:array(d:shape(1, 4), d:dtype())
      local axis = d:integer(1, #want.shape)
      local sizes = d:parts(want.shape[axis], d:integer(2, 5))
      local whole, pieces = packed(d, want), reference.pieces(want, axis, sizes)
      local out = reference.map(pieces, blank)
      expect.arrays(pieces, whole:split(sizes, axis, { copy = true }))
      expect.arrays(pieces, whole:split(sizes, axis, { out = out }))
      expect.array(want, kerf.concat(out, axis))
      expect.array(want, kerf.concat(out, axis, { out = blank(want) }))
    end)
  end)

  it("skips the tail that batches drop, and stacks what was unstacked", function()
    local t = kerf.range(1, 10):view { 2, 5 }
    local batches = t:batches(2, 2, { copy = true, drop_last = true })
    assert.same({ { 1, 2 }, { 6, 7 } }, batches[1]:totable())
    assert.same({ { 3, 4 }, { 8, 9 } }, batches[2]:totable())
    assert.same(t:totable(), kerf.stack(t:unstack(2, { copy = true }), 2):totable())
  end)

  it("reads its source first when the destination overlaps it", function()
    local t = kerf.range(1, 6)
    assert.same({ 6, 5, 4, 3, 2, 1 }, t:assign(t:flip()):totable())
    local halves = t:split(2)
    assert.same({ 3, 2, 1, 6, 5, 4 }, kerf.concat({ halves[2], halves[1] }, 1, { out = t }):totable())
    t:split(2, 1, { out = { halves[2], halves[1] } })
    assert.same({ 6, 5, 4, 3, 2, 1 }, t:totable())
  end)

  it("converts and broadcasts a source that differs", function()
    local t = kerf.zeros({ 2, 2 }, "i32")
    assert.same({ { 1, 2 }, { 3, 4 } }, t:assign(kerf.tensor({ { 1.5, 2 }, { 3, 4 } }, "f32")):totable())
    assert.same({ { 5, 6 }, { 5, 6 } }, t:assign(kerf.tensor({ 5, 6 }, "i32")):totable())
  end)

  it("refuses any two outputs that share memory, and one that overlaps itself, once the split is cached", function()
    local t = kerf.zeros({ 24, 2 }, "u8")
    local out = t:split(24, 1, { copy = true })
    for i = 1, #out do
      for k = 1, i do
        local given = table.move(out, 1, #out, 1, {})
        t:split(24, 1, { out = given })
        given[i] = k < i and out[k] or out[k][":, :1"]:broadcast { 1, 2 }
        expect.refusal("share memory", function() t:split(24, 1, { out = given }) end)
      end
    end
  end)

  it("refuses what any other copy would", function()
    local t, half = kerf.zeros({ 4 }, "u8"), kerf.zeros({ 2 }, "u8")
    expect.refusal("does not fit", function() t:fill(300) end)
    expect.refusal("use assign", function() t:fill(t:clone()) end)
    expect.refusal("read-only", function() t:windows(2):fill(1) end)
    expect.refusal("read-only", function() half:broadcast({ 2, 2 }):assign(t:view { 2, 2 }) end)
    expect.refusal("share memory", function() t:split(2, 1, { out = { half, half } }) end)
    expect.refusal("must be exactly", function() t:split(2, 1, { out = { half, t:clone() } }) end)
    expect.refusal("cast them", function() kerf.concat { t, t:cast "i8" } end)
    half:free()
    expect.refusal("freed", function() half:clone() end)
    expect.refusal("freed", function() t[":2"]:assign(half) end)
  end)
end)
