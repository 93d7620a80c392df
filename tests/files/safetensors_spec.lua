local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local refuses, refuses_early, sample = support.refuses, support.refuses_early, support.sample

local function entry(name, dtype, shape, first, last)
  return ('"%s":{"dtype":"%s","shape":%s,"data_offsets":[%s,%s]}'):format(name, dtype, shape, first, last)
end

local function file(data, ...) return pack.safetensors("{" .. table.concat({ ... }, ",") .. "}", data) end

support.describe(".safetensors", "safetensors", function()
  it("reads tensors in any order, with escaped names and metadata", function()
    local bytes = file("\7\xC0\x3F\0\xC0", entry("\\u00e9\\n", "BF16", "[2]", 1, 5), entry("b", "U8", "[]", 0, 1),
      '"__metadata__":{"format":"pt"}')
    local tensors, metadata = kerf.decode(bytes)
    assert.same({ 1.5, -2 }, tensors["é\n"]:totable())
    assert.equal(7, tensors.b:item())
    assert.same({ format = "pt" }, metadata)
  end)

  it("writes the widest tensors first, so that each is aligned", function()
    local bytes = kerf.encode({ a = kerf.tensor({ 1 }, "u8"), b = kerf.tensor(2, "i16") }, "safetensors")
    local json = "{" .. entry("b", "I16", "[]", 0, 2) .. "," .. entry("a", "U8", "[1]", 2, 3) .. "}"
    assert.equal(pack.safetensors(json .. (" "):rep(120 - #json), "\2\0\1"), bytes)
  end)

  it("keeps every dtype, any name, and the metadata", function()
    local tensors, metadata = { ['"},\\\0'] = sample { 0, 3 } }, { ["a\tb"] = '"}' }
    for _, dtype in ipairs(support.DTYPES) do
      tensors[dtype] = sample({ 3, 5 }, dtype):transpose()
    end
    local loaded, loaded_metadata = kerf.decode(kerf.encode(tensors, "safetensors", { metadata = metadata }))
    for name, tensor in pairs(tensors) do
      support.assert_equal(tensor, loaded[name])
    end
    assert.same(metadata, loaded_metadata)
    assert.same({ {}, {} }, { kerf.decode(kerf.encode({}, "safetensors")) })
  end)

  it("refuses to write what the format can't hold", function()
    refuses("is reserved", kerf.encode, { __metadata__ = sample { 1 } }, "safetensors")
    refuses("is not UTF-8", kerf.encode, { ["\xE9"] = sample { 1 } }, "safetensors")
    refuses('not "step" to 3', kerf.encode, {}, "safetensors", { metadata = { step = 3 } })
    refuses("such as { weights = t }, not 5", kerf.encode, 5, "safetensors")
    refuses('entry "a" must be a tensor, not 1', kerf.encode, { a = 1 }, "safetensors")
  end)

  it("lists a tensor whose dtype it lacks, and loads the others by name", function()
    local bytes = file("\1\2", entry("a", "F8_E4M3", "[1]", 0, 1), entry("b", "U8", "[1]", 1, 2))
    local path = support.write("a.safetensors", bytes)
    refuses_early('tensor "a": dtype "F8_E4M3" (narrow floats) is not supported', kerf.load, path)
    assert.matches("F8_E4M3", kerf.inspect(path).tensors[1].unsupported)
    assert.same({ 2 }, kerf.load(path, { names = { "b" } }).b:totable())
  end)

  it("refuses a header that doesn't describe the data exactly", function()
    local a = entry("a", "U8", "[2]", 0, 2)
    for reason, bytes in pairs {
      ["overlaps another"] = file("abc", a, entry("b", "U8", "[2]", 1, 3)),
      ["follows data that no tensor has"] = file("abcd", a, entry("b", "U8", "[1]", 3, 4)),
      ["data that no tensor has"] = file("abcd", a, entry("a", "U8", "[2]", 2, 4)),
      ["ends with 1 bytes"] = file("abc", a),
      ["its shape needs 8 bytes"] = file("ab", entry("a", "F32", "[2]", 0, 2)),
      ["truncated: the data"] = file("ab", entry("a", "U8", "[4000000000]", 0, 4000000000)),
      ["impossibly large"] = file("", entry("a", "U8", "[4294967296,4294967296]", 0, 0)),
      ["no valid dtype"] = file("ab", entry("a", "U8", "[-2]", 0, 2)),
      ["no valid dtype, shape"] = file("ab", entry("a", "U8", "[2]", 0.5, 2.5)),
      ["not valid JSON"] = file("", '"a":' .. ("["):rep(100000)),
      ["metadata must map"] = file("", '"__metadata__":{"a":1}'),
      ["truncated: the header"] = string.pack("<i8", -1) .. "{}",
    } do
      refuses_early(reason, kerf.decode, bytes, "safetensors")
    end
    refuses_early("pass { max_header =", kerf.decode, file("ab", a), { max_header = 10 })
  end)
end)
