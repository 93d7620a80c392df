--- PNG images.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local image = require "kerf.io.image"
local kerf = require "kerf"
local need = require "kerf.need"

local png = { load_options = { "channels", "indices" }, save_options = { "bits", "palette" } }

local SIGNATURE_BYTES, MOST_CHUNKS, LONGEST_EXIF = 8, 100000, 65536

---@param source kerf.io.Stream
---@param options table
---@return kerf.io.Layout as the codec gives the pixels
---@return table header
local function read_header(source, options)
  if options.indices and options.channels then check.fail "`indices` and `channels` can't both be given" end
  local header = need.part("png", "reading PNG").header(source, options.indices)
  if options.indices and header.colors == 0 then check.fail "it has no palette; load it without `indices`" end
  if header.height * 1.0 * header.packed_row_bytes > source:size() * check.MOST_DEFLATION then
    check.fail("truncated: %d by %d pixels can't fit in %.0f bytes", header.width, header.height, source:size())
  end
  local shape = { header.height, header.width, header.channels }
  return { dtype = header.bits == 16 and "u16" or "u8", shape = shape }, header
end

--- Exif data may come after the pixels, which libpng would have to decode to reach it.
---@param source kerf.io.Stream
---@return integer?
local function find_orientation(source)
  local position = SIGNATURE_BYTES
  for _ = 1, MOST_CHUNKS do
    if position + 8 > source:size() then return nil end
    local start = source:read(position, 8)
    local length = math.min(check.unsigned(start, 1, 4, true), source:size() - position - 8)
    if start:sub(5) == "eXIf" then
      return image.orientation_in((source:read(position + 8, math.min(length, LONGEST_EXIF)):gsub("^Exif%z%z", "")))
    end
    position = position + 12 + length
  end
end

---@param source kerf.io.Stream
---@param options table
---@return table
function png.inspect(source, options)
  local layout, header = read_header(source, options)
  if options.channels then layout.dtype, layout.shape[3] = "u8", options.channels end
  return { tensors = { layout }, bits = header.bits, orientation = find_orientation(source) or 1 }
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.Tensor
---@return { bits: integer?, palette: kerf.Tensor? }? details only where the values need them to be understood
function png.load(source, options)
  local layout, header = read_header(source, options)
  local pixels = image.allocate(source, layout, options)
  need.part("png", "reading PNG").decode(source, options.indices, pixels)
  if options.channels then return image.convert(pixels, header.bits, options.channels) end
  if not options.indices then return pixels, header.bits < 8 and { bits = header.bits } or nil end
  return pixels, { palette = kerf.frombytes(header.palette, { header.colors, #header.palette / header.colors }, "u8") }
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function png.save(sink, value, options)
  local codec, tensor, palette = need.part("png", "writing PNG"), check.tensor(value), options.palette
  check.dtype(tensor, "u8 or u16", "PNG")
  local height, width, channels = image.measure(tensor, "PNG", "1, 2, 3 or 4", 0x7FFFFFFF)
  image.check_levels(tensor, options)
  local bits = options.bits or (8 * check.WIDTH[tensor:dtype()])
  -- Beside alpha, PNG has no levels of fewer than 8 bits.
  if bits < 8 and channels == 2 then tensor, bits = image.expand(tensor, options), 8 end
  sink:reserve(math.floor(height * 1.0 * width * channels * bits / 8 / check.MOST_DEFLATION))
  local colors, count = palette and palette:to("cpu"):bytes() or "", palette and #palette or 0
  blocks.feed({ tensor }, blocks.meter({ tensor }, options.progress), function(next_string)
    codec.encode(sink, height, width, channels, bits, colors, count, next_string)
  end)
end

return png
