--- Reduces a series of any length to strokes on a grid of dots. Ops visit the elements, and Lua only the dots.
local axis = require "kerf.picture.axis"
local kerf = require "kerf"
local statistics = require "kerf.statistics"

local trace = {}

---@class kerf.picture.Series
---@field y kerf.Tensor
---@field x kerf.Tensor? of f64 on the CPU; by default the indices
---@field name string?

--- The axes, and the dots along each.
---@class kerf.picture.Area
---@field x kerf.picture.Axis
---@field y kerf.picture.Axis
---@field width integer
---@field height integer

--- Points to join, as x, y, x, y and so on, in dots from the top left. One point alone is a dot.
---@alias kerf.picture.Stroke number[]

--- More points than this, out of order along x, are drawn without the lines between them.
local MOST_JOINED = 2 ^ 14
local BLOCK_ELEMENTS, NAN = 2 ^ 17, 0 / 0

--- Returns strokes, and a function that adds a point to the last. A point that is not finite ends that stroke.
---@param area kerf.picture.Area
---@return kerf.picture.Stroke[]
---@return fun(x: number, y: number)
local function new_pen(area)
  local strokes, is_down = {}, false
  return strokes,
    function(x, y)
      local across, up = axis.level(x, area.x), axis.level(y, area.y)
      if across and up then
        strokes[#strokes + 1] = not is_down and {} or nil
        local stroke = strokes[#strokes]
        stroke[#stroke + 1], stroke[#stroke + 2] = across * (area.width - 1), (1 - up) * (area.height - 1)
      end
      is_down = across ~= nil and up ~= nil
    end
end

--- The last index whose x is at most `bound`.
---@param x kerf.Tensor? in rising order
---@param count integer
---@param bound number
---@return integer
local function last_within(x, count, bound)
  if not x then return math.min(count, math.floor(bound)) end
  local low, high = 0, count
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if x[middle] <= bound then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

--- Each column of dots gets its first, least, greatest and last value, so that a lone spike shows.
---@param x kerf.Tensor? in rising order
---@param y kerf.Tensor
---@param area kerf.picture.Area
---@return kerf.picture.Stroke[]
local function envelope(x, y, area)
  local strokes, add = new_pen(area)
  local function x_at(column)
    local share = column / math.max(1, area.width - 1)
    return area.x.low * (1 - share) + area.x.high * share
  end
  local done = x and last_within(x, #y, -math.huge) or 0
  for column = 0, area.width - 1 do
    local last = last_within(x, #y, column < area.width - 1 and x_at(column + 0.5) or area.x.high)
    if last > done then
      local part = y:narrow(1, done + 1, last - done)
      local found, ends = statistics.of(part), part:slice("::?", math.max(1, #part - 1)):cast("f64"):to "cpu"
      for _, value in ipairs { ends[1], found.low or NAN, found.high or NAN, ends[-1] } do
        add(x_at(column), value)
      end
      done = last
    end
  end
  return strokes
end

--- Each dot that any point falls on, once.
---@param series kerf.picture.Series
---@param area kerf.picture.Area
---@return kerf.picture.Stroke[]
function trace.points(series, area)
  local width, count = area.width, #series.y
  local covered, strokes = kerf.zeros({ width * area.height }, "bool"), {}
  for first = 1, count, BLOCK_ELEMENTS do
    local length = math.min(BLOCK_ELEMENTS, count - first + 1)
    local x = series.x and series.x:narrow(1, first, length) or kerf.range(first, first + length - 1, 1, "f64")
    local across = axis.levels(x, area.x)
    local up = axis.levels(series.y:narrow(1, first, length):to("cpu"):cast "f64", area.y)
    local dots = ((1 - up) * (area.height - 1)):round() * width + (across * (width - 1)):round() + 1
    covered:put(dots:filter(across:clamp(0, 1):eq(across):band(up:clamp(0, 1):eq(up))):cast "i64", true)
  end
  for i, dot in ipairs(kerf.range(0, #covered - 1):filter(covered):totable()) do
    strokes[i] = { dot % width, math.floor(dot / width) }
  end
  return strokes
end

--- The points, joined in order.
---@param series kerf.picture.Series
---@param area kerf.picture.Area
---@return kerf.picture.Stroke[]
function trace.line(series, area)
  local x, y = series.x, series.y
  if #y > 2 * area.width then
    if x and x[1] > x[-1] then
      x, y = x:flip(), y:flip()
    end
    if not x or x["2:"]:ge(x[":-2"]):all() then return envelope(x, y, area) end
    if #y > MOST_JOINED then return trace.points(series, area) end
  end
  local strokes, add = new_pen(area)
  local places = x and x:totable() or {}
  for i, value in ipairs(y:cast("f64"):to("cpu"):totable()) do
    add(places[i] or i, value)
  end
  return strokes
end

--- Calls `visit` with each dot under the strokes.
---@param strokes kerf.picture.Stroke[]
---@param visit fun(x: integer, y: integer)
function trace.each_dot(strokes, visit)
  for _, stroke in ipairs(strokes) do
    local x, y = stroke[1], stroke[2]
    for i = 1, #stroke, 2 do
      local dx, dy = stroke[i] - x, stroke[i + 1] - y
      local steps = math.max(1, math.ceil(math.max(math.abs(dx), math.abs(dy)) - 1e-9))
      for step = 1, steps do
        visit(math.floor(x + dx * step / steps + 0.5), math.floor(y + dy * step / steps + 0.5))
      end
      x, y = stroke[i], stroke[i + 1]
    end
  end
end

return trace
