--- WAV sound.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local files = require("kerf.core").files
local kerf = require "kerf"
local need = require "kerf.need"
local streams = require("kerf.core").streams

local wav = { load_options = { "mmap" }, save_options = { "rate", "bits" } }

local CONTAINERS = { RIFF = true, RIFX = true, RF64 = true }
local MOST_CHANNELS, MOST_CHUNKS, LARGEST_SIZE = 1024, 10000, 0xFFFFFFFF

--- libsndfile may pass these to a decoder that prints its complaints.
local MPEG_TAGS = { [0x50] = true, [0x55] = true }

--- Programs that write to a pipe can't know the data's size, and give one of these.
local UNKNOWN_SIZES = { [0xFFFFFFFF] = true, [0x7FFFFFFF] = true, [0x7FFFF000] = true, [0x80000000] = true }

--- libsndfile would open other formats too, and would take a truncated file for a shorter sound.
---@param source kerf.io.Stream
---@return integer offset of the samples
---@return boolean big_endian
local function check_chunks(source)
  check.present(source, 12, "the header")
  local start = source:read(0, 12)
  if not (CONTAINERS[start:sub(1, 4)] and start:sub(9) == "WAVE") then check.fail "it does not start as WAV does" end
  local position, long_size, big_endian = 12, nil, start:sub(4, 4) == "X"
  for _ = 1, MOST_CHUNKS do
    check.present(source, position + 8, "the header")
    local chunk = source:read(position, 8)
    local name, size = chunk:sub(1, 4), check.unsigned(chunk, 5, 4, big_endian)
    if name == "data" then
      check.present(source, position + 8.0 + (UNKNOWN_SIZES[size] and (long_size or 0) or size), "the data")
      return position + 8, big_endian
    end
    if name == "fmt " and MPEG_TAGS[check.unsigned(source:read(position + 8, 2), 1, 2, big_endian)] then
      check.fail "it holds MP3 sound, which kerf can't read"
    end
    if name == "ds64" then long_size = check.unsigned(source:read(position + 16, 8), 1, 8) end
    position = position + 8 + size + size % 2
  end
  error(("none of its first %d chunks holds the sound"):format(MOST_CHUNKS), 0)
end

---@param source kerf.io.Stream
---@return table
function wav.inspect(source)
  local codec = need.part("wav", "reading WAV")
  local offset, big_endian = check_chunks(source)
  local header = codec.header(source)
  local layout = { dtype = header.dtype, shape = { header.frames, header.channels }, offset = offset }
  return { tensors = { layout }, rate = header.rate, bits = header.bits, mappable = header.plain and not big_endian }
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.Tensor
---@return { rate: integer, bits: integer? }
function wav.load(source, options)
  local info = wav.inspect(source)
  local shape, dtype = info.tensors[1].shape, info.tensors[1].dtype
  local details = { rate = info.rate, bits = info.bits == 24 and 24 or nil }
  if options.mmap and info.mappable then return files.map(source, info.tensors[1].offset, shape, dtype), details end
  if check.bytes(shape, "u8") * info.bits / 8 > source:size() then
    check.limit(options, "max_bytes", check.bytes(shape, dtype), "it decompresses to %.0f bytes")
  end
  local samples = streams.empty(shape, dtype)
  need.part("wav", "reading WAV").decode(source, samples)
  return samples, details
end

---@param name string
---@param body string
---@return string
local function chunk_of(name, body) return name .. check.little_endian(#body, 4) .. body end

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
  local data_bytes = frames * frame_bytes
  local format = number(is_float and 3 or 1, 2) .. number(channels, 2) .. number(rate, 4)
  format = format .. number(rate * frame_bytes, 4) .. number(frame_bytes, 2) .. number(bits, 2)
  local chunks = chunk_of("fmt ", format .. (is_float and "\0\0" or ""))
  if is_float then chunks = chunks .. chunk_of("fact", number(math.min(frames, LARGEST_SIZE), 4)) end
  local size = #"WAVE" + #chunks + 8 + data_bytes + data_bytes % 2
  if size < LARGEST_SIZE then
    return "RIFF" .. number(size, 4) .. "WAVE" .. chunks .. "data" .. number(data_bytes, 4)
  end
  -- RF64 keeps the real sizes in a chunk of their own, which takes 36 bytes.
  local sizes = chunk_of("ds64", number(size + 36, 8) .. number(data_bytes, 8) .. number(frames, 8) .. number(0, 4))
  return "RF64" .. number(LARGEST_SIZE, 4) .. "WAVE" .. sizes .. chunks .. "data" .. number(LARGEST_SIZE, 4)
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function wav.save(sink, value, options)
  local tensor = check.tensor(value)
  check.dtype(tensor, "u8, i16, i32, f32 or f64", "WAV")
  local shape, dtype = tensor:shape(), tensor:dtype()
  local channels, bits = shape[2] or 1, options.bits or (8 * check.WIDTH[dtype])
  if #shape < 1 or #shape > 2 or channels < 1 or channels > MOST_CHANNELS then
    local hint = #shape == 2 and channels > shape[1] and "; if the channels come first, use transpose()" or ""
    local wanted = ("[frames] or [frames, channels] with 1 to %d channels"):format(MOST_CHANNELS)
    check.fail("WAV holds %s, not %s%s", wanted, check.quote(tensor), hint)
  end
  if not options.rate then check.fail "WAV needs the frames per second, as in { rate = 44100 }" end
  if bits ~= 8 * check.WIDTH[dtype] and not (bits == 24 and dtype == "i32") then
    check.fail("%s samples can't be saved in %d bits; only i32 can be cut, to its top 24", dtype, bits)
  end
  sink:write(0, format_header(shape[1], channels, options.rate, bits, dtype:find "^f" ~= nil))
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
