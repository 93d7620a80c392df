--- Colours, images and heat maps. A character holds two pixels, one above the other, which makes them about square.
local axis = require "kerf.picture.axis"
local kerf = require "kerf"
local statistics = require "kerf.statistics"
local text = require "kerf.text"

local cells = {}

--- A pixel averages at most this many elements along each axis, so drawing costs the same at any size.
local MOST_SAMPLES = 12
local SHADES, RESET = " .:-=+*#%@", "\27[0m"

--- Dark blue through green to yellow. Lightness rises all the way, so the order shows without colour vision too.
local HEAT = { { 45, 20, 95 }, { 50, 90, 150 }, { 30, 150, 140 }, { 110, 200, 80 }, { 250, 235, 60 } }
local NOT_FINITE = { 255, 60, 200 }

--- Each series' colour. They are of middling lightness, so that they show on white and on black.
cells.SERIES = {
  { 30, 130, 200 },
  { 235, 130, 20 },
  { 40, 165, 90 },
  { 215, 60, 60 },
  { 150, 100, 210 },
  { 160, 110, 70 },
  { 225, 110, 190 },
  { 130, 130, 130 },
  { 170, 170, 30 },
  { 20, 185, 200 },
  { 90, 90, 235 },
  { 130, 195, 120 },
}

--- Red, green and blue from 0 to 255, and the character that stands for them where there is no colour.
---@alias kerf.picture.Pixel { [1]: number, [2]: number, [3]: number, level: number? }

---@param t kerf.Tensor
---@param along integer
---@param pixels integer
---@param most integer
---@return kerf.Tensor
local function sample_axis(t, along, pixels, most)
  local size = t:size(along)
  local samples, indices = pixels * math.min(most, math.ceil(size / pixels)), {}
  for i = 1, samples do
    indices[i] = math.min(size, math.floor((i - 0.5) / samples * size) + 1)
  end
  return t:take(indices, along)
end

--- The mean of the elements under each pixel.
---@param t kerf.Tensor [height, width, channels]
---@param height integer
---@param width integer
---@param most integer? samples for a pixel along each axis
---@return kerf.Tensor f64[height, width, channels]
function cells.resample(t, height, width, most)
  most = most or MOST_SAMPLES
  -- A stepped view first, so that taking rows never copies a long one.
  local step = math.floor(t:size(2) / (4 * width * most))
  if step > 1 then t = t:slice(":, ::?", step) end
  local samples = sample_axis(sample_axis(t, 1, height, most), 2, width, most):cast "f64"
  local blocks = samples:reshape { height, -1, width, math.floor(samples:size(2) / width), t:size(3) }
  return blocks:mean({ 2, 4 }):to "cpu"
end

--- The values that are drawn as the two ends of the colours. Pixels as files store them are drawn as they are. Others,
--- and masks that would look black, are stretched.
---@param kind "image"|"heat"
---@param dtype string
---@param range kerf.picture.Scale of the values
---@param style kerf.picture.Style
---@return kerf.picture.Scale
---@return boolean stretched
function cells.scale(kind, dtype, range, style)
  local is_dark = range.high > 0 and range.high <= 32
  local white = dtype == "u8" and not is_dark and 255 or dtype == "u16" and range.high > 4095 and 65535
  white = white or range.low >= 0 and (range.high <= 1 and 1 or not is_dark and range.high <= 255 and 255)
  local scale = kind == "image" and white and { low = 0, high = white } or range
  return { low = style.low or scale.low, high = style.high or scale.high }, kind == "image" and not white
end

---@param level number?
---@return kerf.picture.Pixel
local function heat_pixel(level)
  if not level then return NOT_FINITE end
  local position = level * (#HEAT - 1)
  local below = math.min(math.floor(position), #HEAT - 2)
  local pixel = { level = level }
  for channel = 1, 3 do
    local from, to = HEAT[below + 1][channel], HEAT[below + 2][channel]
    pixel[channel] = from + (to - from) * (position - below)
  end
  return pixel
end

--- Transparency shows a chequered ground, or blank space where there is no colour.
---@param channels number[]
---@param scale kerf.picture.Scale
---@param ground number
---@return kerf.picture.Pixel
local function image_pixel(channels, scale, ground)
  local alpha, pixel, light = #channels % 2 == 1 and 1 or axis.level(channels[#channels], scale), {}, 0
  for channel, weight in ipairs { 0.3, 0.59, 0.11 } do
    local level = axis.level(channels[#channels >= 3 and channel or 1], scale)
    if not (level and alpha) then return NOT_FINITE end
    pixel[channel], light = 255 * level * alpha + ground * (1 - alpha), light + weight * level * alpha
  end
  pixel.level = light
  return pixel
end

--- The nearest of the 256 standard colours: a cube of six levels, and 24 greys.
---@param pixel kerf.picture.Pixel
---@return integer
local function palette_index(pixel)
  local grey = math.max(0, math.min(23, math.floor(((pixel[1] + pixel[2] + pixel[3]) / 3 - 3) / 10)))
  local cube, cube_error, grey_error = 0, 0, 0
  for _, value in ipairs(pixel) do
    local step = value < 48 and 0 or math.max(1, math.floor((value - 35) / 40))
    cube = 6 * cube + step
    cube_error = cube_error + (value - (step > 0 and 55 + 40 * step or 0)) ^ 2
    grey_error = grey_error + (value - 8 - 10 * grey) ^ 2
  end
  return grey_error < cube_error and 232 + grey or 16 + cube
end

---@param layer integer 38 for the ink and 48 for the ground
---@param pixel kerf.picture.Pixel
---@param color "256"|"full"
---@return string
local function paint(layer, pixel, color)
  if color == "256" then return ("\27[%d;5;%dm"):format(layer, palette_index(pixel)) end
  return ("\27[%d;2;%.0f;%.0f;%.0fm"):format(layer, pixel[1], pixel[2], pixel[3])
end

---@param upper kerf.picture.Pixel
---@param lower kerf.picture.Pixel?
---@param color kerf.picture.Color
---@return string
local function character(upper, lower, color)
  if color then return paint(38, upper, color) .. (lower and paint(48, lower, color) or "") .. "▀" end
  lower = lower or upper
  if not (upper.level and lower.level) then return "?" end
  local shade = math.min(#SHADES, math.floor((upper.level + lower.level) / 2 * #SHADES) + 1)
  return SHADES:sub(shade, shade)
end

---@param values kerf.Tensor from `resample`
---@param is_heat boolean
---@param scale kerf.picture.Scale
---@param color kerf.picture.Color
---@return kerf.picture.Block
function cells.draw(values, is_heat, scale, color)
  local rows, block = values:totable(), { width = values:size(2) }
  local function pixel(y, x)
    if not rows[y] then return nil end
    if is_heat then return heat_pixel(axis.level(rows[y][x][1], scale)) end
    return image_pixel(rows[y][x], scale, (math.ceil(x / 2) + math.ceil(y / 2)) % 2 == 0 and 110 or 150)
  end
  for y = 1, #rows, 2 do
    local characters = {}
    for x = 1, block.width do
      characters[x] = character(pixel(y, x) or NOT_FINITE, pixel(y + 1, x), color)
    end
    block[#block + 1] = table.concat(characters) .. (color and RESET or "")
  end
  return block
end

--- The range of the pixels' values, and whether any is not finite.
---@param resampled kerf.Tensor[]
---@return kerf.picture.Scale
---@return boolean
function cells.range(resampled)
  local flat = { kerf.zeros { 0 } }
  for i, values in ipairs(resampled) do
    flat[i + 1] = values:flatten()
  end
  local found = statistics.of(kerf.concat(flat))
  return { low = found.low or 0, high = found.high or 0 }, found.nans + found.infinities > 0
end

--- The pixels' colours for a file, where transparency shows white.
---@param values kerf.Tensor from `resample`
---@param is_heat boolean
---@param scale kerf.picture.Scale
---@return kerf.Tensor u8[height, width, 3]
function cells.colors(values, is_heat, scale)
  local is_finite, channels = values:abs():lt(math.huge):all(3, { keepdims = true }), values:size(3)
  local levels = kerf.where(is_finite, axis.levels(values, scale):clamp(0, 1), 0)
  local colors
  if is_heat then
    local palette = {}
    for i = 0, 255 do
      local pixel = heat_pixel(i / 255)
      palette[i + 1] = { pixel[1], pixel[2], pixel[3] }
    end
    colors = kerf.tensor(palette, "f32"):take((levels:squeeze(3) * 255 + 1.5):cast "i32")
  else
    local alpha = channels % 2 == 0 and levels:narrow(3, channels, 1) or 1
    colors = 255 - (255 - 255 * levels:narrow(3, 1, channels >= 3 and 3 or 1)) * alpha
  end
  return kerf.where(is_finite, colors, NOT_FINITE):round():cast "u8"
end

--- The heat map's colours between its least and greatest values, then any notes that fit. A `?` that starts one is
--- drawn as the colour of what is not finite.
---@param scale kerf.picture.Scale
---@param style kerf.picture.Style
---@param notes string[]
---@return string
function cells.legend(scale, style, notes)
  local low, high = text.span(scale.low, scale.high)
  local room = style.width - #low - #high - 2
  local length, bar = math.min(20, room), {}
  if length < 2 then return text.clip(low .. " " .. high, style.width) end
  for i = 1, length do
    local pixel = heat_pixel((i - 0.5) / length)
    bar[i] = character(pixel, pixel, style.color)
  end
  local reset = style.color and RESET or ""
  local legend = ("%s %s%s %s"):format(low, table.concat(bar), reset, high)
  for _, note in ipairs(notes) do
    if length + 2 + #note <= room then
      legend, length =
        legend .. "  " .. note:gsub("^%?", character(NOT_FINITE, NOT_FINITE, style.color) .. reset), length + 2 + #note
    end
  end
  return legend
end

--- Text in the colour of a series.
---@param line string
---@param color kerf.picture.Color
---@param series integer
---@return string
function cells.ink(line, color, series)
  if not color then return line end
  return paint(38, cells.SERIES[series], color) .. line .. RESET
end

return cells
