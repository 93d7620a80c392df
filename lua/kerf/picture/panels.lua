--- Decides what kind of picture each tensor makes, and how many pictures.
local format = require "kerf.format"
local frame = require "kerf.frame"
local kerf = require "kerf"
local statistics = require "kerf.statistics"
local text = require "kerf.text"

local panels = {}

local MOST_PANELS, MOST_SERIES = 64, 6

---@class kerf.picture.Panel
---@field title string
---@field kind "image"|"heat"|"line"|"none"
---@field data kerf.Tensor [height, width, channels], or [length, series] for lines
---@field names string[]? of the series
---@field dates kerf.Tensor? when each row of them was

--- Drops axes of size 1, but leaves a picture its two or three.
---@param t kerf.Tensor
---@return kerf.Tensor
local function squeezed(t)
  for axis = t:rank(), 1, -1 do
    if t:rank() > 3 and t:size(axis) == 1 and axis < t:rank() then t = t:squeeze(axis) end
  end
  if t:rank() == 3 and t:size(3) == 1 then return t:squeeze(3) end
  return t:rank() == 3 and #t == 1 and t:size(3) > 4 and t:squeeze(1) or t
end

--- Returns nothing for a stack of pictures.
---@param t kerf.Tensor
---@param kind string?
---@return string? kind
---@return kerf.Tensor? data
local function classify(t, kind)
  if t:count() == 0 or t:rank() == 0 then return "none", t end
  t = squeezed(t)
  local has_levels = t:dtype() == "u8" or t:dtype() == "u16"
  if t:rank() == 1 then
    if kind and kind ~= "line" then return kind, t:unsqueeze(1):unsqueeze(3) end
    return "line", t:unsqueeze(2)
  elseif t:rank() == 2 then
    local is_table = t:size(2) <= MOST_SERIES and #t > 16 * t:size(2)
    kind = kind or is_table and "line" or has_levels and "image" or "heat"
    return kind, kind == "line" and t or t:unsqueeze(3)
  elseif t:rank() == 3 and (kind or "image") == "image" then
    local is_large = t:size(2) >= 8
    if t:size(3) <= 4 and (kind or has_levels or t:size(3) >= 3 and is_large and #t >= 8) then return "image", t end
    if #t == 3 and (kind or is_large and t:size(3) >= 8) then return "image", t:permute { 2, 3, 1 } end
  end
end

--- A table's columns of numbers and their names, then its first column of dates.
---@param value table
---@return kerf.Tensor[]
---@return string[]
---@return kerf.Tensor?
function panels.numbers_of(value)
  local numbers, labels, dates = {}, {}, nil
  local columns, names = frame.checked_columns(value)
  for i, column in ipairs(columns) do
    if frame.is_dates(column) then
      dates = dates or column
    elseif kerf.type(column) then
      numbers[#numbers + 1], labels[#labels + 1] = column, text.name(frame.label(names, i))
    end
  end
  if #numbers == 0 then error("the table has no column of numbers", 0) end
  return numbers, labels, dates
end

--- Named columns make one panel, over their dates if those are in order.
---@param value table
---@param kind string?
---@return kerf.picture.Panel
local function panel_of_columns(value, kind)
  local columns, names, dates = panels.numbers_of(value)
  local title, is_line = text.count(#columns[1], "row"), (kind or "line") == "line"
  for i = #columns, 1, -1 do
    -- One more than is drawn, so that the picture tells of those left out.
    columns[i] = (i <= MOST_SERIES + 1 or not is_line) and columns[i]:cast "f64" or nil
  end
  local own_kind, data = classify(kerf.stack(columns, 2), kind or "line")
  local steps = dates and #dates > 1 and dates["2:"] - dates[":-2"]
  dates = steps and (steps:ge(0):all() or steps:le(0):all()) and dates or nil
  return { title = title, kind = own_kind, data = data, names = names, dates = dates }
end

--- The labels and tensors in a split result, a list or a table of names.
---@param list table
---@return integer count
---@return fun(i: integer): string, any
function panels.entries_of(list)
  if frame.is(list) then
    local columns, names = panels.numbers_of(list)
    return #columns, function(i) return names[i], columns[i] end
  end
  if #list > 0 then
    local names = format.names(list)
    return #list, function(i) return names[list[i]] or tostring(i), list[i] end
  end
  local keys = text.sorted_keys(list)
  return #keys, function(i) return text.name(tostring(keys[i])), list[keys[i]] end
end

--- What to say of a value that can't be drawn.
---@param value any
---@param label string
---@return string
function panels.not_a_tensor(value, label)
  local kind, advice = kerf.type(value) or type(value), ""
  if kind == "table" and type(value[1]) == "string" then return label .. " is text; kerf.codes numbers it" end
  if kind == "table" and #value == 0 and tonumber(label) then
    advice = "; if it is the second result of kerf.load, drop it with parentheses: (kerf.load(path))"
  end
  return ("%s is %s, not a tensor%s"):format(label, value == nil and "nil" or "a " .. kind, advice)
end

--- Returns the first panels, and how many there are in all.
---@param value kerf.Tensor|table
---@param kind string?
---@return kerf.picture.Panel[]
---@return number
function panels.of(value, kind)
  if frame.is(value) then return { panel_of_columns(value, kind) }, 1 end
  local found, total = {}, 0
  ---@param t any
  ---@param label string
  ---@param indices string[]
  local function add(t, label, indices)
    if kerf.type(t) ~= "tensor" then error(panels.not_a_tensor(t, label), 0) end
    local own_kind, data = classify(t, kind)
    if own_kind then
      local name = label .. (indices[1] and "[" .. table.concat(indices, ", ") .. "]" or "")
      local heading = indices[1] and "" or t:rank() == 0 and tostring(t) or format.heading(t)
      total = total + 1
      found[#found + 1] = { title = (name .. " " .. heading):match "^ ?(.-) ?$", kind = own_kind, data = data }
      return
    end
    local before = total
    for i = 1, #t do
      if #found >= MOST_PANELS and i > 1 then
        total = before + (total - before) / (i - 1) * #t
        return
      end
      indices[#indices + 1] = tostring(i)
      add(t:select(1, i), label, indices)
      indices[#indices] = nil
    end
  end
  if type(value) ~= "table" then
    add(value, "", {})
    return found, total
  end
  local count, entry = panels.entries_of(value)
  for i = 1, count do
    if #found >= MOST_PANELS then return found, total + count - i + 1 end
    local label, t = entry(i)
    add(t, label, {})
  end
  return found, total
end

--- The plots of one panel, one above the other.
---@class kerf.picture.Stack
---@field series kerf.picture.Series[]
---@field scales kerf.picture.Axis[]
---@field x kerf.picture.Axis

---@param panel kerf.picture.Panel
---@return kerf.picture.Axis
local function axis_along(panel)
  if panel.dates then return { low = panel.dates:min(), high = panel.dates:max(), kind = "dates" } end
  return { low = 1, high = #panel.data, kind = "whole" }
end

--- Each column has its own scale, which it shares with the same column of the other panels.
---@param list kerf.picture.Panel[]
---@param most integer columns
---@param style kerf.picture.Style
---@return table<integer, kerf.picture.Stack> stacks for the panels of lines
---@return string[] notes
function panels.stacks(list, most, style)
  local stacks, scales, notes = {}, {}, {}
  for i, panel in ipairs(list) do
    local columns = panel.kind == "line" and panel.data:size(2) or 0
    if columns > most then notes[1] = "only the first " .. text.count(most, "column") end
    for column = 1, math.min(most, columns) do
      stacks[i] = stacks[i] or { series = {}, scales = {}, x = axis_along(panel) }
      local y, scale = panel.data:select(2, column), scales[column] or { low = math.huge, high = -math.huge }
      local found = statistics.of(y)
      scale.low, scale.high =
        math.min(scale.low, found.low or scale.low), math.max(scale.high, found.high or scale.high)
      local names = style.columns or panel.names
      local name = names and text.name(tostring(names[column] or column))
      stacks[i].series[column] =
        { x = panel.dates, y = y, name = name or math.min(most, columns) > 1 and "column " .. column or nil }
      stacks[i].scales[column], scales[column] = scale, scale
    end
  end
  for _, scale in ipairs(scales) do
    local has_values = scale.low <= scale.high
    scale.low, scale.high = style.low or has_values and scale.low or 0, style.high or has_values and scale.high or 0
  end
  return stacks, notes
end

panels.MOST_SERIES = MOST_SERIES

return panels
