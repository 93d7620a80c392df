local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local path, refuses, sample = support.path, support.refuses, support.sample
local MAPPED = { mmap = true }

local function is_mapped(name)
  local maps <close> = assert(io.open "/proc/self/maps")
  return maps:read("a"):find(path(name), 1, true) ~= nil
end

for _, format in ipairs { "npz", "safetensors" } do
  support.describe("a mapped ." .. format, format, function()
    it("makes no copy, and stays mapped until its last tensor goes #posix", function()
      local name, tensors = "a." .. format, { a = sample({ 3 }, "u8"), b = sample { 300, 70 }, none = sample { 0 } }
      kerf.save(path(name), tensors)
      local used = kerf.memory().used
      local mapped = kerf.load(path(name), MAPPED)
      assert.is_true(kerf.memory().used <= used)
      for key, tensor in pairs(tensors) do
        assert.is_true(is_mapped(name))
        support.assert_equal(tensor, mapped[key])
        mapped[key]:free()
      end
      assert.is_false(is_mapped(name))
    end)
  end)
end

support.describe("a mapped .npy", "npy", function()
  it("is read-only, and its views keep it mapped", function()
    kerf.save(path "a.npy", sample { 4, 5 })
    local row = kerf.load(path "a.npy", MAPPED)[2]
    collectgarbage()
    refuses("read-only", row.fill, row, 0)
    refuses("read-only", row.set, row, 1, 0)
    support.assert_equal(sample({ 4, 5 })[2], row)
  end)

  it("maps Fortran order and unaligned data, and reads big-endian data", function()
    for _, descr in ipairs { "'<i4' ", "'>i4'" } do
      local order = descr:sub(2, 2)
      support.write("a.npy", pack.npy(descr, "(2, 2)", (order .. "i4i4i4i4"):pack(1, 2, 3, 4), true))
      local loaded = kerf.load(path "a.npy", MAPPED)
      assert.same({ { 1, 3 }, { 2, 4 } }, loaded:totable())
      loaded:free() -- Windows lets nobody write to a file that is mapped
      assert.equal(order == "<", kerf.inspect(path "a.npy").mappable)
    end
  end)

  it("is unmapped by free in Fortran order too #posix", function()
    support.write("a.npy", pack.npy("'|u1'", "(2, 1, 3)", "\1\2\3\4\5\6", true))
    local mapped = kerf.load(path "a.npy", MAPPED)
    assert.same({ { { 1, 3, 5 } }, { { 2, 4, 6 } } }, mapped:totable())
    assert.is_true(is_mapped "a.npy")
    mapped:free()
    assert.is_false(is_mapped "a.npy")
  end)

  it("can be saved over, and keeps its old values", function()
    local whole = sample { 700, 900 }
    kerf.save(path "a.npy", whole)
    local mapped = kerf.load(path "a.npy", MAPPED)
    kerf.save(path "a.npy", mapped["::-2"])
    support.assert_equal(whole, mapped)
    support.assert_equal(whole["::-2"], kerf.load(path "a.npy"))
  end)

  it("gives a slice of a file larger than memory #posix", function()
    local file <close> = assert(io.open(path "a.npy", "wb"))
    file:write(pack.npy("'|u1'", "(65536, 4194304)"))
    file:seek("cur", (1 << 38) - 3)
    assert(file:write("\1\2\3"):flush())
    assert.same({ 0, 1, 2, 3 }, kerf.load(path "a.npy", MAPPED)["-1, -4:"]:totable())
  end)

  it("keeps little of its file in memory while it is saved #unsanitized #native", function()
    kerf.save(path "a.npy", sample({ 6144 }):broadcast { 4096, 6144 })
    local output = support.run [[
      local mapped = kerf.load("a.npy", { mmap = true })
      for _, view in ipairs { mapped, mapped[":, ::512"], mapped:transpose() } do
        kerf.save("b.npy", view)
      end
      print(io.open("/proc/self/status"):read("a"):match "VmHWM:%s*(%d+)")]]
    assert.is_true(tonumber(output) < 48 * 1024, output)
  end)

  it("raises an error, whatever reads it, once its file is truncated #posix", function()
    local whole, bytes = sample { 1200, 1000 }, nil
    for _, read in ipairs {
      function(t) return t:get(-1, -1) end,
      function(t) return t[-1][-1] end,
      function(t) return t["-1, -1"]:item() end,
      function(t) return t:totable() end,
      function(t) return t:bytes() end,
      function(t) return t:equals(whole) end,
      function(t) return t:transpose():clone() end,
      function(t) return t:split(4, 2, { copy = true }) end,
      function(t) return t:sum() end,
      function(t) return t + 1 end,
      function(t) return whole:clone():assign(t) end,
      function(t) return kerf.pipeline({ t:spec() }, function(x) return x * 2 end)(t) end,
      function(t) return kerf.encode(t, "npy") end,
      function(t) return kerf.save(path "b.npy", t) end,
      function(t) return kerf.save(path "b.npy", t[":, ::2"]) end,
      tostring,
    } do
      bytes = bytes or kerf.encode(whole, "npy")
      local mapped = kerf.load(support.write("a.npy", bytes), MAPPED)
      support.write("a.npy", "")
      refuses("the mapped file was truncated", read, mapped)
      refuses("the mapped file was truncated", mapped.get, mapped, 1, 1)
      mapped:free()
    end
    assert.equal("a.npy ", support.listing())
    support.assert_equal(whole, kerf.load(support.write("a.npy", bytes), MAPPED))
  end)

  it("leaves any other SIGBUS to the host #unsanitized #posix", function()
    kerf.save(path "a.npy", sample { 1 })
    local code = 'mapped = kerf.load("a.npy", { mmap = true }) os.execute "kill -BUS $PPID" print "alive"'
    local output, ok = support.run(code, "ulimit -c 0;")
    assert.is_true(not ok and not output:find "alive", output)
  end)
end)
