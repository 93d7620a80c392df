--- JPEG images. The markers are read here: libjpeg doesn't tell the orientation.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local image = require "kerf.io.image"
local kerf = require "kerf"
local need = require "kerf.need"

local jpeg = { load_options = { "channels" }, save_options = { "quality", "bits", "palette" } }

local EXIF, START_OF_SCAN, END_OF_IMAGE = 0xE1, 0xDA, "\255\217"
local DEFAULT_QUALITY, LARGEST_SIDE = 90, 65500

--- The frame markers that libjpeg decodes, and the most pixels that a byte of each can stand for. Huffman coding
--- spends at least a bit on a block of 64; arithmetic coding has no such floor.
local FRAMES = { [0xC0] = 512, [0xC1] = 512, [0xC2] = 512, [0xC9] = math.huge, [0xCA] = math.huge }

--- The blocks that all the scans may visit. A flat progressive image needs about 24 for each of its bytes.
local FREE_BLOCKS, BLOCKS_PER_BYTE = 2 ^ 18, 64

--- For each Exif orientation, the slice that sets the image upright. From 5 on, its axes are swapped first.
local UPRIGHT = { ":", ":, ::-1", "::-1, ::-1", "::-1", ":", ":, ::-1", "::-1, ::-1", "::-1" }

---@class kerf.io.JpegHeader: kerf.io.Layout
---@field orientation integer
---@field scan integer where the pixels' data starts

---@param source kerf.io.Stream
---@param marker integer
---@param segment string
---@return integer[]
local function parse_frame(source, marker, segment)
  if #segment < 6 then check.fail "the frame header is damaged" end
  local bits, channels = segment:byte(1), segment:byte(6)
  local height, width = check.unsigned(segment, 2, 2, true), check.unsigned(segment, 4, 2, true)
  if not FRAMES[marker] then check.fail "lossless and hierarchical JPEG are not supported" end
  if bits ~= 8 then check.fail("JPEG with %d-bit samples is not supported, only 8-bit", bits) end
  if channels ~= 1 and channels ~= 3 and channels ~= 4 then
    check.fail("JPEG with %d channels is not supported, only grey, RGB and CMYK", channels)
  end
  if height == 0 or width == 0 then check.fail "the frame header gives no size" end
  if height * width > source:size() * FRAMES[marker] then
    check.fail("truncated: %d by %d pixels can't fit in %.0f bytes", width, height, source:size())
  end
  return { height, width, channels }
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.io.JpegHeader
local function read_header(source, options)
  if source:size() < 2 or source:read(0, 2) ~= "\255\216" then check.fail "it does not start as a JPEG file does" end
  local position, shape, orientation, stray = 2, nil, nil, 0
  while true do
    check.present(source, position + 4, "the header")
    local start = source:read(position, 4)
    local marker, length = start:byte(2), check.unsigned(start, 3, 2, true)
    if start:byte(1) ~= 0xFF or marker == 0xFF or marker == 0 or length < 2 then
      position, stray = position + 1, stray + 1
      if stray > 0xFFFF then check.fail "the header is damaged" end
    elseif marker == START_OF_SCAN then
      if not shape then check.fail "the frame header is missing" end
      return { dtype = "u8", shape = shape, orientation = orientation or 1, scan = position }
    else
      check.present(source, position + 2 + length, "the header")
      check.limit(options, "max_header", position, "the header has at least %.0f bytes")
      if marker == EXIF then
        local tiff = source:read(position + 4, length - 2):match "^Exif%z%z(.*)"
        orientation = orientation or tiff and image.orientation_in(tiff)
      elseif marker >= 0xC0 and marker <= 0xCF and (marker == 0xC0 or marker % 4 ~= 0) then
        shape = shape or parse_frame(source, marker, source:read(position + 4, length - 2))
      end
      position = position + 2 + length
    end
  end
end

---@param source kerf.io.Stream
---@param options table
---@return table
function jpeg.inspect(source, options)
  local header = read_header(source, options)
  local shape = header.shape
  shape[3] = options.channels or math.min(shape[3], 3)
  if header.orientation >= 5 then header.shape = { shape[2], shape[1], shape[3] } end
  return { tensors = { header }, orientation = header.orientation }
end

--- As Pillow does. The inks are stored inverted, after Adobe, so 255 is none.
---@param inks kerf.Tensor
---@return kerf.Tensor
local function cmyk_to_rgb(inks)
  local white = inks:narrow(3, 4, 1)
  return white - kerf.idiv((255 - inks:narrow(3, 1, 3)) * white + 127, 255)
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.Tensor
function jpeg.load(source, options)
  local codec, header = need.part("jpeg", "reading JPEG"), read_header(source, options)
  local bytes, shape = source:read(0, source:size()), header.shape
  if not bytes:find(END_OF_IMAGE, header.scan + 1, true) then check.fail "truncated: the image's end is missing" end
  local stored, is_trusted = image.allocate(source, header, options), options.max_pixels == math.huge
  local most_blocks = is_trusted and math.huge or FREE_BLOCKS + BLOCKS_PER_BYTE * #bytes
  codec.decode(bytes, shape[1], shape[2], shape[3], most_blocks, stored)
  if shape[3] == 4 then stored = image.transform(stored, cmyk_to_rgb) end
  stored = image.convert(stored, 8, options.channels)
  if header.orientation == 1 then return stored end
  local turned = header.orientation >= 5 and stored:transpose(1, 2) or stored
  local upright = turned:slice(UPRIGHT[header.orientation]):clone()
  stored:free()
  return upright
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function jpeg.save(sink, value, options)
  local codec, tensor = need.part("jpeg", "writing JPEG"), check.tensor(value)
  check.dtype(tensor, "u8", "JPEG")
  image.measure(tensor, "JPEG", "1 or 3", LARGEST_SIDE)
  image.check_levels(tensor, options)
  tensor = image.expand(tensor, options)
  local height, width, channels = image.measure(tensor, "JPEG", "1 or 3", LARGEST_SIDE)
  local meter = blocks.meter({ tensor }, options.progress)
  blocks.with_packed(tensor, function(pixels)
    codec.encode(sink, height, width, channels, options.quality or DEFAULT_QUALITY, pixels)
  end)
  meter(tensor:count())
end

return jpeg
