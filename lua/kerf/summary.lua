--- `describe`: a tensor in a few lines, or a row for each column or each tensor of a table.
local dates = require "kerf.dates"
local frame = require "kerf.frame"
local kerf = require "kerf"
local listing = require "kerf.listing"
local statistics = require "kerf.statistics"
local text = require "kerf.text"

local summary = {}

local COMMONEST = 3

--- What a table's reader would take for a missing number.
local MISSING = { [""] = true, NA = true, ["N/A"] = true, ["#N/A"] = true, ["<NA>"] = true }
for word in ("NULL null None NaT nan NaN"):gmatch "%S+" do
  MISSING[word] = true
end

--- The names of a matrix's columns, where the command has read them from a file.
---@type table<kerf.Tensor, string[]>
summary.column_names = setmetatable({}, { __mode = "k" })

--- f64 can't hold every integer, so those get their extremes from the tensor itself.
---@param t kerf.Tensor
---@return kerf.Statistics
local function statistics_of(t)
  local found = statistics.of(t)
  if found.min and not t:dtype():find "f" then
    found.min, found.max = t:min(), t:max()
  end
  return found
end

local Description = {}

---@return string
function Description:__tostring()
  local memory = { text.bytes(self.bytes), self.view and "a view" or "its own" }
  memory[#memory + 1] = self.contiguous and "contiguous" or "not contiguous"
  memory[#memory + 1] = not self.writable and "read-only" or nil
  local rows = {
    { "shape", ("%s, %s"):format(tostring(self.shape), text.count(self.count, "element")) },
    { "dtype", self.dtype },
    { "device", self.device },
    { "memory", table.concat(memory, ", ") },
  }
  for _, key in ipairs { "min", "max", "mean" } do
    local value, dtype = self[key], key ~= "mean" and self.dtype or nil
    if value ~= nil then rows[#rows + 1] = { key, self.dates and dates.text(value) or text.number(value, dtype) } end
  end
  rows[#rows + 1] = { "NaNs", ("%d"):format(self.nans) }
  if self.infinities > 0 then rows[#rows + 1] = { "infinities", ("%d"):format(self.infinities) } end
  return text.columns(rows)
end

---@param t kerf.Tensor
---@return kerf.Description
local function describe_tensor(t)
  local found = statistics_of(t)
  return setmetatable({
    shape = t:shape(),
    count = t:count(),
    dtype = t:dtype(),
    device = t:device(),
    bytes = t:nbytes(),
    view = t:is_view(),
    contiguous = t:is_contiguous(),
    writable = t:is_writable(),
    min = found.min,
    max = found.max,
    mean = found.mean,
    nans = found.nans,
    infinities = found.infinities,
    dates = frame.is_dates(t) or nil,
  }, { __tostring = Description.__tostring }) -- a shared metatable would let a mod plant a metamethod
end

---@param strings string[]
---@return kerf.ColumnDescription
local function describe_text(strings)
  local counts, distinct, missing, commonest = {}, {}, 0, {}
  for _, item in ipairs(strings) do
    if MISSING[item] then
      missing = missing + 1
    else
      distinct[#distinct + 1] = not counts[item] and item or nil
      counts[item] = (counts[item] or 0) + 1
    end
  end
  -- Of values that are equally common, the earlier comes first.
  for _, item in ipairs(distinct) do
    local place = #commonest + 1
    while place > 1 and commonest[place - 1].count < counts[item] do
      place = place - 1
    end
    if place <= COMMONEST then table.insert(commonest, place, { value = item, count = counts[item] }) end
    commonest[COMMONEST + 1] = nil
  end
  return { type = "text", missing = missing, distinct = #distinct, commonest = commonest }
end

---@param column any
---@return kerf.ColumnDescription
local function describe_column(column)
  if type(column) == "table" then return describe_text(column) end
  local found = statistics_of(column)
  local row =
    { type = frame.type_of(column), missing = found.nans, min = found.min, max = found.max, mean = found.mean }
  if row.type == "bool" then
    local trues = column:count() > 0 and column:sum() or 0
    row.commonest = { { value = true, count = trues }, { value = false, count = column:count() - trues } }
    if trues < column:count() - trues then row.commonest = { row.commonest[2], row.commonest[1] } end
  elseif found.min then
    local values = column:to("cpu"):cast "f64"
    row.quartiles = values:quantile({ 0.25, 0.5, 0.75 }, nil, { skipnan = true }):totable()
    values:free()
  end
  return row
end

--- A row for each index of the one axis that is left.
---@param t kerf.Tensor
---@param axes any
---@return table
local function describe_along(t, axes)
  local kept, is_named = {}, {}
  for _, axis in ipairs(type(axes) == "table" and axes or { axes }) do
    local position = type(axis) == "number" and axis % 1 == 0 and (axis < 0 and t:rank() + 1 + axis or axis)
    if not position or position < 1 or position > t:rank() then
      error(("%s has no axis %s"):format(tostring(t:spec()), text.name(tostring(axis))), 0)
    end
    if is_named[position] then error(("axis %d is named twice"):format(position), 0) end
    is_named[position] = true
  end
  for axis = 1, t:rank() do
    kept[#kept + 1] = not is_named[axis] and axis or nil
  end
  if #kept > 1 then
    local advice = "%s would keep %d axes; name all but one, as in t:describe { 1, 2 } for an image's channels"
    error(advice:format(tostring(t:spec()), #kept), 0)
  end
  -- Each part may pass a limit on the work of one call that the whole does not.
  if t:count() > 0 then t:min() end
  local parts, names = kept[1] and t:unstack(kept[1]) or { t }, {}
  for i = 1, #parts do
    names[i] = kept[1] == 2 and (summary.column_names[t] or {})[i] or ""
  end
  local heading = text.count(parts[1] and parts[1]:count() or 0, "value") .. " each"
  return listing.new("kerf.columns", heading, names, function(i) return describe_column(parts[i]) end)
end

--- The tensors of a checkpoint, a split or a list.
---@param value table
---@return table
local function describe_tensors(value)
  local tensors, names = frame.columns(value)
  local count, bytes = 0, 0
  if #value == 0 then names = text.sorted_keys(value) end
  for i, name in ipairs(names) do
    tensors[i], names[i] = #value == 0 and value[name] or tensors[i], tostring(name)
    if kerf.type(tensors[i]) ~= "tensor" then
      error(("%s is a %s, not a tensor"):format(text.name(frame.label(names, i)), type(tensors[i])), 0)
    end
    count, bytes = count + tensors[i]:count(), bytes + tensors[i]:nbytes()
  end
  local heading = ("%s, %s, %s"):format(text.count(#names, "tensor"), text.count(count, "element"), text.bytes(bytes))
  return listing.new("kerf.tensors", heading, names, function(i) return describe_tensor(tensors[i]) end)
end

---@param value table
---@return boolean
local function has_text(value)
  for _, item in pairs(value) do
    if type(item) == "table" and type(item[1]) == "string" then return true end
  end
  return false
end

---@param value any
---@param axes any
---@return table
local function describe(value, axes)
  if type(value) == "table" and type(value[1]) == "number" then value = kerf.tensor(value) end
  if type(value) ~= "table" then
    if kerf.type(value) ~= "tensor" then
      error("needs a tensor with data, not a " .. (kerf.type(value) or type(value)), 0)
    end
    if not value:is_alive() then error("the tensor has been freed", 0) end
    return axes == nil and describe_tensor(value) or describe_along(value, axes)
  end
  if axes ~= nil then error("a table takes no axis: each of its columns or tensors gets a row", 0) end
  if type(value[1]) == "string" then value = frame.new { value } end
  if not (frame.is(value) or has_text(value)) then return describe_tensors(value) end
  local columns, names, rows = frame.checked_columns(value)
  return listing.new("kerf.columns", text.count(rows, "row"), names, function(i) return describe_column(columns[i]) end)
end

--- Must be reached from the user's code through tail calls alone.
---@param value any
---@param axes (integer|integer[])?
---@return table
function summary.describe(value, axes)
  local ok, result = pcall(describe, value, axes)
  if ok then return result end
  error("describe: " .. text.reason(result, true), 2)
end

return summary
