local audio = require "kerf.audio"
local check = require "tests.support.check"
local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

-- Point k, from 0, of the transform of a list of { re, im }.
local function dft(points, k, sign)
  local re, im, n = 0, 0, #points
  for j, z in ipairs(points) do
    local angle = sign * 2 * math.pi * ((j - 1) * k % n) / n
    local cosine, sine = math.cos(angle), math.sin(angle)
    re, im = re + z[1] * cosine - z[2] * sine, im + z[1] * sine + z[2] * cosine
  end
  return { re, im }
end

local function spectrum_dtype(dtype) return dtype:find "f[13]" and "f32" or "f64" end
local function tolerance(dtype) return spectrum_dtype(dtype) == "f32" and 1e-4 or 1e-11 end

local function complex_line(array, index, axis)
  local last = #array.shape
  local imaginary = reference.line(array, reference.with(index, last, 2), axis)
  return reference.map(reference.line(array, reference.with(index, last, 1), axis), function(re, i)
    return { re, imaginary[i] }
  end)
end

local function lines(d)
  local shape = d:shape(1, 3, 1)
  return shape, d:position(#shape)
end

describe("the transforms", function()
  it("fft is the plain sum, forwards and back", function()
    draw.property(60, function(d)
      local shape, axis, named = lines(d)
      local tensor, array = d:tensor(reference.inserted(shape, #shape + 1, 2), d:pick { "f16", "f32", "f64", "i16" })
      local inverse = d:one_in(2)
      local want = reference.build(array.shape, spectrum_dtype(array.dtype), function(index)
        local z = dft(complex_line(array, index, axis), index[axis] - 1, inverse and 1 or -1)
        return z[index[#index]] / (inverse and shape[axis] or 1)
      end)
      check.new(d, want, { tensor }, function(options, x)
        options.inverse = inverse
        return x:fft(named, options)
      end, tolerance(array.dtype))
    end)
  end)

  it("rfft is the first half of it", function()
    draw.property(60, function(d)
      local shape, axis, named = lines(d)
      local tensor, array = d:tensor(shape, d:pick { "bf16", "f32", "f64", "u8" })
      local half = reference.inserted(reference.with(shape, axis, math.floor(shape[axis] / 2) + 1), #shape + 1, 2)
      local want = reference.build(half, spectrum_dtype(array.dtype), function(index)
        local part = table.remove(index)
        local points = reference.map(reference.line(array, index, axis), function(re) return { re, 0 } end)
        return dft(points, index[axis] - 1, -1)[part]
      end)
      check.new(d, want, { tensor }, function(options, x) return x:rfft(named, options) end, tolerance(array.dtype))
    end)
  end)

  it("irfft mirrors a spectrum that it cuts or fills to fit", function()
    draw.property(60, function(d)
      local shape, axis, named = lines(d)
      local tensor, array = d:tensor(reference.inserted(shape, #shape + 1, 2), d:pick { "f32", "f64" })
      local n = d:integer(1, 20)
      local want = reference.build(reference.with(shape, axis, n), array.dtype, function(index)
        local half, whole = complex_line(array, index, axis), {}
        for k = 0, n - 1 do
          local z = half[math.min(k, n - k) + 1] or { 0, 0 }
          whole[k + 1] = { z[1], 2 * k > n and -z[2] or z[2] }
        end
        return dft(whole, index[axis] - 1, 1)[1] / n
      end)
      check.new(d, want, { tensor }, function(options, x) return x:irfft(n, named, options) end, tolerance(array.dtype))
    end)
  end)

  -- Each radix, the longest single plan, folded lines, and primes whose convolution is short or folded.
  for _, n in ipairs { 127, 131, 262, 400, 462, 1031, 2048, 2050, 2187, 4096, 6006, 10007 } do
    it(("take %d points, alone or among other lines"):format(n), function()
      for _, dtype in ipairs { "f32", "f64" } do
        local z, limit = kerf.random(n):normal({ 9, n, 2 }, dtype), math.sqrt(n) * (dtype == "f32" and 2e-6 or 1e-13)
        local x, spectrum = z[":, :, 1"]:clone(), z:fft(2)
        local points, half = z[9]:totable(), x:rfft(2)
        for _, k in ipairs { 0, 1, 37, n - 1 } do
          assert((spectrum[9][k + 1] - dft(points, k, -1)):abs():max() < limit)
        end
        local whole = (z * { 1, 0 }):fft(2)
        assert((half - whole:narrow(2, 1, half:size(2))):abs():max() < limit)
        assert((spectrum:fft(2, { inverse = true }) - z):abs():max() < limit / 10)
        assert((half:irfft(n, 2) - x):abs():max() < limit / 10)
        expect.identical({ spectrum[3], half[3] }, { z[3]:fft(), x[3]:rfft() })
        expect.identical({ half }, { x:transpose():clone():rfft():transpose(1, 2) })
        expect.identical({ spectrum }, { z:transpose(1, 2):clone():fft():transpose(1, 2) })
      end
    end)
  end

  it("fold a line of over four million points twice", function()
    local n = 2048 * 2160
    local spectrum = (kerf.range(0.0, n - 1) * (2 * math.pi * 12345 / n)):sin():cast("f32"):rfft()
    assert.near(-n / 2, spectrum:get(12346, 2), 4)
    spectrum:set(12346, 2, 0)
    assert(spectrum:abs():max() < 0.4)
  end)

  it("are exact on quarter turns", function()
    expect.values({ { 10, 0 }, { -2, 2 }, { -2, 0 } }, kerf.tensor({ 1, 2, 3, 4 }):rfft() + 0)
  end)

  it("take named sizes and empty batches, and explain what they refuse", function()
    expect.shaped("f32[B, N//2+1, 2]", kerf.spec("f32[B, N]"):rfft(2))
    expect.shaped("f64[N, 3]", kerf.spec("f64[M, 3, 2]"):irfft "N")
    expect.shaped("f64[0, 3, 2]", kerf.zeros({ 0, 4 }):rfft(2))
    expect.refusal("can't transform the empty axis 1", function() kerf.zeros({ 0, 4 }):rfft() end)
    expect.refusal("use rfft for real ones", function() kerf.zeros({ 8 }):fft() end)
    expect.refusal("axis 2 is out of range", function() kerf.zeros({ 8, 2 }):fft(2) end)
    expect.refusal("the limit is 4294967296", function() kerf.zeros({ 8, 2 }):irfft(2 ^ 40) end)
    expect.refusal("must be at least 1, not 0", function() kerf.zeros({ 8, 2 }):irfft(0) end)
  end)
end)

local function bessel(x)
  local sum, term = 1, 1
  for k = 1, 40 do
    term = term * (x / 2 / k) ^ 2
    sum = sum + term
  end
  return sum
end

describe("audio.resample", function()
  it("spaces the samples out, filters them, and keeps every so many", function()
    draw.property(25, function(d)
      local ratio = d:pick { { 1, 3 }, { 2, 1 }, { 3, 2 }, { 5, 7 }, { 160, 441 }, { 1, 40 } }
      local up, down = ratio[1], ratio[2]
      local tensor, array = d:tensor({ d:integer(0, 300), d:integer(1, 2) }, d:pick { "f32", "f64", "i16" })
      local widest, weights, total = math.max(up, down), {}, 0
      for k = -10 * widest, 10 * widest do
        local angle = math.pi * k / widest
        weights[k] = (k == 0 and 1 or math.sin(angle) / angle) * bessel(5 * math.sqrt(1 - (k / 10 / widest) ^ 2))
        total = total + weights[k]
      end
      local shape = reference.with(array.shape, 1, math.ceil(array.shape[1] * up / down))
      local want = reference.build(shape, spectrum_dtype(array.dtype), function(index)
        local sum = 0
        for i = 1, array.shape[1] do
          sum = sum + array[(i - 1) * shape[2] + index[2]] * (weights[(index[1] - 1) * down - (i - 1) * up] or 0)
        end
        return sum * up / total
      end)
      expect.array(want, audio.resample(tensor, down * 100, up * 100), tolerance(array.dtype))
    end)
  end)

  it("keeps a long tone, and leaves sound at the same rate as it is", function()
    local function tone(rate) return (kerf.range(0.0, rate - 1) * (2 * math.pi * 440 / rate)):sin():cast "f32" end
    for _, from in ipairs { 8000, 44100, 48000 } do
      assert((audio.resample(tone(from), from, 16000) - tone(16000))["100:-100"]:abs():max() < 2e-3)
    end
    expect.identical({ tone(8000) }, { audio.resample(tone(8000), 8000, 8000) })
  end)
end)

describe("audio.spectrogram", function()
  it("is the power of centred frames under a Hann window", function()
    draw.property(15, function(d)
      local size, hop = d:integer(2, 16), d:integer(1, 9)
      local tensor, array = d:tensor({ d:integer(size, 50) }, "f64")
      local half, n = math.floor(size / 2), #array
      local want = reference.build({ math.floor((n + 2 * half - size) / hop) + 1, half + 1 }, "f64", function(index)
        local frame = d:list(size, function(j)
          local i = math.abs((index[1] - 1) * hop + j - 1 - half)
          return { array[math.min(i, 2 * n - 2 - i) + 1] * math.sin(math.pi * (j - 1) / size) ^ 2, 0 }
        end)
        local z = dft(frame, index[2] - 1, -1)
        return z[1] ^ 2 + z[2] ^ 2
      end)
      expect.array(want, audio.spectrogram(tensor, { size = size, hop = hop }), 1e-10)
    end)
  end)
end)

describe("audio.melbank", function()
  it("has triangles of area 1, evenly spaced up to 1,000 Hz and in equal ratios above", function()
    local bank = audio.melbank { rate = 16000, size = 16000, mels = 40 }
    expect.shaped("f32[8001, 40]", bank)
    assert((bank:sum(1) - 1):abs():max() < 1e-3)
    local peak, step = bank:argmax(1) - 1, (15 + 27 * math.log(8) / math.log(6.4)) / 41
    assert.near(5 * step * 200 / 3, peak[5], 1)
    assert.near(1000 * 6.4 ^ ((30 * step - 15) / 27), peak[30], 1)
  end)
end)

describe("kerf.audio", function()
  local function features(x)
    local power = audio.spectrogram(audio.resample(x, 12000, 8000), { size = 64, hop = 16 })
    return power:matmul(audio.melbank { rate = 8000, size = 64, mels = 5 })
  end

  it("names the script's line for a step of a pipeline", function()
    local p = kerf.pipeline({ "f32[N]" }, function(x) return audio.spectrogram(x, { size = 4, hop = 2 }) + 0 end)
    assert.matches("described at [^:]*signals_spec.lua:%d+: pad", select(2, pcall(p, kerf.zeros({ 0 }, "f32"))))
  end)

  it("takes specs, and runs in a pipeline", function()
    local x = kerf.random(1):normal({ 900 }, "f32")
    expect.shaped(expect.describe(features(x)), features(x:spec()))
    expect.identical({ features(x) }, { kerf.pipeline({ "f32[N]" }, features)(x) })
  end)

  it("explains what it refuses", function()
    local x = kerf.zeros { 100, 2 }
    expect.refusal("audio.resample: the new rate must be a whole number", function() audio.resample(x, 8000, 0.5) end)
    expect.refusal("audio.resample: the samples must be a tensor", function() audio.resample({ 1 }, 1, 2) end)
    expect.refusal("not a random", function() audio.spectrogram(kerf.random(1), { size = 2, hop = 1 }) end)
    expect.refusal("audio.resample: f64[] has no axes", function() audio.resample(kerf.zeros {}, 1, 2) end)
    expect.refusal("mix them first", function() audio.spectrogram(x, { size = 8, hop = 2 }) end)
    expect.refusal('"n_fft" is not an option', function() audio.melbank { n_fft = 400 } end)
    expect.refusal("the hop must be a whole number", function() audio.spectrogram(x, { size = 8 }) end)
  end)
end)
