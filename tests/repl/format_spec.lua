local kerf = require "kerf"

local function lines(...) return table.concat({ ... }, "\n") end

describe("a printed tensor", function()
  it("lines up its values", function()
    assert.equal(lines("i64[2, 2]", "    1  -20", "  300    4"), tostring(kerf.tensor { { 1, -20 }, { 300, 4 } }))
    assert.equal(lines("f64[4]", "  0.50  10.25  nan  -inf"), tostring(kerf.tensor { 0.5, 10.25, 0 / 0, -1 / 0 }))
    assert.equal(lines("bool[2]", "  true  false"), tostring(kerf.tensor { true, false }))
    assert.equal("f32[] 0.1", tostring(kerf.tensor(0.1, "f32")))
    assert.equal("f64[0, 3]", tostring(kerf.zeros { 0, 3 }))
  end)

  it("is true to large, small and nearly whole numbers", function()
    assert.equal(lines("u64[1]", "  18446744073709551615"), tostring(kerf.tensor({ -1 }, "u64")))
    assert.equal(lines("f64[2]", "  1.0000e-05  0.0000e+00"), tostring(kerf.tensor { 1e-5, 0 }))
    assert.equal(lines("f64[2]", "  1.0000  2.0000"), tostring(kerf.tensor { 1.00000001, 2 }))
    assert.equal(lines("f64[2]", "  1  2"), tostring(kerf.tensor { 1.0, 2.0 }))
  end)

  it("shows no small value as zero", function()
    assert.equal(lines("f64[3]", "  3e-05  0  1"), tostring(kerf.tensor { 3e-5, 0, 1 }))
    assert.equal(lines("f64[3]", "  -1.23e-16  0.0002  0.5000"), tostring(kerf.tensor { -1.234e-16, 2e-4, 0.5 }))
  end)

  it("labels each matrix with its slice", function()
    local t = kerf.range(1, 12):reshape { 2, 3, 1, 2 }
    local first = lines("i64[2, 3, 1, 2]", "[1, 1, :, :]", "   1   2", "[1, 2, :, :]", "   3   4")
    assert.equal(lines(first, "...", "[2, 3, :, :]", "  11  12"), tostring(t))
  end)

  it("shows the corners of a large one", function()
    local printed = tostring(kerf.range(1, 10000):reshape { 100, 100 })
    assert.matches("^i64%[100, 100%]\n +1 +2 [%d ]+ %.%.%. [%d ]+ 99 +100\n", printed)
    assert.matches("\n  %.%.%.\n  9501 .* 10000$", printed)
  end)

  it("is small and copies nothing, whatever its size", function()
    local before = kerf.memory().allocations
    for _, shape in ipairs { { 1 << 58 }, { 1 << 29, 1 << 29 }, { 3, 1 << 40, 27 }, { 9, 9, 9, 9, 9, 9, 9 } } do
      local count = 0
      for line in tostring(kerf.tensor(-1234.5678):broadcast(shape)):gmatch "[^\n]+" do
        count = count + 1
        assert.is_true(#line <= 80, line)
      end
      assert.is_true(count <= 30)
    end
    assert.equal(before + 4, kerf.memory().allocations)
  end)

  it("says so when it has been freed", function()
    local t = kerf.zeros { 4 }
    local pieces = t:split(2)
    t:free()
    assert.matches("%(freed%)$", tostring(t))
    assert.matches("^2 pieces\n.*%(freed%)$", tostring(pieces))
  end)
end)

it("a list that ends in the second result of load says so", function()
  for _, join in ipairs { kerf.concat, kerf.stack, require("kerf.picture").render } do
    local ok, problem = pcall(join, { kerf.ones { 2 }, kerf.ones { 2 }, { rate = 8000 } })
    assert.is_false(ok)
    assert.matches("3 .*second result of kerf.load, drop it with parentheses", problem)
  end
end)

describe("printed pieces", function()
  it("have their names, specs and first values", function()
    local pieces = kerf.range(1, 4):split({ 1, 3 }, 1, { names = { "head", "tail" } })
    assert.equal(lines("2 pieces", "  1 head  i64[1]  1", "  2 tail  i64[3]  2 3 4"), tostring(pieces))
    assert.equal(lines("2 pieces", "  1  f32[5]", "  2  f32[N-5]"), tostring(kerf.spec("f32[N]"):split { 5, -1 }))
  end)

  it("leave out the middle of many", function()
    assert.matches("^5000 pieces\n.*\n  5 +i64%[%]  5\n  %.%.%.\n  4996 ", tostring(kerf.range(1, 5000):unstack()))
  end)
end)

describe("describe", function()
  it("prints a summary", function()
    assert.equal(
      lines(
        "shape       {5}, 5 elements",
        "dtype       f32",
        "device      cpu",
        "memory      20 B, a view, not contiguous",
        "min         1",
        "max         inf",
        "mean        2.5",
        "NaNs        2",
        "infinities  1"
      ),
      tostring(kerf.tensor({ 1, 0 / 0, 4, 1 / 0, 0 / 0 }, "f32"):flip():describe())
    )
  end)

  it("covers every block of a large tensor", function()
    local t = kerf.range(1, 600000, 1, "f32"):reshape { 1, 3, 200000 }
    t:set(1, 1, 1, 0 / 0)
    t:set(1, 3, -1, 0 / 0)
    local found = t:transpose():describe()
    assert.same({ 2, 599999, 2 }, { found.min, found.max, found.nans })
    assert.near(300000.5, found.mean, 1e-6)
  end)

  it("takes all axes but one, and refuses others", function()
    local image = kerf.range(1, 12):reshape { 2, 2, 3 }
    assert.matches("^4 values each\n.*\n3 +i64 +0 +7.5 +3 +5.25 +7.5 +9.75 +12$", tostring(image:describe { 1, -2 }))
    assert.same({ 3, 6 }, { #image[1]:describe(1), image[1]:describe(2)[2].max })
    assert.matches("would keep 2 axes; name all but one", select(2, pcall(image.describe, image, 1)))
    assert.matches("i64%[2, 2, 3%] has no axis 0", select(2, pcall(image.describe, image, 0)))
    assert.matches("axis 3 is named twice", select(2, pcall(image.describe, image, { 3, -1 })))
    assert.matches("column 2 must be a tensor", select(2, pcall(kerf.describe, { { "a" }, 0 / 0 })))
  end)

  it("gives a row to each tensor of a table", function()
    local want = lines(
      "2 tensors, 5 elements, 28 B",
      "tensor  spec       NaNs  infs  mean  min  max",
      "w.9     f32[1, 3]     1     1   0.5  0.5  inf",
      "w.10    i64[2]        0     0   1.5    1    2"
    )
    local checkpoint = { ["w.10"] = kerf.range(1, 2), ["w.9"] = kerf.tensor({ { 0.5, 0 / 0, 1 / 0 } }, "f32") }
    assert.equal(want, tostring(kerf.describe(checkpoint)))
    assert.equal(4, kerf.describe(kerf.range(1, 4):split(2, 1, { names = { "a", "b" } })).b.max)
    assert.matches("describe: a is a number, not a tensor", select(2, pcall(kerf.describe, { a = 1 })))
  end)

  it("is exact for wide integers, and has no extremes where there are no numbers", function()
    assert.equal(math.maxinteger - 1, kerf.tensor({ math.maxinteger, math.maxinteger - 1 }):describe().min)
    assert.is_nil(kerf.zeros({ 0 }):describe().min)
    assert.is_nil(kerf.tensor({ 0 / 0 }):describe().mean)
    assert.equal(0.5, kerf.tensor({ true, false }):describe().mean)
  end)
end)
