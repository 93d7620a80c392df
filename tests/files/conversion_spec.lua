local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local path, refuses, sample = support.path, support.refuses, support.sample

local function png_of(bits, color, row, chunks, width)
  return pack.png { width = width or 2, height = 1, bits = bits, color = color, rows = "\0" .. row, chunks = chunks }
end

support.describe("an image", "png", function()
  local function row(bytes, channels) return kerf.decode(bytes, { channels = channels }):totable()[1] end

  it("comes as grey, RGB or RGBA from any depth", function()
    assert.same({ { 0, 0, 0 }, { 255, 255, 255 } }, row(png_of(1, 0, "\x40"), 3))
    local clear = pack.png_chunk("tRNS", "\0\10")
    assert.same({ { 170, 170, 170, 0 }, { 51, 51, 51, 255 } }, row(png_of(4, 0, "\xA3", clear), 4))
    assert.same({ { 1, 1, 1, 255 }, { 128, 128, 128, 0 } }, row(png_of(16, 4, "\1\1\255\255\128\0\0\1"), 4))
    assert.same({ { 76 }, { 18 } }, row(png_of(8, 6, "\255\0\0\9\10\20\30\0"), 1))
    assert.same({ { 1, 2, 3, 255 }, { 4, 5, 6, 255 } }, row(png_of(8, 2, "\1\2\3\4\5\6"), 4))
    local file = support.write("a.png", png_of(16, 0, "abcd"))
    assert.equal("u8[1, 2, 3]", tostring(kerf.inspect(file, { channels = 3 }).spec))
    refuses("`channels` must be 1, 3 or 4", row, png_of(1, 0, "\x40"), 2)
  end)

  it("gives its palette's indices, which save takes", function()
    local chunks = pack.png_chunk("PLTE", "\1\2\3\4\5\6") .. pack.png_chunk("tRNS", "\9")
    local indices, details = kerf.decode(png_of(2, 3, "\x40", chunks), { indices = true })
    assert.same({ { { 1 }, { 0 } } }, indices:totable())
    assert.same({ { 1, 2, 3, 9 }, { 4, 5, 6, 255 } }, details.palette:totable())
    local saved = kerf.encode(indices, "png", details)
    support.assert_equal(indices, kerf.decode(saved, { indices = true }))
    assert.same({ { 4, 5, 6, 255 }, { 1, 2, 3, 9 } }, row(saved))
    refuses("it has the value 2, but `palette` allows 0 to 1", kerf.encode, indices + 1, "png", details)
    refuses("it has no palette", kerf.decode, png_of(8, 0, "ab"), { indices = true })
  end)

  it("stays white when it has one bit", function()
    local white = pack.png { width = 8, height = 8, bits = 1, color = 0, rows = ("\0\255"):rep(8) }
    for _, name in ipairs { "a.png", kerf.features().jpeg and "a.jpg" or nil } do
      kerf.save(path(name), kerf.decode(white))
      assert.equal(255, kerf.load(path(name), { channels = 1 }):min())
    end
    assert.equal(1, kerf.inspect(path "a.png").bits)
    kerf.save(path "a.png", kerf.decode(png_of(1, 0, "\x40", pack.png_chunk("tRNS", "\0\0"))))
    assert.same({ { 0, 0 }, { 255, 255 } }, row(support.read "a.png"))
    assert.equal(1, select("#", kerf.decode(png_of(8, 0, "ab"))))
  end)

  it("loads under another image format's extension, and tells its orientation", function()
    local exif = pack.png_chunk("eXIf", "MM" .. (">I2I4I2I2I2I4I2I2I4"):pack(42, 8, 1, 0x0112, 3, 1, 6, 0, 0))
    local bytes = png_of(8, 0, "ab")
    local info = kerf.inspect(support.write("a.jpg", bytes:sub(1, -13) .. exif .. bytes:sub(-12)))
    assert.same({ "png", 6 }, { info.format, info.orientation })
    refuses("it is a PNG image, not jpeg", kerf.load, path "a.jpg", { format = "jpeg" })
  end)

  it("is refused when a small file makes it a very long sliver", function()
    local padding = pack.png_chunk("paDd", ("\0"):rep(20000))
    support.refuses_early("so thin an image", kerf.decode, png_of(1, 0, "", padding, 1 << 27))
  end)
end)

support.describe("a JPEG image", "jpeg", function()
  local function segment(marker, bytes) return "\xFF" .. marker .. (">I2"):pack(#bytes + 2) .. bytes end

  -- One block for each channel, whose only coefficient is 0 or, with a step of 8, adds 64 to the middle level.
  local function flat(channels, frame, side, scans)
    local components, selectors = "", ""
    for i = 1, channels do
      components, selectors = components .. string.char(i, 0x11, 0), selectors .. string.char(i, 0)
    end
    local tables = segment("\xDB", "\0" .. ("\8"):rep(64)) .. segment("\xC4", "\0\1\1" .. ("\0"):rep(14) .. "\0\7")
      .. segment("\xC4", "\16\1" .. ("\0"):rep(15) .. "\0")
    local start = "\xFF\xD8" .. tables .. segment(frame, (">BI2I2B"):pack(8, side, side, channels) .. components)
    return start .. scans(segment("\xDA", string.char(channels) .. selectors .. "\0\63\0")) .. "\xFF\xD9"
  end

  it("turns CMYK into RGB", function()
    -- Cyan is 192 and the others 128: bits 10 1000000 0, and then 0 0 three times.
    local bytes = flat(4, "\xC0", 8, function(scan) return scan .. "\xA0\0" end)
    assert.same({ 96, 64, 64 }, kerf.decode(bytes)[1][1]:totable())
    assert.same({ 74 }, kerf.decode(bytes, { channels = 1 })[1][1]:totable())
    assert.equal("u8[8, 8, 3]", tostring(kerf.inspect(support.write("a.jpg", bytes)).spec))
  end)

  it("is refused for damage that follows a harmless warning", function()
    local whole = kerf.encode(sample({ 64, 64 }, "u8"), "jpg"):gsub("JFIF\0\1", "JFIF\0\7", 1)
    assert.equal("u8[64, 64, 1]", tostring(kerf.decode(whole):spec()))
    refuses("premature end", kerf.decode, whole:sub(1, #whole // 2) .. "\xFF\xD9")
  end)

  it("is refused when its scans cover far more than its size", function()
    local function scans() return segment("\xDA", "\1\1\0\0\0\0") .. segment("\xDA", "\1\1\0\1\63\0") end
    refuses("pass { max_pixels = math.huge }", kerf.decode, flat(1, "\xCA", 8000, scans))
  end)
end)

support.describe("sound", "wav", function()
  local wave = (kerf.range(1, 8000):cast "f32" * 0.1):sin():mul(0.5):unsqueeze(2):broadcast { 8000, 2 }

  it("is read to its end when a recorder left its size open", function()
    local nine = ("\1"):rep(9)
    for _, size in ipairs { 0, 0x7FFF0000, 0x7FFFEFFC, 0x7FFFFFFF, 0x80000000, 0xFFFFFFD3, 0xFFFFFFFF } do
      for _, big_endian in ipairs { false, true } do
        local bytes = pack.wav { tag = 1, channels = 1, bits = 8, data = nine, size = size, big_endian = big_endian }
        assert.equal(9, kerf.decode(bytes:sub(1, 4) .. "\0\0\0\0" .. bytes:sub(9)):sum())
      end
    end
    assert.equal(0, #kerf.decode(pack.wav { tag = 1, channels = 1, bits = 8, data = "LIST\4\0\0\0INFO", size = 0 }))
    refuses("truncated", kerf.decode, pack.wav { tag = 1, channels = 1, bits = 8, data = "\1\2", size = 1000 })
  end)

  it("is scaled to floats when asked", function()
    for bits, data in pairs { [8] = "\0\192", [16] = ("<i2i2"):pack(-32768, 16384), [24] = "\0\0\x80\0\0\x40" } do
      local bytes = pack.wav { tag = 1, channels = 2, bits = bits, data = data }
      local samples, details = kerf.decode(bytes, { dtype = "f32" })
      assert.same({ "f32", { { -1, 0.5 } }, { rate = 8000 } }, { samples:dtype(), samples:totable(), details })
    end
    refuses("its samples are f32", kerf.decode, kerf.encode(wave, "wav", { rate = 8000 }), { dtype = "i16" })
  end)

  it("keeps every bit in FLAC", function()
    for _, frames in ipairs { 0, 1, 9000 } do
      local samples = (sample({ frames, 2 }, "i16") - 64) * 512
      support.assert_equal(samples, kerf.decode(kerf.encode(samples, "flac", { rate = 8000 })))
    end
    local deep = (sample({ 500, 1 }, "i32") - 64) * (131071 * 256)
    kerf.save(path "a.flac", kerf.decode(kerf.encode(deep, "wav", { rate = 48000, bits = 24 })))
    local loaded, details = kerf.load(path "a.flac")
    support.assert_equal(deep, loaded)
    assert.same({ rate = 48000, bits = 24 }, details)
    local bytes = kerf.encode(wave, "flac", { rate = 8000 })
    assert.is_true((kerf.decode(bytes, { dtype = "f32" }) - wave):abs():max() <= 2 ^ -24)
    assert.equal(8000, #kerf.decode(bytes:sub(1, 22) .. "\0\0\0\0" .. bytes:sub(27)))
    assert.has_error(function() kerf.decode(bytes:sub(1, -500)) end)
    refuses("FLAC holds -1..1, but this reaches 1.5", kerf.encode, kerf.tensor { 1.5 }, "flac", { rate = 8000 })
    refuses("pass { bits = 24 }", kerf.encode, deep, "flac", { rate = 8000 })
  end)

  it("keeps its length and its shape in Ogg", function()
    local bytes = kerf.encode(wave, "ogg", { rate = 16000 })
    local loaded, details = kerf.decode(bytes)
    assert.same({ "f32[8000, 2]", { rate = 16000 } }, { tostring(loaded:spec()), details })
    assert.is_true((loaded - wave):abs():mean() < 0.02)
    assert.equal(0, #kerf.decode(kerf.encode(kerf.zeros { 0 }, "ogg", { rate = 8000 })))
    refuses("truncated", kerf.decode, bytes:sub(1, -10))
    refuses("several Ogg streams", kerf.decode, bytes .. kerf.encode(wave, "ogg", { rate = 16000 }))
  end)

  it("warns of floats far outside -1..1, and still saves them", function()
    local output = support.run [[
      kerf.save("a.wav", kerf.tensor { 0.5, -32768 }, { rate = 8000 })
      kerf.save("b.wav", kerf.tensor { 0.5, -32768 }, { rate = 8000, loud = true })
      kerf.save("c.wav", kerf.tensor { 0.5, -1.5 }, { rate = 8000 })]]
    assert.matches("^kerf: warning: float sound belongs in %-1%.%.1, but this reaches 32768;[^\n]*\n$", output)
    assert.equal(-32768, kerf.load(path "a.wav"):min())
  end)
end)

support.describe("a checkpoint", "safetensors", function()
  it("loads from its shards, all of it or by name", function()
    kerf.save(path "one.safetensors", { a = sample { 2 }, b = sample { 3 } }, { metadata = { format = "pt" } })
    kerf.save(path "two.safetensors", { c = sample { 4 } })
    local map = '{"metadata":{"total_size":36},"weight_map":{"a":"one.safetensors","b":"one.safetensors","c":"%s"}}'
    local index = support.write("model.safetensors.index.json", map:format "two.safetensors")
    local tensors, metadata = kerf.load(index, { mmap = true })
    assert.same({ 2, 3, 4, "pt" }, { #tensors.a, #tensors.b, #tensors.c, metadata.format })
    assert.equal(3, #kerf.inspect(index).tensors)
    tensors.c:free()
    assert(os.remove(path "two.safetensors"))
    assert.is_nil(kerf.load(index, { names = { "b" } }).a)
    refuses('shard "two.safetensors": No such file', kerf.load, index)
    for _, outside in ipairs { "../x", "/x", "a/../../x", "C:x" } do
      refuses("not a file in its folder", kerf.load, support.write("model.safetensors.index.json", map:format(outside)))
    end
  end)

  it("has its float8 widened when asked", function()
    local header = '{"a":{"dtype":"F8_E4M3","shape":[2,2],"data_offsets":[0,4]},'
      .. '"b":{"dtype":"F8_E5M2","shape":[4],"data_offsets":[4,8]}}'
    local bytes = pack.safetensors(header, "\x01\xB8\x7E\x7F\x01\x7B\xFC\x7D")
    local tensors = kerf.decode(bytes, { float8 = "f32" })
    assert.is_true(tensors.a:equals(kerf.tensor({ { 2 ^ -9, -1 }, { 448, 0 / 0 } }, "f32"), { equal_nan = true }))
    assert.is_true(tensors.b:equals(kerf.tensor({ 2 ^ -16, 57344, -1 / 0, 0 / 0 }, "f32"), { equal_nan = true }))
    refuses('without { float8 = "f32" }', kerf.decode, bytes)
  end)
end)

support.describe("raw bytes", "npy", function()
  it("take a dtype, a shape and an offset, mapped or not", function()
    local file = support.write("a.bin", "\x93NUMPY" .. sample({ 4, 3 }, "i16"):bytes())
    for _, mmap in ipairs { false, true } do
      local options = { format = "raw", dtype = "i16", shape = { -1, 3 }, offset = 6, mmap = mmap }
      support.assert_equal(sample({ 4, 3 }, "i16"), kerf.load(file, options))
    end
    assert.equal("u8[30]", tostring(kerf.inspect(file, { format = "raw", dtype = "u8" }).spec))
    assert.equal("\1\0\2\0", kerf.encode(kerf.range(1, 2, 1, "i16"), "raw"))
    refuses("its 30 bytes don't divide into parts of 4", kerf.load, file, { format = "raw", dtype = "f32" })
    refuses("truncated", kerf.load, file, { format = "raw", dtype = "u8", shape = { 31 } })
    refuses("at most one -1", kerf.load, file, { format = "raw", dtype = "u8", shape = { -1, -1 } })
  end)
end)

support.describe("what load gives", "npz", function()
  it("is saved in every format that can hold it", function()
    local names, values = { "a.npy", "a.npz", "a.safetensors", "a.csv", "a.txt", "a.png" }, sample({ 5, 3 }, "u8")
    for _, from in ipairs { "a.wav", "a.tsv", "a.safetensors", "a.npz", "a.npy" } do
      local options = { rate = from == "a.wav" and 8000 or nil, columns = from == "a.tsv" and { "x", "y", "z" } or nil }
      options.metadata = from == "a.safetensors" and { format = "pt", rate = "slow" } or nil
      kerf.save(path("source-" .. from), values, options)
      for _, to in ipairs(names) do
        kerf.save(path(to), kerf.load(path("source-" .. from), { dtype = from == "a.tsv" and "u8" or nil }))
        local back, details = kerf.load(path(to))
        assert.same(values:flatten():totable(), (kerf.type(back) and back or back.arr_0):flatten():totable())
        if to == "a.safetensors" then assert.same(options.metadata or {}, details) end
        if to == "a.csv" then assert.same(options.columns, details.columns) end
      end
    end
  end)

  it("leaves out the other files of an archive", function()
    local tensors = kerf.decode(pack.zip { { "README", "hello" }, { "x.npy", kerf.encode(sample { 2 }, "npy") } })
    assert.same({ "x" }, { next(tensors), next(tensors, "x") })
  end)
end)

support.describe("an Ogg encoder", "ogg", function()
  -- A leak here shows under the sanitizers.
  it("reports a header that can't be written, and closes cleanly", function()
    local encoder = require("kerf.wav").encoder(require("kerf.core").streams.of "", 1, 8000, 0)
    assert.matches("not open for writing", select(2, pcall(encoder.write, encoder, 0, ("\0"):rep(32))))
    encoder:close()
  end)
end)
