-- A repeated call runs a cached executable. Whatever differs between two calls must still show in their results.
local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"

describe("a repeated call", function()
  it("takes each call's numbers", function()
    local x = kerf.tensor({ 0, 2, 200 }, "u8")
    for _ = 1, 2 do
      for _, n in ipairs { 1, 2, 3, 127, 128, 200, 255, 256, -1, 70000 } do
        assert.same({ 0 > n, 2 > n, 200 > n }, x:gt(n):totable())
        if n > 0 then assert.same({ 0, math.min(2, n), math.min(200, n) }, x:clamp(nil, n):totable()) end
      end
      for n = 0, 4 do assert.same({ 2 ^ n, 3 ^ n }, (kerf.tensor({ 2, 3 }, "f32") ^ n):round():totable()) end
    end
  end)

  it("refuses a bad number in the words of the first call, before it writes", function()
    local x, out = kerf.zeros({ 2, 2 }, "u8"), kerf.ones({ 2, 2 }, "u8")
    for _ = 1, 2 do
      expect.refusal("add: 300 does not fit in u8", function() x:add(300, { out = out }) end)
      expect.refusal("fill: -1 does not fit in u8", function() out:fill(-1) end)
      expect.refusal("the origin must be a whole number", function() x:crop({ 1.5, 1 }, { 2, 2 }, { out = out }) end)
      expect.refusal("no negative powers", function() x:pow(-1, { out = out }) end)
      assert.equal(4, out:sum())
      x:add(3)
      x:pow(3)
      x:crop({ 2.0, 1 }, { 2, 2 })
    end
  end)

  it("takes each call's tables, short or long", function()
    for _, length in ipairs { 3, 500 } do
      local x = kerf.ones { length }
      for first = 1, 3 do
        local factors = kerf.range(first, first + length - 1):totable()
        assert.same(factors, (x * factors):totable())
      end
    end
  end)

  it("crops at each call's origin, inside the edges or across them", function()
    draw.property(40, function(d)
      local x = d:place(d:array({ d:integer(1, 6), d:integer(1, 6), 2 }, d:dtype()))
      local sizes, mode = { d:integer(1, 7), d:integer(1, 4) }, d:pick { "constant", "edge", "reflect", "wrap" }
      local padded = x:pad({ { 3, 14 }, { 3, 14 } }, { mode = mode })
      for _ = 1, 12 do
        local i, j = d:integer(-2, 7), d:integer(-2, 7)
        local want = padded:narrow(1, i + 3, sizes[1]):narrow(2, j + 3, sizes[2])
        assert.equal(want:bytes(), x:crop({ i, j }, sizes, { mode = mode }):bytes())
      end
    end)
  end)

  it("sees each call's aliasing", function()
    for _ = 1, 2 do
      local x = kerf.range(1, 100)
      assert.equal(198, x["1:99"]:mul(2, { out = x["1:99"]:clone() })[99])
      assert.equal(198, x["1:99"]:mul(2, { out = x["2:100"] })[99])
      assert.equal(392, x["1:99"]:mul(2, { out = x["1:99"] })[99])
    end
  end)

  it("tells apart layouts, attributes and thread counts, however many have come between", function()
    local x, threads = kerf.range(1, 600), kerf.threads()
    for round = 1, 2 do
      kerf.threads(round)
      for n = 1, 300 do
        assert.equal(n * (n + 1) / 2, x:narrow(1, 1, n):sum())
        assert.equal(n * n, x:slice("1:?:2", 2 * n):sum())
        assert.equal(601 - n, x:roll(n)[1])
      end
    end
    kerf.threads(threads)
  end)
end)

describe("a table read in one pass", function()
  it("gives way when a later element is not as the first suggests", function()
    assert.same({ "f64", { 1, 2.5 } }, { kerf.tensor({ 1, 2.5 }):dtype(), kerf.tensor({ 1, 2.5 }):totable() })
    assert.same({ 1, 2, 3 }, kerf.tensor({ [3] = 3, [2] = 2, [1] = 1 }):totable())
    expect.refusal("stray key", function() kerf.tensor { 1.5, 2, x = 3 } end)
    expect.refusal("mixed", function() kerf.tensor { 1.5, true } end)
    expect.refusal("not the string", function() kerf.tensor { 1.5, "2" } end)
    expect.refusal("length is 3", function() kerf.tensor { { 1, 2 }, { 1, 2, 3 } } end)
  end)
end)
