local expect = require "tests.support.expect"
local kerf = require "kerf"

local function bytes_of(text) return kerf.frombytes(text, { #text }, "u8") end

describe("structs", function()
  local FIELDS = { { "kind", "u8" }, { "weight", "f64" }, { "cell", "i16[2]" }, { "tag", "i8" } }

  it("lie as in C, or packed", function()
    for format, options in pairs { ["<!8Bdi2i2bXd"] = {}, ["<Bdi2i2b"] = { packed = true } } do
      local bytes = bytes_of(format:pack(1, 0.5, 2, 3, -4) .. format:pack(5, 1.5, 6, 7, -8))
      local rows = bytes:structs(FIELDS, options)
      assert.equal(2, #rows)
      expect.values({ { 1, 5 }, { 0.5, 1.5 }, { { 2, 3 }, { 6, 7 } }, { -4, -8 } }, {
        rows.kind,
        rows.weight,
        rows.cell,
        rows.tag,
      })
      rows.weight = rows.weight * rows.kind
      rows.cell[2] = { 9, 10 }
      assert.equal(format:pack(1, 0.5, 2, 3, -4) .. format:pack(5, 7.5, 9, 10, -8), bytes:bytes())
    end
  end)

  it("take offsets and a size, and may overlap", function()
    local fields = { { "word", "u16", offset = 1 }, { "next", "u8" }, { "low", "u8", offset = 1 } }
    local rows = bytes_of "\0\1\2\3\0\0\4\5\6\0":structs(fields, { size = 5 })
    expect.values({ { 0x201, 0x504 }, { 3, 6 }, { 1, 4 } }, { rows.word, rows.next, rows.low })
  end)

  it("keep the leading axes of any view", function()
    local image = kerf.range(1, 24, 1, "u8"):reshape { 2, 3, 4 }
    local pixels = image["::-1, 2:"]:structs { { "rgb", "u8[3]" }, { "alpha", "u8" } }
    expect.shaped("u8[2, 2, 3]", pixels.rgb)
    expect.values({ { 20, 24 }, { 8, 12 } }, pixels.alpha)
    expect.shaped("f64[0]", kerf.zeros({ 0 }, "u8"):structs(FIELDS).weight)
  end)

  it("say what they are", function()
    local rows, names = kerf.zeros({ 48 }, "u8"):structs(FIELDS), {}
    for name, view in pairs(rows) do
      names[#names + 1] = view == rows[name] and name
    end
    assert.same({ "kind", "weight", "cell", "tag" }, names)
    assert.equal("structs", kerf.type(rows))
    assert.equal('structs[2] of 24 bytes: "kind" = u8, "weight" = f64, "cell" = i16[2], "tag" = i8', tostring(rows))
    expect.refusal('"wieght" names no field; there are "kind"', function() return rows.wieght end)
    expect.refusal("1 names no field", function() rows[1] = 0 end)
  end)

  it("keep their bytes alive, until those are freed", function()
    local rows = kerf.ones({ 24 }, "u8"):structs(FIELDS)
    collectgarbage()
    assert.equal(1, rows.kind[1])
    local bytes = kerf.ones({ 24 }, "u8")
    rows = bytes:structs(FIELDS)
    bytes:free()
    expect.refusal("freed", function() return rows.kind end)
  end)

  it("refuse what does not fit or can't be read", function()
    local bytes, byte = kerf.zeros({ 24 }, "u8"), { { "a", "u8" } }
    for _, case in ipairs {
      { "structs are bytes", bytes:cast "i8", byte },
      { "not contiguous", bytes["::2"], byte },
      { "has no data", bytes:spec(), byte },
      { "not a whole number of structs of 5 bytes", bytes, { { "a", "u8[5]" } } },
      { 'the field "weight": f64[] at offset 8 does not fit in a struct of 12', bytes, FIELDS, { size = 12 } },
      { "has 12 bytes, not 8", bytes:reshape { 2, 12 }, byte, { size = 8 } },
      { "can't have 0 bytes", bytes, { { "a", "u8[0]" } } },
      { "1 to 4096 fields", bytes, {} },
      { "stray key", bytes, { a = "u8" } },
      { "field 1: it must be like", bytes, { "a", "u8" } },
      { "field 1: it must be like", bytes, { { "a", "u8", ofset = 1 } } },
      { 'two fields have the name "a"', bytes, { byte[1], byte[1] } },
      { "sizes must be numbers", bytes, { { "a", "u8[N]" } } },
      { "offset -1 is out of range", bytes, { { "a", "u8", offset = -1 } } },
      { "2^62", bytes, { { "a", "f64", offset = (1 << 62) - 1 } } },
      { "rank 17", bytes, { { "a", "u8[" .. ("1, "):rep(15) .. "1]" } } },
      { "unknown option", bytes, byte, { pack = true } },
    } do
      expect.refusal(case[1], function() return case[2]:structs(case[3], case[4]) end)
    end
  end)
end)

describe("kerf.borrow", function()
  it("shares the memory, and keeps its owner alive through any view", function()
    local owners = setmetatable({ kerf.range(1, 6) }, { __mode = "v" })
    local owner = owners[1]
    local column = kerf.borrow(owner["6:"]:pointer(), { 2, 3 }, "i64", { strides = { -24, -8 }, owner = owner })[":, 1"]
    owner = nil -- luacheck: ignore 311
    collectgarbage()
    column:fill(0)
    expect.values({ 1, 2, 0, 4, 5, 0 }, owners[1])
    column = nil -- luacheck: ignore 311
    collectgarbage()
    assert.is_nil(owners[1])
  end)

  it("refuses bad descriptions, and writes when read-only", function()
    local t = kerf.range(1, 2)
    local function borrow(options) return kerf.borrow(t:pointer(), { 2 }, "i64", options):fill(0) end
    expect.refusal("read-only", function() return kerf.borrow(t:pointer(), 2, "i64", { readonly = true }):fill(0) end)
    expect.refusal("light userdata", function() return kerf.borrow(t, { 2 }, "i64") end)
    assert.error_matches(function() borrow { strides = {} } end, "needs 1 strides, not 0")
    assert.error_matches(function() borrow { strides = { math.mininteger } } end, "2%^62")
    assert.error_matches(function() borrow { readonly = 1 } end, "true or false")
    expect.values({ 1, 2 }, t)
  end)
end)
