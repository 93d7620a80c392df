local kerf = require "kerf"
local support = require "tests.frames.support"

local refusal = support.refusal

describe("a ticket", function()
  it("gives the same view of the same memory, once", function()
    local t = kerf.range(1, 6):reshape({ 2, 3 }):clone()
    local ticket = t:transpose()["2:"]:share()
    t:set(1, 2, 20):free()
    assert.same({ { 20, 5 }, { 3, 6 } }, kerf.attach(ticket):totable())
    refusal("has been used", kerf.attach, ticket)
  end)

  it("holds the memory until it is used", function()
    support.settle()
    local before = support.used()
    local ticket = kerf.zeros({ 1000 }):share()
    support.settle()
    assert.equal(before + 8000, support.used())
    kerf.attach(ticket):free()
    assert.equal(before, support.used())
  end)

  it("is refused if it is wrong in any way, and stays good", function()
    local ticket = kerf.ones({ 1 }):share()
    refusal("not from this process", kerf.attach, ticket:sub(1, -2) .. "x")
    for _, wrong in ipairs { "", ticket .. "0", ticket:sub(2), 5, {} } do
      refusal("takes a ticket", kerf.attach, wrong)
    end
    assert.equal(1, kerf.attach(ticket)[1])
  end)

  it("is given only for kerf's own live memory", function()
    local t = kerf.ones { 1 }
    refusal("borrowed", t.share, kerf.borrow(t:pointer(), { 1 }, "f64"))
    refusal("no data", t.share, t:spec())
    t:free()
    refusal("freed", t.share, t)
  end)
end)

-- Has the methods of a LÖVE Data. The LÖVE example uses real ones.
local function data_of(t, fields)
  local data = { getPointer = function() return t:pointer() end, getString = function() return t:bytes() end }
  data.getSize = function() return t:nbytes() end
  for name, value in pairs(fields or {}) do data["get" .. name] = function() return value end end
  return data
end

describe("a LÖVE Data", function()
  local bytes = kerf.range(1, 48, 1, "u8")

  it("is borrowed with its own layout", function()
    local function spec(fields) return tostring(kerf.borrow(data_of(bytes, fields)):spec()) end
    assert.equal("u8[48]", spec())
    assert.equal("u8[3, 4, 4]", spec { Format = "rgba8", Height = 3, Width = 4 })
    assert.equal("f16[3, 4, 2]", spec { Format = "rg16f", Height = 3, Width = 4 })
    assert.equal("u16[6, 4, 1]", spec { Format = "rgb565", Height = 6, Width = 4 })
    assert.equal("u8[48]", spec { Format = "DXT1", Height = 8, Width = 12 })
    assert.equal("i16[12, 2]", spec { SampleCount = 12, ChannelCount = 2, BitDepth = 16 })
  end)

  it("or with any other that fits", function()
    local data = data_of(bytes)
    assert.equal(12, #kerf.borrow(data, nil, "f32"))
    assert.same({ 1, 48 }, kerf.borrow(data, { 2 }, "u8", { strides = { 47 } }):totable())
    refusal("needs 52 bytes, but there are only 48", kerf.borrow, data, { 13 }, "f32")
    refusal("only 48", kerf.borrow, data, { 2 }, "u8", { strides = { 48 } })
    refusal("before the start", kerf.borrow, data, { 2 }, "u8", { strides = { -1 } })
    refusal("whole number of f32", kerf.borrow, data_of(bytes["1:7"]), nil, "f32")
    refusal("light userdata", kerf.borrow, bytes, { 1 }, "u8")
  end)

  it("is decoded, as is a string with its size after it", function()
    local file = kerf.encode(bytes, "npy")
    assert.is_true(kerf.decode(file, #file):equals(bytes))
    assert.is_true(kerf.decode(data_of(kerf.frombytes(file, { #file }, "u8")), #file):equals(bytes))
    refusal("Does not exist", kerf.decode, nil, "Could not open file a.png. Does not exist.")
  end)
end)

if jit then
  local ffi = require "ffi"

  describe("the FFI", function()
    it("lends arrays, structs and pointers, which stay alive", function()
      local array = ffi.new("float[?]", 6, { 1, 2, 3, 4, 5, 6 })
      kerf.borrow(array + 4, { 2 }, "f32"):fill(0)
      assert.same({ 1, 2, 3, 4, 0, 0 }, kerf.borrow(array, { 6 }, "f32"):totable())
      local rows = ffi.new("int32_t[2][3]", { { 1, 2, 3 }, { 4, 5, 6 } })
      assert.same({ 4, 5, 6 }, kerf.borrow(rows[1], { 3 }, "i32"):totable())
      local weak = setmetatable({ ffi.new("struct { double x, y; }", 7, 8) }, { __mode = "v" })
      local view = kerf.borrow(weak[1], { 2 }, "f64")["2:"]
      support.settle()
      assert.same({ 8, 8 }, { view[1], weak[1].y })
    end)

    it("has its arrays' sizes checked", function()
      refusal("only 24", kerf.borrow, ffi.new "float[6]", { 7 }, "f32")
      refusal("only 8", kerf.borrow, ffi.new("uint8_t[?]", 8), { 9 }, "u8")
      refusal("NULL", kerf.borrow, ffi.new "float *", { 1 }, "f32")
      refusal("FFI array or pointer", kerf.borrow, ffi.new("int64_t", 4096), { 1 }, "u8")
    end)

    it("finds a NULL at the start of each of kerf's userdata", function()
      local t = kerf.zeros({ 4 }, "u8")
      for i, value in ipairs {
        t, t["2:"], t:spec(), #kerf.spec "u8[N]", kerf.random(7), t:structs { { "a", "u8" } },
        kerf.pipeline({ t }, t.neg), require("kerf.core").streams.buffer(),
      } do
        assert.is_true(ffi.cast("void **", value)[0] == nil, i)
      end
    end)
  end)
end
