local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

describe("making tensors", function()
  it("infers the dtype and shape of nested tables", function()
    local made = reference.map(
      { 1, 1.0, true, { 1, 2 }, { 1, 2.5 }, { { false } }, { {}, {} } },
      function(data) return kerf.tensor(data) end
    )
    expect.shaped("i64[] f64[] bool[] i64[2] f64[2] bool[1, 1]", { table.unpack(made, 1, 6) })
    assert.equal("{2, 0}", tostring(made[7]:shape()))
  end)

  it("keeps every value through tables, bytes and single elements", function()
    draw.property(300, function(d)
      local tensor, array = d:tensor(d:shape(0, 4, 1), nil, draw.wild)
      expect.array(array, tensor)
      expect.array(array, kerf.tensor(tensor:totable(), array.dtype))
      expect.array(array, kerf.frombytes(tensor:bytes(), array.shape, array.dtype))
      local copy = d:room(array.shape, array.dtype)
      reference.build(array.shape, array.dtype, function(index)
        local from_end = reference.map(index, function(i, axis) return i - array.shape[axis] - 1 end)
        copy:set(table.unpack(reference.with(index, #index + 1, tensor:get(table.unpack(from_end)))))
      end)
      expect.array(array, copy)
    end)
  end)

  it("lays bytes out little-endian and row-major", function()
    assert.equal(string.pack("<i2i2i2i2", 1, 3, -2, 4), kerf.tensor({ { 1, -2 }, { 3, 4 } }, "i16"):transpose():bytes())
    assert.equal("\0\x3c\x80\x3f", kerf.ones({}, "f16"):bytes() .. kerf.ones({}, "bf16"):bytes())
    expect.values({ false, true, true }, kerf.frombytes("\0\1\7", { 3 }, "bool"))
    assert.equal(2, kerf.frombytes("\0\1\7", { 3 }, "bool"):sum())
    expect.refusal("7", function() kerf.frombytes("1234567", { 2 }, "f32") end)
  end)

  it("fills with zeros, ones or a value, as f64 by default", function()
    expect.values({ { 0, 0 }, { 1, 1 }, { 7, 7 } }, { kerf.zeros { 2 }, kerf.ones { 2 }, kerf.full({ 2 }, 7) })
    expect.shaped(
      "f64[2] f32[0, 3] bool[]",
      { kerf.full({ 2 }, 7), kerf.zeros({ 0, 3 }, "float32"), kerf.ones({}, "bool") }
    )
    kerf.ones({ 1 << 18 }):free()
    assert.is_false(kerf.zeros({ 1 << 18 }):any())
  end)

  it("gives the values of a numeric for", function()
    for _, loop in ipairs {
      { 1, 5 },
      { 5, 1 },
      { 10, 1, -3 },
      { 0, 1, 0.25 },
      { 1.5, 4 },
      { 1, 0.0, -0.5 },
      { math.maxinteger - 2, math.maxinteger },
      { math.mininteger, math.maxinteger, math.maxinteger },
    } do
      expect.values(reference.range(table.unpack(loop)), kerf.range(table.unpack(loop)))
    end
    expect.shaped("i64[3] f64[3] u8[3]", { kerf.range(1, 3), kerf.range(1.0, 3), kerf.range(1, 3, 1, "u8") })
    expect.refusal("step", function() kerf.range(1, 2, 0) end)
    expect.refusal("u8", function() kerf.range(250, 260, 1, "u8") end)
    expect.refusal("range", function() kerf.range(1, 1 / 0) end)
  end)

  it("takes named sizes in range and linspace", function()
    local n = #kerf.spec "f32[N]"
    expect.shaped("i64[N] i64[N] i64[(N+1)//2] i64[?] f64[?] f32[N]", {
      kerf.range(1, n), kerf.range(n - 1, 0, -1), kerf.range(1, n, 2), kerf.range(3, n), kerf.range(0, n, 0.5),
      kerf.linspace(0, 1, n, "f32"),
    })
    local function body(x, top)
      return kerf.range(1, #x) * x, kerf.range(3, #x), kerf.range(#x, 1, -2, "u8"), kerf.range(0, #x, 0.1),
        kerf.linspace(-1, top, #x, "f32")
    end
    local p = kerf.pipeline({ "f64[N]", "number" }, body)
    for size = 0, 5 do expect.identical({ body(kerf.ones { size }, size / 3) }, { p(kerf.ones { size }, size / 3) }) end
    expect.refusal("the last value must be a finite number", function() p(kerf.ones { 2 }, 1 / 0) end)
    expect.refusal("decides a size", function()
      kerf.pipeline({ "integer" }, function(k) return kerf.range(1, k) end)
    end)
  end)

  it("adds up a long range of floats as a loop does", function()
    local values = {}
    for x = 0.3, 5000, 0.1 do values[#values + 1] = x end
    expect.identical({ kerf.tensor(values) }, { kerf.range(0.3, 5000, 0.1) })
  end)

  it("writes ranges to `out`, and refuses values that are not whole for integers", function()
    local out = kerf.zeros({ 3, 2 }, "i16")
    kerf.range(4, 6, nil, "i16", { out = out[":, 1"] })
    kerf.linspace(0, -8, 3, "i16", { out = out["::-1, 2"] })
    expect.values({ { 4, -8 }, { 5, -4 }, { 6, 0 } }, out)
    expect.refusal("1.5 does not fit in i32", function() kerf.range(1, 2, 0.5, "i32") end)
    expect.refusal("0.5 does not fit in i32", function() kerf.linspace(0, 1, 3, "i32") end)
  end)

  it("sees the same bytes as another dtype", function()
    local x = kerf.random(1):integers(0, 63, { 3, 8 }, "u8")
    for _, dtype in ipairs(elements.NUMBERS) do
      local seen = x:flip():bitcast(dtype)
      assert.is_true(seen:shares(x))
      expect.identical({ kerf.frombytes(x:flip():bytes(), { 3, 64 // elements.bits(dtype) }, dtype) }, { seen })
      expect.identical({ x:flip() }, { seen:bitcast "u8" })
    end
    local function body(t)
      local bits = t:bitcast "i32"
      return (bits + 1):bitcast "f32" - t, t:transpose():contiguous():bitcast "u16", t + bits, t[2]:bitcast "f64"
    end
    local floats = x:bitcast "f32"
    expect.identical({ body(floats) }, { kerf.pipeline({ "f32[N, 2]" }, body)(floats) })
    expect.shaped("u8[N, 4*M] f64[N, M/2]", { kerf.spec "f32[N, M]":bitcast "u8", kerf.spec "f32[N, M]":bitcast "f64" })
    expect.shaped("u8[0, 8] i8[8, 3]", { floats["1:0"]:bitcast "u8", x:transpose():bitcast "i8" })
    expect.refusal("not a whole number of f32", function() x[":, 1:6"]:bitcast "f32" end)
    expect.refusal("use contiguous first", function() x[":, ::2"]:bitcast "f32" end)
    expect.refusal("unsqueeze it first", function() kerf.zeros({}):bitcast "u8" end)
  end)

  it("spaces values evenly, with both ends exact", function()
    expect.values(
      { { 0, 0.25, 0.5, 0.75, 1 }, { 3 }, {} },
      { kerf.linspace(0, 1, 5), kerf.linspace(3, 9, 1), kerf.linspace(0, 1, 0) }
    )
    assert.equal(0.7, kerf.linspace(0.1, 0.7, 8)[-1])
  end)

  it("refuses a value that the dtype can't hold, wherever it is stored", function()
    for _, dtype in ipairs { "i8", "i16", "i32", "u8", "u16", "u32" } do
      local t, low, high = kerf.zeros({ 1 }, dtype), elements.limits(dtype)
      for _, value in ipairs { low - 1, high + 1, 1.5, 0 / 0 } do
        expect.refusal(dtype, function() kerf.tensor({ value }, dtype) end)
        expect.refusal(dtype, function() kerf.full({ 1 }, value, dtype) end)
        expect.refusal(dtype, function() t:set(1, value) end)
        expect.refusal(dtype, function() t[1] = value end)
      end
      expect.values({ 0 }, t)
    end
  end)

  it("refuses tables that are not regular arrays of numbers", function()
    local cycle = {}
    cycle[1] = cycle
    for _, data in ipairs {
      { { 1, 2 }, { 3 } },
      { 1, { 2 } },
      { { 1 }, 2 },
      { 1, "2" },
      { 1, 2, x = 3 },
      { 1, nil, 3 },
      cycle,
      "1",
    } do
      expect.refusal("tensor: ", function() kerf.tensor(data) end)
    end
  end)
end)

describe("reading tensors", function()
  local t = kerf.range(1, 24, 1, "i16"):reshape { 2, 3, 4 }

  it("tells the shape, dtype, strides and device", function()
    assert.same(
      { "{2, 3, 4}", 3, 4, 2, 3, 24, "i16", "cpu" },
      { tostring(t:shape()), t:size(2), t:size(-1), #t, t:rank(), t:count(), t:dtype(), t:device() }
    )
    expect.values({ { 24, 8, 2 }, { 0, -24, 4 } }, { t:strides(), t["::-1, 1, ::2"]:broadcast({ 5, 2, 2 }):strides() })
  end)

  it("copies in clone always, and in contiguous only if needed", function()
    assert.is_false(t:clone():shares(t))
    assert.is_true(t:contiguous():shares(t))
    assert.is_true(t:to("cpu"):shares(t))
    assert.is_false(t:transpose():is_contiguous())
    assert.is_false(t:transpose():contiguous():shares(t))
    assert.is_true(t["1:1, 2:2"]:permute({ 2, 1, 3 }):is_contiguous())
  end)

  it("compares whole tensors", function()
    assert.is_true(t:equals(t:flip():clone():flip()))
    assert.is_false(t:equals(t:cast "i32"))
    assert.is_false(t:equals(t:flatten()))
    assert.is_false(t:equals(t:flip()))
    assert.is_true(t:allclose(t + 1e-7))
    assert.is_false(t:allclose(t + 1e-3))
  end)

  it("gives an item only of a single element", function()
    assert.equal(24, t["-1:, -1:, -1:"]:item())
    expect.refusal("i16[2, 3, 4]", function() t:item() end)
  end)

  it("checks each index of get and set", function()
    expect.refusal("index 4 is out of range for axis 2", function() t:get(1, 4, 1) end)
    expect.refusal("index 0", function() t:set(0, 1, 1, 5) end)
    expect.refusal("i16[2, 3, 4]", function() t:get(1, 1) end)
    expect.refusal("i16[2, 3, 4]", function() t:set(1, 1, 1) end)
  end)
end)
