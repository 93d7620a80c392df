--- PNG images.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local image = require "kerf.io.image"
local need = require "kerf.need"

local png = { load_options = {}, save_options = {} }

---@param source kerf.io.Stream
---@return table
function png.inspect(source)
  local header = need.part("png", "reading PNG").header(source)
  if header.height * 1.0 * header.packed_row_bytes > source:size() * check.MOST_DEFLATION then
    check.fail("truncated: %d by %d pixels can't fit in %.0f bytes", header.width, header.height, source:size())
  end
  local shape = { header.height, header.width, header.channels }
  return { tensors = { { dtype = header.bits == 16 and "u16" or "u8", shape = shape } }, bits = header.bits }
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.Tensor
function png.load(source, options)
  local pixels = image.allocate(png.inspect(source).tensors[1], options)
  need.part("png", "reading PNG").decode(source, pixels)
  return pixels
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function png.save(sink, value, options)
  local codec, tensor = need.part("png", "writing PNG"), check.tensor(value)
  check.dtype(tensor, "u8 or u16", "PNG")
  local height, width, channels = image.measure(tensor, "PNG", "1, 2, 3 or 4", 0x7FFFFFFF)
  blocks.feed({ tensor }, blocks.meter({ tensor }, options.progress), function(next_string)
    codec.encode(sink, height, width, channels, 8 * check.WIDTH[tensor:dtype()], next_string)
  end)
end

return png
