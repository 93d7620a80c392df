local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local refuses_early, sample = support.refuses_early, support.sample

support.describe(".npy", "npy", function()
  local six = string.pack("<i2i2i2i2i2i2", 1, 2, 3, 4, 5, -6)

  it("reads versions 1 to 3", function()
    for major = 1, 3 do
      local tensor = kerf.decode(pack.npy("'<i2'", "(2, 3)", six, false, major))
      assert.equal("i16", tensor:dtype())
      assert.same({ { 1, 2, 3 }, { 4, 5, -6 } }, tensor:totable())
    end
    refuses_early("version 4.0 is not supported", kerf.decode, pack.npy("'<i2'", "(6,)", six, false, 4))
  end)

  it("reads Fortran order into a row-major tensor", function()
    local tensor = kerf.decode(pack.npy("'<i2'", "(2, 3)", six, true))
    assert.same({ { 1, 3, 5 }, { 2, 4, -6 } }, tensor:totable())
    assert.is_true(tensor:is_contiguous())
  end)

  it("reads big-endian elements of every width", function()
    for code, form in pairs { i2 = ">i2i2", u4 = ">I4I4", i8 = ">i8i8", f4 = ">ff", f8 = ">dd" } do
      assert.same({ 258, 3 }, kerf.decode(pack.npy(("'>%s'"):format(code), "(2,)", form:pack(258, 3))):totable())
    end
  end)

  it("reads a large file the same on any number of threads", function()
    local threads, tensor = kerf.threads(), sample({ 5000003 }, "u16")
    finally(function() kerf.threads(threads) end)
    local swapped = kerf.frombytes(tensor:bytes(), { #tensor, 2 }, "u8"):flip(2):bytes()
    local path = support.write("a.npy", pack.npy("'>u2'", "(5000003,)", swapped))
    for _, count in ipairs { 1, 2, 7 } do
      kerf.threads(count)
      support.assert_equal(tensor, kerf.load(path))
    end
  end)

  it("reads headers as other writers spell them", function()
    for _, text in ipairs {
      '{"shape": (3, 2), "fortran_order": False, "descr": "<i2"}',
      "{'descr':'=i2','fortran_order':False,'shape':(3L,2L,),}   ",
    } do
      assert.same({ { 1, 2 }, { 3, 4 }, { 5, -6 } }, kerf.decode(pack.npy_header(text) .. six):totable())
    end
  end)

  it("writes the bytes that NumPy does", function()
    local text = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 3), }"
    local expected = pack.npy_header(text .. (" "):rep(117 - #text)) .. six
    assert.equal(expected, kerf.encode(kerf.tensor({ { 1, 2, 3 }, { 4, 5, -6 } }, "i16"), "npy"))
  end)

  it("keeps every dtype that NumPy has, at any rank", function()
    for _, dtype in ipairs(support.DTYPES) do
      for _, shape in ipairs { {}, { 5 }, { 3, 0, 2 }, { 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 3 } } do
        local tensor = sample(shape, dtype)
        if dtype == "bf16" then
          support.refuses("NumPy has no bf16", kerf.encode, tensor, "npy")
        else
          support.assert_equal(tensor, kerf.decode(kerf.encode(tensor, "npy")))
        end
      end
    end
  end)

  it("names the kind of a dtype that it lacks", function()
    for descr, kind in pairs {
      ["'|O'"] = "Python objects",
      ["'<c8'"] = "complex numbers",
      ["'<U3'"] = "text",
      ["'<M8[ns]'"] = "dates",
      ["'<f16'"] = "extended-precision floats",
      ["[('x', '<f4'), ('y', '<i2', (2,))]"] = "records with named fields",
    } do
      refuses_early(kind, kerf.decode, pack.npy(descr, "(1,)", six))
    end
  end)

  it("refuses a shape that the data doesn't bear out", function()
    refuses_early("truncated: the data should end at", kerf.decode, pack.npy("'<f8'", "(1000000000, 1000)", six))
    refuses_early("impossibly large", kerf.decode, pack.npy("'<f8'", "(4294967296, 4294967296)", six))
    refuses_early("more than the 16 axes", kerf.decode, pack.npy("'<i2'", "(" .. ("1, "):rep(17) .. ")", six))
    for _, shape in ipairs { "(-1,)", "(1.5,)", "(2 3)", "(,)", "[6]", "(2*3,)", "(99999999999999999999,)" } do
      refuses_early("shape is impossible", kerf.decode, pack.npy("'<i2'", shape, six))
    end
  end)

  it("takes nothing but a plain dictionary as a header", function()
    for _, text in ipairs {
      "error('evaluated')",
      "{'descr': '<i2', 'shape': (6,)}",
      "{'descr': '<i2', 'descr': '<i2', 'shape': (6,)}",
      "{'descr': '<i2', 'fortran_order': Maybe, 'shape': (6,)}",
      "{'descr': '<i2', 'fortran_order': False, 'shape': (6,), 'more': 1}",
      "{'descr': " .. ("["):rep(60000),
    } do
      refuses_early("the header is damaged", kerf.decode, pack.npy_header(text) .. six)
    end
  end)

  it("limits the header's size, unless the caller raises the limit", function()
    local bytes = pack.npy("'<i2'" .. (" "):rep(2 ^ 24), "(6,)", six, false, 2)
    refuses_early("over the limit of 16777216; if you trust the file, pass { max_header =", kerf.decode, bytes)
    assert.equal(6, #kerf.decode(bytes, { max_header = math.huge }))
  end)
end)
