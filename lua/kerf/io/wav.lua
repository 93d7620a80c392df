--- WAV sound.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local kerf = require "kerf"
local need = require "kerf.need"
local sound = require "kerf.io.sound"

local wav = { load_options = sound.load_options, save_options = sound.save_options }

local CONTAINERS = { RIFF = true, RIFX = true, RF64 = true }
local MOST_CHANNELS, MOST_CHUNKS, LARGEST_SIZE = 1024, 10000, 0xFFFFFFFF

--- No encoding that libsndfile reads has more in its `fmt` chunk.
local MOST_FORMAT_BYTES = 128

--- libsndfile may pass these to a decoder that prints its complaints.
local MPEG_TAGS = { [0x50] = true, [0x55] = true }

--- Programs that write to a pipe can't know the data's size. They give 0, or about the most that 31 or 32 bits hold.
---@param source kerf.io.Stream
---@param offset integer of the samples
---@param size number
---@param big_endian boolean
---@return boolean
local function is_placeholder(source, offset, size, big_endian)
  local left = source:size() - offset
  if size > 0 then return size > left and (math.abs(size - 2 ^ 31) <= 2 ^ 17 or math.abs(size - 2 ^ 32) <= 2 ^ 17) end
  -- A sound that is really empty may have other chunks after it.
  local after = left >= 8 and source:read(offset, 8) or ""
  return left > 0 and not (after:find "^%w%w%w[%w ]" and check.unsigned(after, 5, 4, big_endian) <= left - 8)
end

---@param value number
---@param big_endian boolean?
---@return string
local function size_field(value, big_endian)
  local bytes = check.little_endian(value, 4)
  return big_endian and bytes:reverse() or bytes
end

---@param name string
---@param body string of an even length
---@param big_endian boolean?
---@return string
local function chunk_of(name, body, big_endian) return name .. size_field(#body, big_endian) .. body end

--- All that comes before the samples.
---@param chunks string
---@param data_bytes number
---@param frames number
---@param big_endian boolean?
---@return string
local function header_of(chunks, data_bytes, frames, big_endian)
  local size, number = #"WAVE" + #chunks + 8 + data_bytes + data_bytes % 2, check.little_endian
  if size < LARGEST_SIZE then
    local start = (big_endian and "RIFX" or "RIFF") .. size_field(size, big_endian)
    return start .. "WAVE" .. chunks .. "data" .. size_field(data_bytes, big_endian)
  end
  if big_endian then check.fail "big-endian WAV can't hold 4 GB or more" end
  -- RF64 keeps the real sizes in a chunk of their own, which takes 36 bytes.
  local sizes = chunk_of("ds64", number(size + 36, 8) .. number(data_bytes, 8) .. number(frames, 8) .. number(0, 4))
  return "RF64" .. number(LARGEST_SIZE, 4) .. "WAVE" .. sizes .. chunks .. "data" .. number(LARGEST_SIZE, 4)
end

--- libsndfile would open other formats too, take a truncated file for a shorter sound, and never return from some
--- damaged tags. So it is shown only the format and the samples.
---@param source kerf.io.Stream
---@return kerf.io.Excerpt
---@return boolean big_endian
local function find_sound(source)
  check.present(source, 12, "the header")
  local start = source:read(0, 12)
  if not (CONTAINERS[start:sub(1, 4)] and start:sub(9) == "WAVE") then check.fail "it does not start as WAV does" end
  local position, format, long_size_at, big_endian = 12, nil, nil, start:sub(4, 4) == "X"
  for _ = 1, MOST_CHUNKS do
    check.present(source, position + 8, "the header")
    local chunk, offset = source:read(position, 8), position + 8
    local name, size = chunk:sub(1, 4), check.unsigned(chunk, 5, 4, big_endian)
    if name == "data" then
      if long_size_at and size == LARGEST_SIZE then size = check.unsigned(source:read(long_size_at, 8), 1, 8) end
      if is_placeholder(source, offset, size, big_endian) or size >= 2 ^ 63 then size = source:size() - offset end
      check.present(source, offset + 0.0 + size, "the data")
      if not format then check.fail "the header is damaged: no format comes before the samples" end
      return { header = header_of(format or "", size, 0, big_endian), offset = offset, bytes = size }, big_endian
    end
    if name == "fmt " and not format then
      local length = math.min(size + size % 2, MOST_FORMAT_BYTES)
      check.present(source, offset + length, "the header")
      if MPEG_TAGS[check.unsigned(source:read(offset, 2), 1, 2, big_endian)] then
        check.fail "it holds MP3 sound, which kerf can't read"
      end
      format = chunk_of(name, source:read(offset, length), big_endian)
    end
    if name == "ds64" then long_size_at = position + 16 end
    position = offset + size + size % 2
  end
  error(("none of its first %d chunks holds the sound"):format(MOST_CHUNKS), 0)
end

sound.add_reading(wav, function(source, options, _, own)
  need.part("wav", "reading WAV")
  local excerpt, big_endian = find_sound(source)
  local found, is_plain = sound.decode(source, options, own, excerpt)
  found.offset = is_plain and not big_endian and excerpt.offset or nil
  return found
end)

--- Written here because libsndfile adds a chunk to float files that SciPy warns of.
---@param frames integer
---@param channels integer
---@param rate integer
---@param bits integer
---@param is_float boolean
---@return string
local function format_header(frames, channels, rate, bits, is_float)
  local number, frame_bytes = check.little_endian, channels * bits / 8
  if rate * frame_bytes > LARGEST_SIZE then check.fail("a rate of %.0f is more than WAV can hold", rate) end
  local format = number(is_float and 3 or 1, 2) .. number(channels, 2) .. number(rate, 4)
  format = format .. number(rate * frame_bytes, 4) .. number(frame_bytes, 2) .. number(bits, 2)
  local chunks = chunk_of("fmt ", format .. (is_float and "\0\0" or ""))
  if is_float then chunks = chunks .. chunk_of("fact", number(math.min(frames, LARGEST_SIZE), 4)) end
  return header_of(chunks, frames * frame_bytes, frames)
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function wav.save(sink, value, options)
  local tensor, channels = sound.measure(value, options, "WAV", MOST_CHANNELS)
  local shape, dtype = tensor:shape(), tensor:dtype()
  local bits = options.bits or (8 * check.WIDTH[dtype])
  if bits ~= 8 * check.WIDTH[dtype] and not (bits == 24 and dtype == "i32") then
    check.fail("%s samples can't be saved in %d bits; only i32 can be cut, to its top 24", dtype, bits)
  end
  sink:write(0, format_header(shape[1], channels, options.rate, bits, dtype:find "^f" ~= nil))
  sink:reserve(math.floor(check.bytes(shape, dtype) / 4 * 3))
  sound.warn_if_loud(tensor, options)
  local meter = blocks.meter({ tensor }, options.progress)
  if bits == 24 then
    for bytes in blocks.strings({ tensor }, meter) do
      sink:write(sink:size(), kerf.frombytes(bytes, { #bytes / 4, 4 }, "u8"):narrow(2, 2, 3):bytes())
    end
  else
    blocks.write(sink, tensor, meter)
  end
  if sink:size() % 2 == 1 then sink:write(sink:size(), "\0") end
end

return wav
