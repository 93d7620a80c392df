local kerf = require "kerf"
local pack = require "tests.files.pack"
local support = require "tests.files.support"

local refuses, sample = support.refuses, support.sample

support.describe("WAV", "wav", function()
  local PCM, FLOAT, MU_LAW, MP3 = 1, 3, 7, 0x55

  it("reads each encoding in its stored type, mapped or not", function()
    for _, case in ipairs {
      { "u8", { 0, 200 }, tag = PCM, bits = 8, data = "\0\200" },
      { "i16", { -2, 300 }, tag = PCM, bits = 16, data = ("<i2i2"):pack(-2, 300) },
      { "i16", { -2, 300 }, tag = PCM, bits = 16, data = (">i2i2"):pack(-2, 300), big_endian = true },
      { "i32", { -512, 256 }, tag = PCM, bits = 24, data = ("<i3i3"):pack(-2, 1) },
      { "i32", { -2, 1 << 30 }, tag = PCM, bits = 32, data = ("<i4i4"):pack(-2, 1 << 30) },
      { "f32", { -0.5, 3 }, tag = FLOAT, bits = 32, data = ("<ff"):pack(-0.5, 3) },
      { "f64", { 0.1, -3 }, tag = FLOAT, bits = 64, data = ("<dd"):pack(0.1, -3) },
      { "i16", { 0, -32124 }, tag = MU_LAW, bits = 8, data = "\xFF\0" },
    } do
      case.channels = 2
      for _, mmap in ipairs { false, true } do
        local samples, details = kerf.load(support.write("a.wav", pack.wav(case)), { mmap = mmap })
        assert.same({ case[1], { case[2] }, 8000 }, { samples:dtype(), samples:totable(), details.rate })
        samples:free()
      end
    end
  end)

  it("passes over other chunks, and reads to the end when a recorder left the size open", function()
    local sound = { tag = PCM, channels = 1, bits = 8, data = "\1\2", chunks = "JUNK\3\0\0\0abc\0" }
    assert.same({ { 1 }, { 2 } }, kerf.decode(pack.wav(sound)):totable())
    sound.size = 0xFFFFFFFF
    assert.same({ { 1 }, { 2 } }, kerf.decode(pack.wav(sound)):totable())
  end)

  it("reads the sound whatever its other chunks hold", function()
    local function chunk(name, body) return name .. ("<s4"):pack(body) end
    local backwards, most = ("<i4"):pack(-8), ("<i4"):pack(-1)
    for _, damaged in ipairs {
      chunk("LIST", "INFOabcd" .. backwards .. ("\0"):rep(12)),
      chunk("LIST", "INFOexifolym" .. backwards),
      chunk("LIST", "adtllabl" .. most .. most),
      chunk("smpl", most:rep(12)),
      chunk("cue ", most:rep(3)),
      chunk("PEAK", ""),
      chunk("RIFF", "WAVE"),
      chunk("fmt ", most:rep(4)),
    } do
      local sound = { tag = PCM, channels = 1, bits = 8, data = "\1\2" }
      assert.same({ { 1 }, { 2 } }, kerf.decode(pack.wav(sound) .. damaged):totable())
      sound.chunks = damaged
      assert.same({ { 1 }, { 2 } }, kerf.decode(pack.wav(sound)):totable())
    end
  end)

  it("keeps the samples and the rate", function()
    for _, dtype in ipairs { "u8", "i16", "i32", "f32", "f64" } do
      for _, frames in ipairs { 0, 5, 400001 } do
        local samples = sample({ 3, frames }, dtype):transpose()
        local loaded, details = kerf.decode(kerf.encode(samples, "wav", { rate = 22050, loud = true }))
        support.assert_equal(samples, loaded)
        assert.same({ rate = 22050 }, details)
      end
    end
  end)

  it("saves 24-bit sound as it was, given what load returned", function()
    local bytes = pack.wav { tag = PCM, channels = 1, bits = 24, data = ("<i3i3"):pack(-70000, 1) }
    local samples, details = kerf.decode(bytes)
    assert.equal(bytes, kerf.encode(samples, "wav", details))
  end)

  it("says what a sound needs", function()
    refuses("{ rate = 44100 }", kerf.encode, sample { 4 }, "wav")
    refuses("use transpose()", kerf.encode, sample { 2, 5000 }, "wav", { rate = 8000 })
    refuses("not i64[4]; cast", kerf.encode, sample({ 4 }, "i64"), "wav", { rate = 8000 })
    refuses("can't be saved in 16 bits", kerf.encode, sample { 4 }, "wav", { rate = 8000, bits = 16 })
  end)

  it("refuses sound that is cut short or is MP3", function()
    local sound = { tag = PCM, channels = 1, bits = 8, data = "\1\2", size = 4000000000 }
    support.refuses_early("truncated: the data", kerf.decode, pack.wav(sound))
    sound.tag = MP3
    support.refuses_early("MP3", kerf.decode, pack.wav(sound))
  end)
end)
