--- What `plot` was given, as series on shared axes.
local format = require "kerf.format"
local frame = require "kerf.frame"
local kerf = require "kerf"
local panels = require "kerf.picture.panels"
local statistics = require "kerf.statistics"
local text = require "kerf.text"

local chart = {}

local MOST_SERIES = 12

---@class kerf.picture.Chart
---@field series kerf.picture.Series[]
---@field x kerf.picture.Axis
---@field y kerf.picture.Axis
---@field kind "line"|"scatter"
---@field title string?
---@field xlabel string?
---@field ylabel string?
---@field note string?

---@param value any
---@return boolean
local function is_numbers(value) return type(value) == "table" and type(value[1]) == "number" end

--- Whether the argument after the first is the y values, and not the options.
---@param value any
---@return boolean
function chart.is_data(value)
  if type(value) ~= "table" then return value ~= nil end
  for key, item in pairs(value) do
    if type(key) == "number" or kerf.type(item) or is_numbers(item) then return true end
  end
  return false
end

---@param value any
---@param what string
---@return kerf.Tensor
local function tensor_of(value, what)
  if kerf.type(value) == "tensor" then return value end
  if is_numbers(value) then return kerf.tensor(value, "f64") end
  error(panels.not_a_tensor(value, what), 0)
end

--- Adds a vector, or each column of a matrix.
---@param list kerf.picture.Series[]
---@param t kerf.Tensor
---@param name string?
---@param columns any[]? names for them
local function add_series(list, t, name, columns)
  if t:rank() < 1 or t:rank() > 2 then
    error(("%s is %s; it needs one axis, or columns"):format(name or "y", format.heading(t)), 0)
  end
  local count = t:rank() == 2 and t:size(2) or 1
  if #list + count > MOST_SERIES then
    local advice = count > #t and "; each column is a series, so transpose it" or "; choose some"
    error(("there are more than %d series%s"):format(MOST_SERIES, advice), 0)
  end
  for column = 1, count do
    local own = columns and columns[column] and text.name(tostring(columns[column]))
    own = own or count > 1 and (name or "column") .. " " .. column or name
    list[#list + 1] = { y = t:rank() == 2 and t:select(2, column) or t, name = own }
  end
end

---@param y any
---@param columns any[]?
---@return kerf.picture.Series[]
local function series_of(y, columns)
  local list = {}
  if type(y) ~= "table" or is_numbers(y) or type(y[1]) == "string" then
    add_series(list, tensor_of(y, "y"), nil, columns)
    return list
  end
  local count, entry = panels.entries_of(y)
  for i = 1, count do
    local name, value = entry(i)
    name = columns and columns[i] and text.name(tostring(columns[i])) or name
    add_series(list, tensor_of(value, name), name)
  end
  return list
end

---@param t kerf.Tensor
---@return kerf.Tensor
local function powers_of_ten(t) return t:cast("f64"):log() / math.log(10) end

--- The range of the finite values, and how many others there are.
---@param tensors kerf.Tensor[]
---@return kerf.picture.Axis
---@return number
local function axis_of(tensors)
  local low, high, left_out = math.huge, -math.huge, 0
  for _, t in ipairs(tensors) do
    local found = statistics.of(t)
    low, high = math.min(low, found.low or low), math.max(high, found.high or high)
    left_out = left_out + t:count() - found.finite
  end
  return low <= high and { low = low, high = high } or { low = 0, high = 0 }, left_out
end

---@param x any
---@param series kerf.picture.Series[]
---@return kerf.Tensor
local function places_of(x, series)
  x = tensor_of(x, "x")
  if x:rank() == 2 and x:size(2) == 1 then x = x:squeeze(2) end
  if x:rank() ~= 1 then error(("x is %s; it needs one axis"):format(format.heading(x)), 0) end
  for _, one in ipairs(series) do
    if #one.y ~= #x then
      error(("x has %s, but %s has %d"):format(text.count(#x, "value"), one.name or "y", #one.y), 0)
    end
  end
  return x
end

---@param x any nil for the indices
---@param y any
---@param style kerf.picture.Style
---@return kerf.picture.Chart
function chart.of(x, y, style)
  local series, logs = series_of(y, style.columns), tostring(style.log == true and "y" or style.log or "")
  if #series == 0 then error("there is no series to draw", 0) end
  local log_x, log_y, ys, xs, longest = logs:find "x", logs:find "y", {}, {}, 1
  x = x or frame.is(y) and select(3, panels.numbers_of(y)) or nil
  if style.dates == nil then style.dates = frame.is_dates(x) end
  if log_x and style.dates then error("an axis of dates can't be logarithmic", 0) end
  if log_y and math.min(style.low or 1, style.high or 1) <= 0 then
    error("on a log scale, low and high must be above 0", 0)
  end
  x = x and places_of(x, series)
  local x_kind = log_x and "log" or style.dates and "dates" or not (x and x:dtype():find "f") and "whole" or nil
  x = x and (log_x and powers_of_ten(x) or x:cast "f64"):to "cpu"
  for i, one in ipairs(series) do
    one.x, one.y = x or log_x and powers_of_ten(kerf.range(1, #one.y)) or nil, log_y and powers_of_ten(one.y) or one.y
    ys[i], xs[x and 1 or i], longest = one.y, one.x, math.max(longest, #one.y)
  end
  local across, bad_x = axis_of(xs)
  local up, bad_y = axis_of(ys)
  if #xs == 0 then across = { low = 1, high = longest } end
  across.kind, up.kind = x_kind, log_y and "log" or frame.is_dates(y) and "dates" or nil
  for _, bound in ipairs { "low", "high" } do
    local given = style[bound]
    up[bound] = given and (log_y and math.log(given) / math.log(10) or given) or up[bound]
  end
  if up.low > up.high then error(("every value is %s"):format(style.low and "below low" or "above high"), 0) end
  local function safe(words) return words and text.name(words, 200) end
  local why = logs ~= "" and "not finite, or not above 0" or "not finite"
  return {
    series = series,
    x = across,
    y = up,
    kind = style.kind or "line",
    title = safe(style.title),
    xlabel = safe(style.xlabel),
    ylabel = safe(style.ylabel),
    note = bad_x + bad_y > 0 and ("%s left out: %s"):format(text.count(bad_x + bad_y, "value"), why) or nil,
  }
end

return chart
