local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local refuses, refuses_early, sample = support.refuses, support.refuses_early, support.sample

support.describe(".npz", "npz", function()
  local three = pack.npy("'|u1'", "(3,)", "\1\2\3")

  it("reads stored and deflated members, and passes over what archivers add", function()
    local tensors = kerf.decode(pack.zip {
      { "a.npy", three },
      { "layer/", "" },
      { "layer/b.npy", pack.npy("'>u2'", "(2, 2)", "\0\1\0\2\0\3\0\4", true), deflated = true },
      { "__MACOSX/._a.npy", "attributes" },
    })
    assert.same({ 1, 2, 3 }, tensors.a:totable())
    assert.same({ { 1, 3 }, { 2, 4 } }, tensors["layer/b"]:totable())
    tensors.a, tensors["layer/b"] = nil, nil
    assert.same({}, tensors)
  end)

  it("keeps views of several blocks, compressed or not", function()
    local tensors = { big = sample({ 700, 500 }):transpose(), none = sample { 0 }, ["é"] = sample({}, "i8") }
    local stored, compressed = kerf.encode(tensors, "npz"), kerf.encode(tensors, "npz", { compress = true })
    assert.is_true(#compressed < #stored / 2)
    for name, tensor in pairs(tensors) do
      support.assert_equal(tensor, kerf.decode(stored)[name])
      support.assert_equal(tensor, kerf.decode(compressed)[name])
    end
    assert.same({}, kerf.decode(kerf.encode({}, "npz")))
  end)

  it("saves the pieces of a split under their names, or else as NumPy would", function()
    local function names(options)
      kerf.save(support.path "a.npz", sample({ 4 }):split(2, 1, options))
      local tensors = kerf.inspect(support.path "a.npz").tensors
      return { tensors[1].name, tensors[2].name, tensors[3] }
    end
    assert.same({ "arr_0", "arr_1" }, names())
    assert.same({ "k", "q" }, names { names = { "q", "k" } })
  end)

  it("reads only the names asked for", function()
    local bytes = pack.zip { { "a.npy", three }, { "b.npy", pack.npy("'|O'", "(1,)", "pickle") } }
    refuses('tensor "b": dtype "O" (Python objects) is not supported', kerf.decode, bytes)
    assert.same({ 1, 2, 3 }, kerf.decode(bytes, { names = { "a" } }).a:totable())
    refuses('it has no tensor "c", only "a", "b"', kerf.decode, bytes, { names = { "c" } })
  end)

  it("finds damage to the elements and to the header", function()
    local bytes = pack.zip { { "a.npy", three } }
    refuses("CRC error", kerf.decode, (bytes:gsub("\1\2\3", "\1\2\4")))
    refuses("it is damaged: 1 bytes follow", kerf.decode, (bytes:gsub("%(3,%)", "(2,)")))
  end)

  it("refuses an archive that is not NumPy's", function()
    refuses_early('"notes.txt" in it is not a .npy file', kerf.decode, pack.zip { { "notes.txt", "text" } })
    refuses_early('two tensors named "a"', kerf.decode, pack.zip { { "a.npy", three }, { "a.npy", three } })
  end)

  it("refuses sizes that the file can't hold, and limits the rest", function()
    local huge = pack.npy("'|u1'", "(4000000000,)")
    local lying = pack.zip { { "a.npy", huge, deflated = true, claimed_size = #huge + 4000000000 } }
    refuses_early("more than the file can hold", kerf.decode, lying)
    local bytes = pack.zip { { "a.npy", three, deflated = true }, { "b.npy", three, deflated = true } }
    refuses_early(("pass { max_bytes = %d }"):format(2 * #three), kerf.decode, bytes, { max_bytes = #three })
    assert.truthy(kerf.decode(bytes, { max_bytes = 2 * #three }).b)
  end)

  it("writes no name that would unzip outside its folder", function()
    for _, name in ipairs { "../up", "/root", "a/../../b", "C:\\x", "..\\up", "line\nbreak", "__MACOSX/._a" } do
      refuses("is not safe as a path", kerf.encode, { [name] = sample { 1 } }, "npz")
    end
  end)
end)
