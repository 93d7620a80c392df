--- What PNG and JPEG share.
local check = require "kerf.io.check"
local streams = require("kerf.core").streams

local image = {}

--- Allocates the pixels, if they are within the limit.
---@param layout kerf.io.Layout
---@param options table
---@return kerf.Tensor
function image.allocate(layout, options)
  check.limit(options, "max_pixels", layout.shape[1] * 1.0 * layout.shape[2], "the image has %.0f pixels")
  return streams.empty(layout.shape, layout.dtype)
end

--- Returns the height, width and channels of a tensor that the format can hold.
---@param tensor kerf.Tensor
---@param format string
---@param channel_counts string as in "1 or 3"
---@param largest_side integer
---@return integer, integer, integer
function image.measure(tensor, format, channel_counts, largest_side)
  local shape = tensor:shape()
  local channels = shape[3] or 1
  if #shape < 2 or #shape > 3 or not channel_counts:find(("%%f[%%d]%d%%f[%%D]"):format(channels)) then
    local hint = #shape == 3 and shape[1] <= 4 and "; if the channels come first, use permute { 2, 3, 1 }" or ""
    local wanted = ("[height, width] or [height, width, channels] with %s channels"):format(channel_counts)
    check.fail("%s holds %s, not %s%s", format, wanted, check.quote(tensor), hint)
  end
  if math.min(shape[1], shape[2]) < 1 or math.max(shape[1], shape[2]) > largest_side then
    check.fail("%s holds 1 to %d pixels on each side, not %s", format, largest_side, check.quote(tensor))
  end
  return shape[1], shape[2], channels
end

return image
