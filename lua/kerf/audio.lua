--- Sound at other rates, and its spectra. These work on specs and in pipelines, as the ops under them do.
local kerf = require "kerf"
local polyphase = require("kerf.core").ported.polyphase

local audio = {}

local MOST = 2 ^ 24
local KAISER_BETA, ZERO_CROSSINGS = 5, 10

--- Raises an error at the line that called the public function.
---@param name string
---@param what string
---@param value any
---@return integer
local function counting_number(name, what, value)
  if type(value) ~= "number" or value % 1 ~= 0 or value < 1 or value > MOST then
    local given = type(value) == "number" and tostring(value) or type(value)
    error(("audio.%s: %s must be a whole number from 1 to %d, not %s"):format(name, what, MOST, given), 3)
  end
  return math.floor(value)
end

---@param name string
---@param options any
---@param keys string[]
local function check_options(name, options, keys)
  local usage = "{ " .. table.concat(keys, " =, ") .. " = }"
  if type(options) ~= "table" then error(("audio.%s: the options must be a table, %s"):format(name, usage), 3) end
  local known = {}
  for _, key in ipairs(keys) do known[key] = true end
  for key in pairs(options) do
    if not known[key] then
      error(("audio.%s: %q is not an option; it takes %s"):format(name, tostring(key), usage), 3)
    end
  end
end

---@param name string
---@param t any
local function check_samples(name, t)
  local kind = kerf.type(t) or type(t)
  if kind ~= "tensor" and kind ~= "spec" and kind ~= "stand-in" then
    error(("audio.%s: the samples must be a tensor, not a %s"):format(name, kind), 3)
  end
end

--- Gives what `body` does. An error from an op in it names the public function, at the line that called that.
---@param name string
---@param body fun(): kerf.Tensor
---@return kerf.Tensor
local function under_name(name, body)
  local ok, result = pcall(body)
  if ok then return result end
  if type(result) ~= "string" then error(result, 0) end
  error(("audio.%s: %s"):format(name, require("kerf.text").reason(result, true)), 3)
end

--- The f64 values from 0 up to, but without, `count`.
---@param count integer
---@return kerf.Tensor
local function ramp(count) return kerf.range(0, count - 1, 1, "i64"):cast "f64" end

--- A sinc under a Kaiser window, whose weights add up to `up`.
---@param up integer
---@param down integer
---@return kerf.Tensor
local function low_pass(up, down)
  local widest = math.max(up, down)
  local half = ZERO_CROSSINGS * widest
  local distance = ramp(2 * half + 1) - half
  -- The series of the Bessel function I0 reaches the last place of f64 by its 20th term.
  local across = distance / half
  local quarter_square = (1 - across * across) * (KAISER_BETA * KAISER_BETA / 4)
  local window = quarter_square / 400 + 1
  for k = 19, 1, -1 do window = quarter_square * window / (k * k) + 1 end
  local angle = distance * (math.pi / widest)
  local weights = kerf.where(distance:eq(0), 1, angle:sin() / angle) * window
  return weights * (up / weights:sum())
end

---@param t kerf.Tensor
---@param from integer
---@param to integer
---@return kerf.Tensor
function audio.resample(t, from, to)
  check_samples("resample", t)
  local down, up = counting_number("resample", "the old rate", from), counting_number("resample", "the new rate", to)
  local divisor, rest = down, up
  while rest > 0 do divisor, rest = rest, divisor % rest end
  up, down = math.floor(up / divisor), math.floor(down / divisor)
  local result = under_name("resample", function()
    return polyphase(t, up == down and { 1.0 } or low_pass(up, down), up, down)
  end)
  return result
end

--- A constant on the device of `t`. A pipeline moves its constants itself.
---@param constant kerf.Tensor
---@param t kerf.Tensor
---@return kerf.Tensor
local function beside(constant, t) return kerf.type(t) == "tensor" and constant:to(t:device()) or constant end

---@param t kerf.Tensor
---@param options { size: integer, hop: integer }
---@return kerf.Tensor
function audio.spectrogram(t, options)
  check_samples("spectrogram", t)
  check_options("spectrogram", options, { "size", "hop" })
  local size = counting_number("spectrogram", "the size", options.size)
  local hop = counting_number("spectrogram", "the hop", options.hop)
  if t:rank() ~= 1 then
    error(("audio.spectrogram: %s is not one channel; mix them first, with t:mean(2)"):format(tostring(t:spec())), 2)
  end
  local result = under_name("spectrogram", function()
    local real = t:dtype():find "f[13]" and "f32" or "f64"
    local hann = size == 1 and kerf.ones { 1 } or 0.5 - 0.5 * (ramp(size) * (2 * math.pi / size)):cos()
    local half = math.floor(size / 2)
    local frames = t:pad({ { half, half } }, { mode = "reflect" }):windows(size, hop)
    local spectrum = (frames:cast(real) * beside(hann:cast(real), t)):rfft(2)
    local re, im = spectrum:select(3, 1), spectrum:select(3, 2)
    return re * re + im * im
  end)
  return result
end

-- Slaney's scale has 15 mels up to 1,000 Hz, and then 27 for each factor of 6.4.
local KNEE_HZ, KNEE_MELS, LOG_STEP = 1000, 15, 1.8562979903656263 / 27

---@param options { rate: integer, size: integer, mels: integer }
---@return kerf.Tensor
function audio.melbank(options)
  check_options("melbank", options, { "rate", "size", "mels" })
  local rate = counting_number("melbank", "the rate", options.rate)
  local size = counting_number("melbank", "the size", options.size)
  local mels = counting_number("melbank", "the number of mels", options.mels)
  local result = under_name("melbank", function()
    local top = kerf.tensor({ rate / 2 / KNEE_HZ }, "f64")
    local top_mel = rate / 2 < KNEE_HZ and top * KNEE_MELS or top:log() / LOG_STEP + KNEE_MELS
    local mel = ramp(mels + 2) / (mels + 1) * top_mel
    local edges = kerf.where(mel:lt(KNEE_MELS), mel / KNEE_MELS, ((mel - KNEE_MELS) * LOG_STEP):exp()) * KNEE_HZ
    local low, peak, high = edges:narrow(1, 1, mels), edges:narrow(1, 2, mels), edges:narrow(1, 3, mels)
    local hz = ramp(math.floor(size / 2) + 1):unsqueeze(2) * (rate / size)
    local triangles = ((hz - low) / (peak - low)):minimum((high - hz) / (high - peak)):maximum(0)
    return (triangles * 2 / (high - low)):cast "f32"
  end)
  return result
end

return audio
