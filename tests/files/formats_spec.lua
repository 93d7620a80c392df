-- What holds for every format.
local kerf = require "kerf"
local support = require "tests.files.support"

local refuses, sample = support.refuses, support.sample

for _, format in ipairs { "npy", "npz", "safetensors", "png", "jpeg", "wav", "csv", "tsv" } do
  local has_names, is_text = format == "npz" or format == "safetensors", format:find "sv$"

  -- A value that the format holds, and the options that it needs.
  local function arguments(rows, options)
    local tensor = sample({ rows, 64 }, "u8")
    options = options or {}
    options.rate = format == "wav" and 8000 or nil
    return has_names and { a = tensor } or tensor, options
  end

  local function encoded()
    local value, options = arguments(3)
    return kerf.encode(value, format, options)
  end

  local function only(loaded) return has_names and loaded.a or loaded end

  support.describe(format, format, function()
    it("is the same in a file as in a string, with the extension in any case", function()
      local name = "é b." .. format:upper()
      kerf.save(support.path(name), arguments(3))
      support.in_folder(("cp '%s' copy"):format(name)) -- on Windows, io.open does not take UTF-8
      assert.equal(encoded(), support.read "copy")
      support.assert_equal(only(kerf.decode(encoded(), format)), only(kerf.load(support.path(name))))
    end)

    it("is described without making a tensor", function()
      local path, before = support.write("a." .. format, encoded()), kerf.memory().allocations
      local info = kerf.inspect(path)
      assert.equal(before, kerf.memory().allocations)
      assert.same({ format, #encoded(), 1 }, { info.format, info.size, #info.tensors })
      assert.equal(is_text and "f64[?, 64]" or tostring(only(kerf.load(path)):spec()), tostring(info.tensors[1].spec))
    end)

    it("reports its progress up to the total", function()
      local reports = {}
      kerf.save(support.path("a." .. format), arguments(20000, {
        progress = function(done, total)
          assert.is_true(done > (reports[#reports] or 0) and total == 20000 * 64)
          reports[#reports + 1] = done
        end,
      }))
      assert.equal(20000 * 64, reports[#reports])
    end)

    it("leaves the old file whole when the save is cancelled", function()
      local path, reason = support.write("a." .. format, "old"), {}
      local ok, raised = pcall(kerf.save, path, arguments(20000, { progress = function() error(reason) end }))
      assert.is_true(not ok and raised == reason)
      assert.same({ "old", "a." .. format .. " " }, { support.read("a." .. format), support.listing() })
    end)

    it("leaves the old file whole when the disk has no room #posix", function()
      support.write("a." .. format, "old")
      local code = [[
        local noise = (kerf.range(1, 64000) ^ 3 %% 65521 %% 256):cast("u8"):view { 1000, 64 }
        print(pcall(kerf.save, "a.%s", %s, { %s }))]]
      code = code:format(format, has_names and "{ a = noise }" or "noise", format == "wav" and "rate = 8000" or "")
      assert.matches("^false\tsave: a%.%a+: File too large\n", (support.run(code, "ulimit -f 2;")))
      assert.same({ "old", "a." .. format .. " " }, { support.read("a." .. format), support.listing() })
    end)

    it("fails cleanly if the tensor is freed in mid-save", function()
      local value, options = arguments(20000, {})
      function options.progress() only(value):free() end
      local ok, message = pcall(kerf.encode, value, format, options)
      assert.is_true(ok == (format == "jpeg") and (ok or message:find "freed" ~= nil), message)
    end)

    it("survives any one damaged byte", function()
      local bytes = encoded()
      for at = 1, math.min(#bytes, 400) do
        local damaged = bytes:sub(1, at - 1) .. string.char(bytes:byte(at) ~ 1 << at % 8) .. bytes:sub(at + 1)
        local ok, message = pcall(kerf.decode, damaged, format)
        local is_slip = not ok and (message:find "attempt to" or message:find "bad argument")
        assert.is_true(ok or message:find "^decode: " and not is_slip, message)
      end
    end)

    if is_text then return end

    it("is refused when cut short anywhere", function()
      local bytes = encoded()
      for length = 12, #bytes - 1 do
        refuses("truncated", kerf.decode, bytes:sub(1, length), format)
      end
    end)

    it("is known by its content under another name", function()
      local other = format == "npy" and "png" or "npy"
      local path = support.write("a." .. other, encoded())
      refuses(('not %s; rename it, or pass { format = "%s" }'):format(other, format), kerf.load, path)
      local unnamed = support.write("a.bin", encoded())
      support.assert_equal(only(kerf.load(path, { format = format })), only(kerf.load(unnamed)))
    end)
  end)
end

support.describe("a call on a file", "npy", function()
  it("fails at the caller's line, with the path and the cause", function()
    local path = support.path "absent.npy"
    local line, _, message = debug.getinfo(1).currentline, pcall(function() return (kerf.load(path)) end)
    assert.equal(("%d: load: %s: No such file or directory"):format(line, path), message:match "_spec.lua:(.*)")
  end)

  it("names what a file really is", function()
    for description, bytes in pairs {
      ["a Git LFS pointer"] = "version https://git-lfs.github.com/spec/v1\n",
      ["a web page"] = "\n<!DOCTYPE html>",
      ["compressed with gzip"] = "\31\139\8\0",
      ["an Excel workbook"] = "PK\3\4" .. ("\0"):rep(26) .. "[Content_Types].xml",
      ["it is empty"] = "",
      ["does not start as a .npy file does"] = "1,2,3\n4,5,6\n",
    } do
      refuses(description, kerf.load, support.write("a.npy", bytes))
    end
  end)

  it("refuses bad arguments", function()
    local path, tensor = support.path "a.npy", sample { 2 }
    refuses("the path must be a string, not f32[2]", kerf.save, tensor, path)
    refuses("the path has a NUL byte", kerf.save, path .. "\0.npy", tensor)
    refuses("the extension names no format", kerf.save, support.path "a.doc", tensor)
    refuses('"gif" is not a format', kerf.encode, tensor, "gif")
    refuses("a table of tensors goes in .npz", kerf.save, path, { tensor, tensor })
    refuses("must be a tensor", kerf.save, path, tensor:spec())
    refuses('unknown option "rate"', kerf.save, path, tensor, { rate = 1 })
    assert.equal("", support.listing())
    kerf.save(path, tensor)
    refuses("`mmap` must be true or false, not 1", kerf.load, path, { mmap = 1 })
    refuses("only a file can be mapped", kerf.decode, support.read "a.npy", { mmap = true })
  end)

  it("escapes control characters from a path or a file #posix", function()
    local message = refuses("\\x1B[2J", kerf.load, support.write("\27[2J.npy", "\x93NUMPY\1\0\4\0\27[2J"))
    assert.is_nil(message:find "\27")
  end)

  it("names the package that a missing part needs #native", function()
    local output = support.run [[
      package.cpath = ""
      local working, reasons = kerf.features()
      print(working.npy, working.png, reasons.safetensors)
      print(pcall(kerf.encode, kerf.zeros({ 1, 1 }, "u8"), "png"))]]
    assert.matches("^true\tfalse\tsafetensors needs lua%-cjson", output)
    assert.matches("writing PNG needs libpng: install libpng-dev (Debian)", output, 1, true)
  end)

  it("closes what it opened, without the collector", function()
    support.write("bad.npy", "not an array")
    local code = [[
      collectgarbage "stop"
      for _ = 1, 100 do
        pcall(kerf.load, "bad.npy")
        pcall(kerf.save, "a.npy", {})
        kerf.save("a.npy", kerf.zeros { 1 })
        kerf.load("a.npy", { mmap = true })
      end]]
    assert.same({ "", true }, { support.run(code, "ulimit -n 32;") })
  end)
end)
