local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local path, refuses, sample = support.path, support.refuses, support.sample

local function batches(file, options)
  local list, details = {}, {}
  for batch, more in kerf.reader(file, options) do
    list[#list + 1], details[#details + 1] = batch, more
  end
  return list, details
end

support.describe("a reader", "csv", function()
  it("gives in batches what load gives whole", function()
    for _, name in ipairs { "a.npy", "a.csv", "a.txt", "a.wav", "a.flac", "a.ogg" } do
      local format = name:sub(3)
      if kerf.features()[format] then
        local is_sound = format == "wav" or format == "flac" or format == "ogg"
        kerf.save(path(name), sample({ 5000, 2 }, "i16"), { rate = is_sound and 8000 or nil })
        for rows, count in pairs { [7] = 715, [2500] = 2, [9999] = 1 } do
          local list = batches(path(name), { rows = rows })
          assert.equal(count, #list)
          support.assert_equal(kerf.load(path(name)), kerf.concat(list))
        end
      end
    end
  end)

  it("takes Fortran order, the other byte order and raw bytes", function()
    local bytes = (">" .. ("i2"):rep(12)):pack(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12)
    local file = support.write("a.npy", pack.npy("'>i2'", "(3, 2, 2)", bytes, true))
    support.assert_equal(kerf.load(file), kerf.concat((batches(file, { rows = 2 }))))
    local list = batches(support.write("a.raw", "abcdef"), { dtype = "u8", shape = { -1, 2 }, rows = 2 })
    assert.same({ "abcd", "ef" }, { list[1]:bytes(), list[2]:bytes() })
  end)

  it("gives each batch its details, and counts lines from the file's start", function()
    local file = support.write("a.csv", 'T\n\nnote,n\r\n"a\r\nb",1\r\n\r\nc,2\r\nd,3\r\n\r\n')
    local list, details = batches(file, { rows = 2, named = true })
    assert.same({ { "a\r\nb", "c" }, { "d" } }, { list[1].note, list[2].note })
    assert.same({ columns = { "note", "n" }, empty_rows = 1 }, details[2])
    refuses('line 5, column 1 ("n"): "x"', batches, support.write("a.csv", "n\n1\n2\n3\nx\n"), { rows = 1 })
    refuses("may be a summary", batches, support.write("a.csv", "a,n\nx,1\nTotal,1\n"), { rows = 1, named = true })
  end)

  it("refuses what would change the meaning of earlier batches", function()
    local file = support.write("a.csv", "n\n" .. ("1\n"):rep(3000) .. "x\n")
    refuses('pass { text = { "n" } }', batches, file, { rows = 2500, named = true })
    assert.equal("x", batches(file, { rows = 2500, named = true, text = { "n" } })[2].n[501])
    refuses("pass { decimal =", batches, support.write("a.csv", 'a,b\n1.250,1\n"1.000,5",2\n'), { rows = 1 })
    kerf.save(path "a.safetensors", { a = sample { 2 } })
    refuses("but not safetensors", batches, path "a.safetensors")
    refuses("`rows` must be a positive whole number", batches, file, { rows = 0 })
  end)
end)

support.describe("nothing is lost or used up", "npy", function()
  it("when a writer's coroutine is closed, or the script exits", function()
    kerf.save(path "a.npy", sample { 100 })
    local output = support.run [[
      local function write(stop)
        local writer <close> = kerf.writer "a.npy"
        writer:append(kerf.ones { 3 })
        stop(0, true)
      end
      local job = coroutine.create(write)
      coroutine.resume(job, coroutine.yield)
      coroutine.close(job)
      print(#kerf.load "a.npy")
      write(os.exit)]]
    assert.same({ "100\n", 100 }, { output, #kerf.load(path "a.npy") })
  end)

  it("when writers and readers are dropped", function()
    local code = [[
      kerf.save("a.npy", kerf.ones { 3 })
      collectgarbage "stop"
      for _ = 1, 200 do
        kerf.writer "b.npy":append(kerf.ones { 1 })
        kerf.reader("a.npy", { rows = 1 })()
        assert(io.open "a.npy"):close()
      end]]
    assert.same({ "", true }, { support.run(code, "ulimit -n 40;") })
  end)

  it("when the command meets a limit on a file's size #posix", function()
    kerf.save(path "a.npy", sample { 10000 })
    local output = support.in_folder 'ulimit -f 2; lua5.4 "$root/lua/bin/kerf" convert a.npy b.npy; echo $?'
    assert.matches("File too large\n1\n$", output)
    assert.equal("a.npy ", support.listing())
  end)

  it("when argparse is missing and the user asks for help #native", function()
    local code = [[
      package.path = package.path:match "^[^;]*;[^;]*"
      require("kerf.command").main { "--help" }]]
    local output, ok = support.run(code)
    assert.matches("^Usage: kerf .*install lua%-argparse", output)
    assert.is_true(ok)
  end)

  it("when progress yields, in the formats that allow it", function()
    for _, format in ipairs { "npy", "safetensors", "csv", "raw", "jpeg", "wav", "flac", "ogg" } do
      local options = { progress = coroutine.yield, rate = ("wav flac ogg"):find(format) and 8000 or nil }
      local job = coroutine.wrap(function() return kerf.encode(sample({ 8, 2 }, "u8"), format, options) end)
      if kerf.features()[format] then assert.same({ 16, "string" }, { (job()), type(job()) }) end
    end
  end)
end)
