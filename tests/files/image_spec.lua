local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local refuses, refuses_early, sample = support.refuses, support.refuses_early, support.sample

support.describe("PNG", "png", function()
  local function first_row(bits, color, row, chunks)
    local bytes = pack.png { width = 2, height = 1, bits = bits, color = color, rows = "\0" .. row, chunks = chunks }
    return kerf.decode(bytes):totable()[1]
  end

  it("gives the stored values at every depth, with no gamma", function()
    assert.same({ { 1 }, { 0 } }, first_row(1, 0, "\x80"))
    assert.same({ { 10 }, { 3 } }, first_row(4, 0, "\xA3"))
    assert.same({ { 64 }, { 200 } }, first_row(8, 0, "\64\200", pack.png_chunk("gAMA", (">I4"):pack(100000))))
    assert.same({ { 258, 1 }, { 3, 65535 } }, first_row(16, 4, "\1\2\0\1\0\3\255\255"))
  end)

  it("expands a palette, and adds a channel for transparency", function()
    local palette = pack.png_chunk("PLTE", "\1\2\3\4\5\6")
    assert.same({ { 4, 5, 6 }, { 1, 2, 3 } }, first_row(2, 3, "\x40", palette))
    assert.same({ { 4, 5, 6, 255 }, { 1, 2, 3, 9 } }, first_row(2, 3, "\x40", palette .. pack.png_chunk("tRNS", "\9")))
    assert.same({ { 7, 0 }, { 8, 255 } }, first_row(8, 0, "\7\8", pack.png_chunk("tRNS", "\0\7")))
  end)

  it("reads interlaced rows", function()
    local bytes = pack.png { width = 2, height = 2, bits = 8, color = 0, interlace = 1, rows = "\0\1\0\2\0\3\4" }
    assert.same({ { { 1 }, { 2 } }, { { 3 }, { 4 } } }, kerf.decode(bytes):totable())
  end)

  it("keeps 1 to 4 channels of either dtype, from any view", function()
    for channels = 1, 4 do
      for _, dtype in ipairs { "u8", "u16" } do
        local image = sample({ channels, 7, 5 }, dtype):permute { 2, 3, 1 }
        support.assert_equal(image, kerf.decode(kerf.encode(image, "png")))
      end
    end
    local wide = sample({ 2, 1100000 }, "u8")
    support.assert_equal(wide:unsqueeze(3), kerf.decode(kerf.encode(wide, "png")))
  end)

  it("says how to make a tensor into an image", function()
    refuses("PNG holds u8 or u16, not f32[2, 2]; cast", kerf.encode, sample { 2, 2 }, "png")
    refuses("use permute { 2, 3, 1 }", kerf.encode, sample({ 3, 8, 8 }, "u8"), "png")
    refuses("pixels on each side, not u8[0, 8]", kerf.encode, sample({ 0, 8 }, "u8"), "png")
  end)

  it("refuses too many pixels, and a size that the file can't hold", function()
    local lying = pack.png { width = 100000, height = 100000, bits = 8, color = 0, rows = "" }
    refuses_early("100000 by 100000 pixels can't fit", kerf.decode, lying)
    local padding = pack.png_chunk("paDd", ("\0"):rep(40000))
    local large = pack.png { width = 16385, height = 16384, bits = 1, color = 0, rows = "", chunks = padding }
    refuses_early("over the limit of 268435456; if you trust the file, pass { max_pixels =", kerf.decode, large)
  end)

  it("refuses damaged and missing rows", function()
    local image = { width = 2, height = 1, bits = 8, color = 0, rows = "\0ab" }
    refuses("libpng: IDAT", kerf.decode, (pack.png(image):gsub("ab", "ac")))
    image.height = 2
    refuses("Not enough image data", kerf.decode, pack.png(image))
  end)
end)

support.describe("JPEG", "jpeg", function()
  -- Flat squares of 8 by 8 pixels lose nothing at the best quality.
  local corners = kerf.tensor({ { 10, 20, 30 }, { 40, 50, 60 } }, "u8")
  local squares = corners:reshape({ 2, 1, 3, 1 }):broadcast({ 2, 8, 3, 8 }):reshape { 16, 24 }
  local grey = kerf.encode(squares, "jpg", { quality = 100 })

  local function with_frame(marker, fields)
    local _, last = grey:find "\xFF\xC0.."
    return grey:sub(1, last - 3) .. marker .. grey:sub(last - 1, last) .. fields .. grey:sub(last + 1 + #fields)
  end

  it("keeps grey levels and the order of colours", function()
    support.assert_equal(squares:unsqueeze(3), kerf.decode(grey))
    local colour = kerf.decode(kerf.encode(kerf.tensor({ 200, 100, 30 }, "u8"):broadcast { 9, 11, 3 }, "jpeg"))
    assert.equal("u8[9, 11, 3]", tostring(colour:spec()))
    for channel, level in ipairs { 200, 100, 30 } do
      assert.near(level, colour:get(5, 5, channel), 2)
    end
  end)

  it("writes smaller files at a lower quality", function()
    local noise = sample({ 64, 64, 3 }, "u8")
    assert.is_true(#kerf.encode(noise, "jpg", { quality = 30 }) < #kerf.encode(noise, "jpg") / 2)
  end)

  it("sets the image upright as Exif says, in either byte order", function()
    for orientation, expected in ipairs {
      { { 10, 20, 30 }, { 40, 50, 60 } },
      { { 30, 20, 10 }, { 60, 50, 40 } },
      { { 60, 50, 40 }, { 30, 20, 10 } },
      { { 40, 50, 60 }, { 10, 20, 30 } },
      { { 10, 40 }, { 20, 50 }, { 30, 60 } },
      { { 40, 10 }, { 50, 20 }, { 60, 30 } },
      { { 60, 30 }, { 50, 20 }, { 40, 10 } },
      { { 30, 60 }, { 20, 50 }, { 10, 40 } },
      { { 10, 20, 30 }, { 40, 50, 60 } },
    } do
      for _, order in ipairs { "<", ">" } do
        local path = support.write("photo.jpg", pack.with_orientation(grey, orientation, order))
        assert.same(expected, kerf.load(path):slice("::8, ::8, 1"):totable())
        assert.equal(tostring(kerf.load(path):spec()), tostring(kerf.inspect(path).spec))
      end
    end
  end)

  it("allows bytes after the image's end, as phones leave them", function()
    support.assert_equal(kerf.decode(grey), kerf.decode(grey .. "a motion clip"))
  end)

  it("names the kinds that it can't read", function()
    refuses_early("12-bit samples", kerf.decode, with_frame("\xC1", "\12"))
    refuses_early("lossless", kerf.decode, with_frame("\xC3", ""))
    refuses_early("2 channels", kerf.decode, with_frame("\xC0", "\8\0\16\0\24\2"))
    refuses("with 1 or 3 channels, not u8[8, 8, 4]", kerf.encode, sample({ 8, 8, 4 }, "u8"), "jpg")
  end)

  it("refuses too many pixels, and a size that the data doesn't fill", function()
    refuses_early("pass { max_pixels = 384 }", kerf.decode, grey, { max_pixels = 383 })
    refuses_early("can't fit", kerf.decode, with_frame("\xC0", "\8\255\0\255\0"))
    refuses("premature end", kerf.decode, with_frame("\xC0", "\8\0\64"))
  end)
end)
