--- Where values lie along an axis, and which round ones to label.
local dates = require "kerf.dates"
local text = require "kerf.text"

local axis = {}

---@class kerf.picture.Scale
---@field low number
---@field high number

--- On a logarithmic axis, the ends and all values are powers of ten.
---@class kerf.picture.Axis: kerf.picture.Scale
---@field kind? "log"|"dates"|"whole"

---@class kerf.picture.Tick
---@field level number from 0 at the low end to 1 at the high one
---@field label string

local MOST_TICKS = 10

--- From 0 to 1, or nil for a value that is not finite.
---@param value number
---@param scale kerf.picture.Scale
---@return number?
function axis.level(value, scale)
  if value ~= value or math.abs(value) == math.huge then return nil end
  -- Halved, because the difference of two finite numbers may not be finite.
  local span = scale.high / 2 - scale.low / 2
  return span > 0 and math.max(0, math.min(1, (value / 2 - scale.low / 2) / span)) or 0.5
end

--- As `level` for each element, except that those off the scale lie outside 0 to 1, and NaN stays.
---@param values kerf.Tensor of f64
---@param scale kerf.picture.Scale
---@return kerf.Tensor
function axis.levels(values, scale)
  local span = scale.high / 2 - scale.low / 2
  return span > 0 and (values / 2 - scale.low / 2) / span or values * 0 + 0.5
end

--- The least of 1, 2 and 5 times a power of ten that is at least `wanted`.
---@param wanted number
---@return number
local function round_step(wanted)
  local power = 10 ^ math.floor(math.log(wanted) / math.log(10))
  return power * (wanted <= power and 1 or wanted <= 2 * power and 2 or wanted <= 5 * power and 5 or 10)
end

--- Values to label, each with its label.
---@alias kerf.picture.Marks { [1]: number, [2]: string }[]

---@param low number
---@param high number
---@param step number
---@param label fun(value: number): string
---@return kerf.picture.Marks
local function multiples(low, high, step, label)
  local marks = {}
  for n = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) do
    marks[#marks + 1] = { n * step, label(n * step + 0.0) }
  end
  return marks
end

---@param low number
---@param high number
---@param most integer
---@param least_step number
---@return kerf.picture.Marks
local function number_marks(low, high, most, least_step)
  local wanted, largest = math.max(high / most - low / most, least_step), math.max(-low, high)
  -- Floats are too coarse here for round numbers to mean anything.
  if wanted < 1e-300 or wanted > 1e300 or wanted < 1e-14 * largest then return {} end
  local step = round_step(wanted)
  local digits = math.max(6, math.ceil(math.log(largest / step) / math.log(10)) + 1)
  -- A sine that peaks at 0.9999 still gets its 1.
  local slack = high / 500 - low / 500
  return multiples(low - slack, high + slack, step, function(value) return text.number(value, nil, digits) end)
end

---@param low number
---@param high number
---@param most integer
---@return kerf.picture.Marks
local function log_marks(low, high, most)
  local function label(power) return text.number(10 ^ power) end
  if high - low > most / 3 then return multiples(low, high, math.ceil((high - low) / most), label) end
  local marks = {}
  local function add(value, name)
    local power = math.log(value) / math.log(10)
    marks[#marks + 1] = power >= low - 1e-9 and power <= high + 1e-9 and { power, name } or nil
  end
  for _, mark in ipairs(high - low < 1 and number_marks(10 ^ low, 10 ^ high, most, 0) or {}) do
    add(mark[1], mark[2])
  end
  for power = math.floor(low), high - low < 1 and -math.huge or high do
    for _, multiple in ipairs { 1, 2, 5 } do
      add(multiple * 10 ^ power, text.number(multiple * 10 ^ power))
    end
  end
  return marks
end

local CLOCK_STEPS = { 1, 2, 5, 15, 30, 60, 120, 300, 900, 1800, 3600, 7200, 10800, 21600, 43200 }

---@param low number
---@param high number
---@param most integer
---@return kerf.picture.Marks
local function date_marks(low, high, most)
  local wanted, last_day = (high - low) / most, nil
  for _, step in ipairs(CLOCK_STEPS) do
    -- A time comes with its day whenever that changes.
    local function label(seconds)
      local day, time = dates.full(seconds):match(step < 60 and "(.*) (.*)" or "(.*) (.*):")
      local is_same_day = day == last_day
      last_day = day
      return is_same_day and time or seconds % dates.DAY == 0 and day or day .. " " .. time
    end
    if step >= wanted then return multiples(low, high, step, label) end
  end
  for _, days in ipairs { 1, 2, 7, 14 } do
    if days * dates.DAY >= wanted then return multiples(low, high, days * dates.DAY, dates.text) end
  end
  local months = wanted / (30.5 * dates.DAY)
  months = months > 6 and 12 * math.max(1, round_step(months / 12)) or months > 3 and 6 or math.ceil(months)
  local first = dates.month_of(low)
  local marks =
    multiples(dates.start_of_month(first) < low and first + 1 or first, dates.month_of(high), months, tostring)
  for i, mark in ipairs(marks) do
    local start = dates.start_of_month(math.floor(mark[1] + 0.5))
    marks[i] = { start, dates.full(start):sub(1, months >= 12 and 4 or 7) }
  end
  return marks
end

--- The labels of an axis's two ends.
---@param along kerf.picture.Axis
---@return string
---@return string
function axis.ends(along)
  if along.kind == "dates" then return dates.text(along.low), dates.text(along.high) end
  if along.kind == "whole" then
    return ("%.0f"):format(math.ceil(along.low)), ("%.0f"):format(math.floor(along.high))
  end
  if along.kind == "log" then return text.span(10 ^ along.low, 10 ^ along.high) end
  return text.span(along.low, along.high)
end

---@param along kerf.picture.Axis
---@param most integer
---@return kerf.picture.Marks
local function marks_of(along, most)
  local low, high = along.low, along.high
  if low >= high then return {} end
  if along.kind == "log" then return log_marks(low, high, most) end
  if along.kind == "dates" and dates.is_valid(low) and dates.is_valid(high) then return date_marks(low, high, most) end
  return number_marks(low, high, most, along.kind == "whole" and 1 or 0)
end

--- As many round values as have room for their labels. Where no two have, the ends serve.
---@param along kerf.picture.Axis
---@param length number
---@param room_for fun(label: string): number how much of the length a label takes, with its gap
---@return kerf.picture.Tick[]
function axis.ticks(along, length, room_for)
  for most = MOST_TICKS, 2, -1 do
    local ticks, fits = {}, true
    for i, mark in ipairs(marks_of(along, most)) do
      ticks[i] = { level = axis.level(mark[1], along) or 0, label = mark[2] }
      local before = ticks[i - 1]
      fits = fits
        and not (before and (ticks[i].level - before.level) * length * 2 < room_for(mark[2]) + room_for(before.label))
    end
    if fits and #ticks >= 2 then return ticks end
  end
  local low, high = axis.ends(along)
  if along.low >= along.high or low == high then return { { level = 0.5, label = low } } end
  if along.kind == "whole" then
    local first, last = axis.level(math.ceil(along.low), along), axis.level(math.floor(along.high), along)
    return { { level = first, label = low }, { level = last, label = high } }
  end
  return { { level = 0, label = low }, { level = 1, label = high } }
end

return axis
