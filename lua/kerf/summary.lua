--- `describe`: a tensor in a few lines, or a row for each column or each tensor of a table.
local dates = require "kerf.dates"
local frame = require "kerf.frame"
local kerf = require "kerf"
local statistics = require "kerf.statistics"
local text = require "kerf.text"

local summary = {}

local MOST_ROWS, COMMONEST = 100, 3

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

--- A number with 4 significant digits, or with all its whole ones.
---@param value number|boolean|nil
---@param dtype string?
---@return string
local function figure(value, dtype)
  if value == nil then return "" end
  if
    type(value) == "number"
    and not (dtype or ""):find "^[iu]"
    and math.abs(value) >= 1e4
    and math.abs(value) < 1e15
  then
    return ("%.0f"):format(value)
  end
  return text.number(value, dtype, 4)
end

--- What takes the place of the figures in a row of text, booleans or dates.
---@param row kerf.ColumnDescription
---@return string?
local function remark_on(row)
  if row.type == "date" and row.quartiles then
    return ("%s to %s, median %s"):format(dates.text(row.min), dates.text(row.max), dates.text(row.quartiles[2]))
  end
  local parts = {}
  for i, item in ipairs(row.commonest or {}) do
    parts[i] = ("%s (%d)"):format(text.name(tostring(item.value), 16), item.count)
  end
  parts[#parts + 1] = (row.distinct or 0) > #parts and ("%d more"):format(row.distinct - #parts) or nil
  return parts[1] and table.concat(parts, ", ")
end

--- Each kind of listing is a metatable with its headers, and a function that gives a row's cells and any remark.
local Columns = { headers = { "column", "type", "missing", "mean", "min", "25%", "50%", "75%", "max" } }

---@param row kerf.ColumnDescription
---@param whole boolean
---@return string[], string?
function Columns.cells(row, whole)
  local cells = { text.name(row.name, whole and math.huge or 28), row.type, ("%d"):format(row.missing) }
  local remark, quartiles = remark_on(row), row.quartiles or {}
  if remark then return cells, remark end
  cells[4], cells[5], cells[9] = figure(row.mean), figure(row.min, row.type), figure(row.max, row.type)
  for i = 1, 3 do
    cells[5 + i] = figure(quartiles[i])
  end
  return cells
end

local Tensors = { headers = { "tensor", "spec", "NaNs", "infs", "mean", "min", "max" } }

---@param row table
---@param whole boolean
---@return string[]
function Tensors.cells(row, whole)
  local spec = ("%s[%s]"):format(row.dtype, table.concat(row.shape, ", "))
  local cells = { text.name(row.name, whole and math.huge or nil), spec, figure(row.nans), figure(row.infinities) }
  cells[5], cells[6], cells[7] = figure(row.mean), figure(row.min, row.dtype), figure(row.max, row.dtype)
  return cells
end

--- Scripts share these metatables, so they are sealed, and go by name.
local LISTINGS = { ["kerf.columns"] = Columns, ["kerf.tensors"] = Tensors }
Columns.__metatable, Tensors.__metatable = "kerf.columns", "kerf.tensors"

--- The line above each listing. It is kept apart, since any key might be a column's name.
local headings = setmetatable({}, { __mode = "k" })

--- The text of a listing that `describe` gave, or nil for any other value.
---@param rows any
---@param whole boolean
---@return string?
function summary.text(rows, whole)
  if type(rows) ~= "table" or not headings[rows] then return nil end
  local listing, remarks, lines = LISTINGS[getmetatable(rows)], {}, { headings[rows] }
  local cells = { listing.headers }
  for _, i in ipairs(text.ends(#rows, whole and #rows or MOST_ROWS, 20)) do
    local place = #cells + 1
    cells[place] = { "..." }
    if i > 0 then
      cells[place], remarks[place] = listing.cells(rows[i], whole)
    end
  end
  for line in text.columns(cells, { false, false, true, true, true, true, true, true, true }):gmatch "[^\n]+" do
    lines[#lines + 1] = line .. (remarks[#lines] and "  " .. remarks[#lines] or "")
  end
  return table.concat(lines, "\n")
end

function Columns:__tostring() return summary.text(self, false) end
Tensors.__tostring = Columns.__tostring

--- Rows by position and by name.
---@param listing table
---@param heading string
---@param names string[]
---@param describe fun(i: integer): table
---@return table
local function new_listing(listing, heading, names, describe)
  local rows = {}
  for i, name in ipairs(names) do
    rows[i] = describe(i)
    rows[i].name = frame.label(names, i)
    if name ~= "" then rows[name] = rows[name] or rows[i] end
  end
  headings[rows] = heading
  return setmetatable(rows, listing)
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
  return new_listing(Columns, heading, names, function(i) return describe_column(parts[i]) end)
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
  return new_listing(Tensors, heading, names, function(i) return describe_tensor(tensors[i]) end)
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
  return new_listing(Columns, text.count(rows, "row"), names, function(i) return describe_column(columns[i]) end)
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
