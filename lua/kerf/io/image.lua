--- What PNG and JPEG share.
local check = require "kerf.io.check"
local kerf = require "kerf"
local streams = require("kerf.core").streams

local image = {}

local ORIENTATION_TAG, THINNEST, PLAUSIBLE_PIXELS_PER_BYTE = 0x0112, 16, 64

--- Damaged Exif data counts as absent, as it does in image viewers.
---@param tiff string
---@return integer?
function image.orientation_in(tiff)
  local function number(offset, count)
    return offset + count <= #tiff and check.unsigned(tiff, offset + 1, count, tiff:sub(1, 2) == "MM") or 0
  end
  local directory = number(4, 4)
  for entry = directory + 2, math.min(directory + 12 * number(directory, 2), #tiff), 12 do
    if number(entry, 2) == ORIENTATION_TAG then
      local value = number(entry + 8, number(entry + 2, 2) == 4 and 4 or 2)
      return value >= 1 and value <= 8 and value or nil
    end
  end
end

--- Allocates the pixels, if they are within the limit. A decoder spends several rows of memory, and time on each row,
--- so a sliver from a small file counts as thicker than it is.
---@param source kerf.io.Stream
---@param layout kerf.io.Layout
---@param options table
---@return kerf.Tensor
function image.allocate(source, layout, options)
  local height, width = layout.shape[1] + 0.0, layout.shape[2]
  check.limit(options, "max_pixels", height * width, "the image has %.0f pixels")
  if height * width > PLAUSIBLE_PIXELS_PER_BYTE * source:size() and math.max(height, width) > 2 ^ 20 then
    local cost = math.max(height, THINNEST) * math.max(width, THINNEST)
    check.limit(options, "max_pixels", cost, "so thin an image costs as much as %.0f pixels")
  end
  return streams.empty(layout.shape, layout.dtype)
end

--- Runs `body` on the pixels as i32 in one pass, which gives u8, and frees them.
---@param pixels kerf.Tensor
---@param body fun(levels: kerf.Tensor): kerf.Tensor
---@return kerf.Tensor
function image.transform(pixels, body)
  local fused = kerf.pipeline({ pixels:spec() }, function(x) return body(x:cast "i32"):cast "u8" end)
  local result = fused(pixels)
  fused:free()
  pixels:free()
  return result
end

--- Gives u8 grey, RGB or RGBA as Pillow's `convert` does, and frees the pixels that it was given.
---@param pixels kerf.Tensor
---@param bits integer in each level; alpha has 8 at least
---@param channels integer?
---@return kerf.Tensor
function image.convert(pixels, bits, channels)
  local has = pixels:size(3)
  if not channels or has == channels and bits == 8 then return pixels end
  return image.transform(pixels, function(x)
    local function plane(i, is_alpha)
      local levels = x:narrow(3, i, 1)
      if bits == 16 then return kerf.idiv(levels + 128, 257) end
      return (is_alpha or bits == 8) and levels or levels * math.floor(255 / (2 ^ bits - 1))
    end
    local planes = { plane(1), plane(has > 2 and 2 or 1), plane(has > 2 and 3 or 1) }
    if channels == 1 and has <= 2 then return planes[1] end
    if channels == 1 then return kerf.idiv(planes[1] * 19595 + planes[2] * 38470 + planes[3] * 7471 + 32768, 65536) end
    if channels == 4 then planes[4] = has % 2 == 0 and plane(has, true) or planes[1] * 0 + 255 end
    return kerf.concat(planes, 3)
  end)
end

--- Refuses a `palette` or `bits` that doesn't suit the pixels.
---@param tensor kerf.Tensor
---@param options table
function image.check_levels(tensor, options)
  local palette, bits, full = options.palette, options.bits, 8 * check.WIDTH[tensor:dtype()]
  if not palette and (bits or full) == full then return end
  local channels = tensor:shape()[3] or 1
  if palette and not (check.quote(palette):find "^u8%[%d+, [34]%]$" and #palette <= 256) then
    check.fail("`palette` must be u8[colours, 3 or 4] with at most 256 colours, not %s", check.quote(palette))
  end
  if full ~= 8 or channels > (palette and 1 or 2) or not (bits == nil or bits <= 8 and 8 % bits == 0) then
    check.fail("`palette`, and `bits` of 1, 2 or 4, are for one channel of u8, not %s", check.quote(tensor))
  end
  local highest = (channels == 2 and tensor:narrow(3, 1, 1) or tensor):max()
  local count = math.min(palette and #palette or 256, 2 ^ (bits or 8))
  if highest >= count then
    check.fail("it has the value %d, but `%s` allows 0 to %d", highest, palette and "palette" or "bits", count - 1)
  end
end

--- The pixels that indices or low levels stand for, for a format that stores neither.
---@param tensor kerf.Tensor
---@param options table
---@return kerf.Tensor
function image.expand(tensor, options)
  local shape, bits = tensor:shape(), options.bits or 8
  if options.palette then
    return options.palette:to(tensor:device()):take(tensor:reshape { shape[1], shape[2] }:cast "i32" + 1)
  end
  if bits >= 8 then return tensor end
  local scales = kerf.tensor({ math.floor(255 / (2 ^ bits - 1)), shape[3] == 2 and 1 or nil }, "u8")
  return tensor * scales:to(tensor:device())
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
