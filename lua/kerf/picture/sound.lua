--- A sound as a waveform and a spectrogram.
local cells = require "kerf.picture.cells"
local format = require "kerf.format"
local kerf = require "kerf"
local statistics = require "kerf.statistics"

local sound = {}

---@class kerf.picture.Sound
---@field title string
---@field waveform kerf.picture.Series the mean of the channels, from -1 to 1
---@field frames kerf.picture.Axis
---@field seconds kerf.picture.Axis
---@field amplitude kerf.picture.Axis
---@field kilohertz kerf.picture.Axis
---@field decibels kerf.picture.Scale below the loudest pixel
---@field spectrogram fun(height: integer, width: integer): kerf.Tensor

local FULL_SCALE = { u8 = 2 ^ 7, i8 = 2 ^ 7, i16 = 2 ^ 15, i32 = 2 ^ 31 }
local QUIETEST, FRAMES_PER_PIXEL = -80, 8

---@param samples kerf.Tensor
---@param rate number
---@param height integer
---@param width integer
---@return kerf.Tensor f64[height, width, 1], with the highest pitch at the top
local function spectrogram(samples, rate, height, width)
  -- About 30 ms, as is usual for speech and music.
  local size = rate > 24000 and 1024 or rate > 12000 and 512 or 256
  if #samples < size then samples = samples:pad { { 0, size - #samples } } end
  local hop = math.max(math.floor(size / 8), math.ceil(#samples / (FRAMES_PER_PIXEL * width)))
  local power = require("kerf.audio").spectrogram(samples, { size = size, hop = hop })
  power = cells.resample(power:transpose():flip():unsqueeze(3), height, width)
  local loudest = math.max(statistics.of(power).high or 0, 1e-30)
  return (power / loudest):maximum(10 ^ (QUIETEST / 10)):log() * (10 / math.log(10))
end

---@param t any
---@param style kerf.picture.Style
---@return kerf.picture.Sound
function sound.of(t, style)
  if kerf.type(t) ~= "tensor" or t:rank() < 1 or t:rank() > 2 or t:count() == 0 then
    local given = kerf.type(t) and format.heading(t) or "a " .. type(t)
    error("with a rate it needs sound, as [frames] or [frames, channels], not " .. given, 0)
  end
  local samples, rate = t:to("cpu"):cast "f32", assert(style.rate)
  if t:rank() == 2 then samples = samples:mean(2) end
  if t:dtype() == "u8" then samples:sub(128, { out = samples }) end
  samples:div(FULL_SCALE[t:dtype()] or 1, { out = samples })
  local found = statistics.of(samples)
  local peak = math.max(-(found.low or 0), found.high or 0)
  return {
    title = ("%s, %.0f Hz, %.2f s"):format(format.heading(t), rate, #t / rate),
    waveform = { y = samples },
    frames = { low = 1, high = #t },
    seconds = { low = 0, high = #t / rate },
    amplitude = peak > 0 and { low = -peak, high = peak } or { low = -1, high = 1 },
    kilohertz = { low = 0, high = rate / 2000 },
    decibels = { low = style.low or QUIETEST, high = style.high or 0 },
    spectrogram = function(height, width) return spectrogram(samples, rate, height, width) end,
  }
end

return sound
