local kerf = require "kerf"
local support = require "tests.files.support"

local in_folder, path, refuses, sample = support.in_folder, support.path, support.refuses, support.sample

support.describe("saving", "npy", function()
  it("writes any view's elements, from memory or from a mapped file", function()
    kerf.save(path "source.npy", sample({ 61, 130, 170 }, "i16"))
    for _, source in ipairs { kerf.load(path "source.npy"), (kerf.load(path "source.npy", { mmap = true })) } do
      for _, view in ipairs {
        source,
        source["::-1, 2:, ::-1"],
        source:permute { 3, 1, 2 },
        source:permute { 3, 2, 1 },
        source:flatten(),
        source[":, 7, 9"],
        source[":, 7:7"]:broadcast { 61, 120, 170 },
        source:windows(40, 10, 2),
      } do
        kerf.save(path "view.npy", view)
        support.assert_equal(view, kerf.load(path "view.npy"))
      end
    end
  end)

  it("copies a view only a block at a time", function()
    local output = support.run [[
      kerf.save("a.npy", kerf.zeros({ 4096 }, "f32"):broadcast { 4096, 4096 })
      print(kerf.memory().peak < 2 ^ 21, kerf.inspect("a.npy").spec)]]
    assert.equal("true\tf32[4096, 4096]\n", output)
  end)

  it("shows the old file until the new one is complete", function()
    support.write("a.npy", "old")
    local seen = {}
    kerf.save(path "a.npy", sample { 600000 }, { progress = function() seen[support.read "a.npy"] = true end })
    assert.same({ old = true }, seen)
    assert.equal(600000, #kerf.load(path "a.npy"))
  end)

  it("leaves the old file whole when the process ends in mid-save", function()
    support.write("a.npy", "old")
    local _, ok = support.run 'kerf.save("a.npy", kerf.zeros { 600000 }, { progress = os.exit })'
    assert.same({ false, "old" }, { ok, support.read "a.npy" })
  end)

  it("keeps the target's permissions, and writes through a symbolic link #posix", function()
    in_folder "mkdir data && echo > data/a.npy && chmod 640 data/a.npy && ln -s a.npy data/b.npy"
    in_folder "ln -s data/b.npy link.npy && ln -s data/new.npy dangling.npy"
    kerf.save(path "link.npy", sample { 3 })
    kerf.save(path "dangling.npy", sample { 4 })
    assert.same({ 3, 4 }, { #kerf.load(path "data/a.npy"), #kerf.load(path "data/new.npy") })
    assert.equal("-rw-r-----\nlrwxrwxrwx\n", (in_folder "stat -c %A data/a.npy link.npy"))
  end)

  it("refuses a target that is not a file in a folder #posix", function()
    in_folder "mkdir folder.npy && mkfifo pipe.npy && ln -s loop.npy loop.npy"
    for name, reason in pairs {
      ["folder.npy"] = "Is a directory",
      ["pipe.npy"] = "it is a pipe or a device",
      ["loop.npy"] = "Too many levels of symbolic links",
      [("n"):rep(300) .. ".npy"] = "File name too long",
    } do
      refuses(reason, kerf.save, path(name), sample { 1 })
      refuses(reason, kerf.load, path(name))
    end
    refuses("its folder does not exist", kerf.save, path "absent/a.npy", sample { 1 })
    assert.equal("folder.npy loop.npy pipe.npy ", support.listing())
  end)
end)

support.describe("a writer", "npy", function()
  it("makes the file that saving all its batches at once would", function()
    local whole, writer = sample({ 3, 1200 }):transpose(), kerf.writer(path "a.npy")
    for _, batch in ipairs(whole:split { 1, 0, 999, 200 }) do
      assert.equal(writer, writer:append(batch))
    end
    assert.is_nil(io.open(path "a.npy"))
    writer:close()
    writer:close()
    assert.is_true(kerf.encode(whole, "npy") == support.read "a.npy")
    refuses("the writer is closed", writer.append, writer, whole)
  end)

  it("goes on after a batch that doesn't fit", function()
    local writer = kerf.writer(path "a.npy"):append(sample { 2, 3 })
    local freed = sample { 2, 3 }
    freed:free()
    refuses("can't append f32[2, 4] to f32[2, 3]", writer.append, writer, sample { 2, 4 })
    refuses("can't append i8[2, 3]", writer.append, writer, sample({ 2, 3 }, "i8"))
    refuses("needs a first axis", writer.append, writer, sample {})
    refuses("freed", writer.append, writer, freed)
    refuses("call it with a colon", writer.append, sample { 2, 3 })
    writer:append(sample { 1, 3 }):close()
    assert.equal("f32[3, 3]", tostring(kerf.inspect(path "a.npy").spec))
  end)

  it("leaves the target alone when it is discarded, dropped or left empty", function()
    support.write("a.npy", "old")
    kerf.writer(path "a.npy"):append(sample { 2 }):discard()
    kerf.writer(path "a.npy"):append(sample { 2 })
    collectgarbage()
    local empty = kerf.writer(path "a.npy")
    refuses("nothing was appended", empty.close, empty)
    assert.same({ "old", "a.npy " }, { support.read "a.npy", support.listing() })
  end)

  it("saves nothing after a write has failed", function()
    local writer = kerf.writer(path "a.npy", { progress = function() error "cancelled" end })
    refuses("cancelled", writer.append, writer, sample { 2 })
    refuses("the writer is closed, and saved nothing", writer.close, writer)
    assert.equal("", support.listing())
  end)

  it("saves at the end of its block, unless an error ends the block", function()
    local function write(name, after)
      local writer <close> = kerf.writer(path(name))
      writer:append(sample { 2 })
      after "stopped"
    end
    write("kept.npy", tostring)
    refuses("stopped", write, "lost.npy", error)
    assert.equal("kept.npy ", support.listing())
  end)
end)
