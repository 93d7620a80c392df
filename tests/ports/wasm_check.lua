-- Where size_t has 32 bits.
local kerf = require "kerf"
local support = require "tests.files.support"

local refuses = support.refuses

describe("with 32-bit addresses", function()
  it("refuses tensors whose bytes would wrap", function()
    for _, count in ipairs { 1 << 31, (1 << 32) - 1, 1 << 32, (1 << 32) + 16, 1 << 40 } do
      refuses("out of memory", kerf.zeros, { count }, "u8")
      refuses("out of memory", kerf.range, 1, count)
    end
  end)

  it("has views larger than memory, and refuses whatever would store one", function()
    local count = (1 << 32) + 2
    local vast = kerf.ones({ 1 }, "u8"):broadcast { count }
    assert.same({ count, 1 }, { #vast, vast[count] })
    for _, name in ipairs { "clone", "bytes", "totable", "unstack", "sort", "argsort", "median", "cumsum", "unique" } do
      assert.is_false(pcall(vast[name], vast), name)
    end
    assert.is_false(pcall(vast.split, vast, count))
    assert.is_false(pcall(vast.topk, vast, count - 1))
    assert.is_false(pcall(vast.resize, vast, { count + 1 }))
    assert.is_false(pcall(vast.rfft, vast))
    assert.is_false(pcall(kerf.encode, vast, "npy"))
    assert.is_false(pcall(kerf.frombytes, "ab", { count }, "u8"))
  end)

  it("runs the Lua half that is inside the library", function()
    assert.matches("mean +2\n", tostring(require("embedded").range(1, 3):describe()))
  end)
end)

support.describe("a file of over 4 GB", "npy", function()
  it("is neither loaded nor mapped in part", function()
    local path = support.write("a.npy", require("tests.files.pack").npy("'|u1'", "(4294967298,)"))
    support.shell("truncate -s +4294967298 " .. path)
    assert.is_false(pcall(kerf.load, path))
    assert.is_false(pcall(kerf.load, path, { mmap = true }))
  end)
end)
