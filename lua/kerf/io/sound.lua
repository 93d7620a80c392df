--- What all sound shares, and FLAC and Ogg.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local core = require "kerf.core"
local kerf = require "kerf"
local need = require "kerf.need"

local sound = { load_options = { "dtype", "mmap" }, save_options = { "rate", "bits", "loud" } }

local LONGEST_OGG_PAGE, OGG_HEADER_BYTES, FAR_OUTSIDE = 65307, 27, 4

---@class kerf.io.Sound: kerf.io.Layout
---@field samples kerf.io.Stream
---@field rate integer
---@field bits integer as stored
---@field offset integer? of samples that can be mapped

--- A header, and the part of the file that is to follow it.
---@alias kerf.io.Excerpt { header: string?, offset: integer?, bytes: number? }

--- Opens a file whose container has been checked. An empty excerpt stands for the whole file.
---@param source kerf.io.Stream
---@param options table
---@param own kerf.io.Own
---@param excerpt kerf.io.Excerpt
---@return kerf.io.Sound
---@return boolean is_plain
function sound.decode(source, options, own, excerpt)
  local dtype = options.dtype and kerf.spec({}, options.dtype):dtype()
  local codec = need.part("wav", "reading sound")
  local samples, header = codec.decoder(source, dtype, excerpt.header, excerpt.offset, excerpt.bytes)
  own(samples)
  if dtype and dtype ~= header.dtype then
    check.fail('its samples are %s; `dtype` can be that, or "f32" or "f64" to scale them to -1..1', header.dtype)
  end
  local shape = { header.frames, header.channels }
  local found = { samples = samples, dtype = header.dtype, shape = shape, rate = header.rate, bits = header.bits }
  return found, header.plain
end

--- libsndfile would take a cut file for a shorter sound, and stop at the end of the first of several.
---@param source kerf.io.Stream
local function check_last_page(source)
  local length = math.min(source:size(), 2 * LONGEST_OGG_PAGE)
  local tail, last = source:read(source:size() - length, length), nil
  for start in tail:gmatch "()OggS%z" do
    local segments = tail:byte(start + OGG_HEADER_BYTES - 1) or 0
    local stop = start + OGG_HEADER_BYTES + segments - 1
    for _, size in ipairs { tail:byte(start + OGG_HEADER_BYTES, stop) } do
      stop = stop + size
    end
    if stop <= #tail then last = start end
  end
  if not last or tail:byte(last + 5) % 8 < 4 then check.fail "truncated: the sound's last page is missing" end
  if tail:sub(last + 14, last + 17) ~= source:read(14, 4) then check.fail "it holds several Ogg streams" end
end

---@param source kerf.io.Stream
---@param options table
---@param format string
---@param own kerf.io.Own
---@return kerf.io.Sound
local function open_packed(source, options, format, own)
  check.present(source, OGG_HEADER_BYTES, "the header")
  local start, name = source:read(0, 4), format == "ogg" and "Ogg" or "FLAC"
  if start ~= (format == "ogg" and "OggS" or "fLaC") then check.fail("it does not start as %s does", name) end
  if format == "ogg" then check_last_page(source) end
  return (sound.decode(source, options, own, {}))
end

---@param found kerf.io.Sound
---@return { rate: integer, bits: integer? }
local function details_of(found)
  return { rate = found.rate, bits = found.bits == 24 and found.dtype == "i32" and 24 or nil }
end

--- Gives a format its `inspect`, `load` and `batches`.
---@param module table
---@param open fun(source: kerf.io.Stream, options: table, format: string, own: kerf.io.Own): kerf.io.Sound
function sound.add_reading(module, open)
  function module.inspect(...)
    local found = open(...)
    return { tensors = { found }, rate = found.rate, bits = found.bits, mappable = found.offset ~= nil }
  end
  function module.load(source, options, ...)
    local found = open(source, options, ...)
    if options.mmap and found.offset then
      return core.files.map(source, found.offset, found.shape, found.dtype), details_of(found)
    end
    if check.bytes(found.shape, "u8") * found.bits / 8 > source:size() then
      check.limit(options, "max_bytes", found.samples:size(), "it decompresses to %.0f bytes")
    end
    return found.samples:read_tensor(0, found.shape, found.dtype), details_of(found)
  end
  function module.batches(source, options, ...)
    local found = open(source, options, ...)
    local layout = { dtype = found.dtype, shape = found.shape, offset = 0 }
    local next_batch = require("kerf.io.npy").each_batch(found.samples, layout, options.rows)
    return function() return next_batch(), details_of(found) end
  end
end

sound.add_reading(sound, open_packed)

--- Returns the tensor to save and its channels, once it proves to be sound.
---@param value any
---@param options table
---@param format string
---@param most_channels integer
---@return kerf.Tensor, integer
function sound.measure(value, options, format, most_channels)
  local tensor = check.tensor(value)
  check.dtype(tensor, "u8, i16, i32, f32 or f64", format)
  local shape = tensor:shape()
  local channels = shape[2] or 1
  if #shape < 1 or #shape > 2 or channels < 1 or channels > most_channels then
    local hint = #shape == 2 and channels > shape[1] and "; if the channels come first, use transpose()" or ""
    local wanted = ("[frames] or [frames, channels] with 1 to %d channels"):format(most_channels)
    check.fail("%s holds %s, not %s%s", format, wanted, check.quote(tensor), hint)
  end
  if not options.rate then check.fail("%s needs the frames per second, as in { rate = 44100 }", format) end
  return tensor, channels
end

--- The greatest magnitude of float samples, or NaN. Integers are always in range.
---@param tensor kerf.Tensor
---@return number
local function peak_of(tensor)
  local peak = 0.0
  for block in tensor:dtype():find "^f" and blocks.views(tensor, blocks.meter {}) or function() end do
    local low, high = block:min() --[[@as number]], block:max() --[[@as number]]
    if high ~= high then return high end
    peak = math.max(peak, -low, high)
  end
  return peak
end

--- A cast from integers that forgot to scale plays as a blast of noise. The file can hold it, so this only warns.
---@param tensor kerf.Tensor
---@param options table
function sound.warn_if_loud(tensor, options)
  local host_io = not (options.loud or core.is_sandboxed()) and rawget(_G, "io")
  local peak = host_io and host_io.stderr and peak_of(tensor) or 0
  if host_io and peak > FAR_OUTSIDE then
    local warning = "kerf: warning: float sound belongs in -1..1, but this reaches %g; scale it, or pass %s\n"
    host_io.stderr:write(warning:format(peak, "{ loud = true }"))
  end
end

--- What to subtract from each dtype, and then divide by, for -1..1.
local RANGES = { u8 = { 128, 2 ^ 7 }, i16 = { 0, 2 ^ 15 }, i32 = { 0, 2 ^ 31 }, f32 = { 0, 1 }, f64 = { 0, 1 } }

---@param tensor kerf.Tensor
---@param options table
---@return integer
local function flac_bits(tensor, options)
  local dtype = tensor:dtype()
  local bits, peak = options.bits or check.WIDTH[dtype] <= 2 and 16 or dtype ~= "i32" and 24, peak_of(tensor)
  if bits ~= 16 and bits ~= 24 then check.fail "FLAC holds 16 or 24 bits; pass { bits = 24 } to keep the top 24" end
  if peak > 1 or peak ~= peak then
    check.fail("FLAC holds -1..1, but this reaches %g; scale it, or use clamp(-1, 1)", peak)
  end
  return bits --[[@as integer]]
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
---@param format string
---@param own kerf.io.Own
function sound.save(sink, value, options, format, own)
  local codec, is_flac = need.part("wav", "writing sound"), format == "flac"
  local tensor, channels = sound.measure(value, options, is_flac and "FLAC" or "Ogg", is_flac and 8 or 255)
  local bits, range = is_flac and flac_bits(tensor, options) or 0, RANGES[tensor:dtype()]
  if not is_flac and (options.rate < 1000 or options.rate > 200000) then
    check.fail("Ogg holds rates from 1000 to 200000, not %.0f", options.rate)
  end
  if not is_flac then sound.warn_if_loud(tensor, options) end
  local encoder, top = own(codec.encoder(sink, channels, options.rate, bits)), 2 ^ (bits - 1)
  for block in blocks.views(tensor, blocks.meter({ tensor }, options.progress)) do
    local samples = (block:to("cpu"):cast "f64" - range[1]) / range[2]
    if is_flac then samples = (samples * top):round():clamp(-top, top - 1) * 2 ^ (32 - bits) end
    if not (is_flac or samples:abs():lt(2 ^ 31):all()) then check.fail "Ogg can't hold NaN, or so large a sample" end
    encoder:write(encoder:size(), samples:cast(is_flac and "i32" or "f32"):bytes())
  end
  codec.finish(encoder)
end

return sound
