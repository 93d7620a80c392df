--- Decides what kind of picture each tensor makes, and how many pictures.
local format = require "kerf.format"
local kerf = require "kerf"
local text = require "kerf.text"

local panels = {}

local MOST_PANELS, MOST_SERIES = 64, 6

---@class kerf.picture.Panel
---@field title string
---@field kind "image"|"heat"|"line"|"none"
---@field data kerf.Tensor [height, width, channels], or [length, series] for lines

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

--- The labels and tensors in a split result, a list or a table of names.
---@param list table
---@return integer count
---@return fun(i: integer): string, any
local function entries_of(list)
  if #list > 0 then
    local names = format.names(list)
    return #list, function(i) return names[list[i]] or tostring(i), list[i] end
  end
  local keys = text.sorted_keys(list)
  return #keys, function(i) return text.name(tostring(keys[i])), list[keys[i]] end
end

--- Returns the first panels, and how many there are in all.
---@param value kerf.Tensor|table
---@param kind string?
---@return kerf.picture.Panel[]
---@return number
function panels.of(value, kind)
  local found, total = {}, 0
  ---@param t any
  ---@param label string
  ---@param indices string[]
  local function add(t, label, indices)
    if kerf.type(t) ~= "tensor" then error(("%s is a %s, not a tensor"):format(label, kerf.type(t) or type(t)), 0) end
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
  local count, entry = entries_of(value)
  for i = 1, count do
    if #found >= MOST_PANELS then return found, total + count - i + 1 end
    local label, t = entry(i)
    add(t, label, {})
  end
  return found, total
end

panels.MOST_SERIES = MOST_SERIES

return panels
