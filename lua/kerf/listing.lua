--- What `describe` gives for a table: a row for each column or tensor, which print under their headers.
local dates = require "kerf.dates"
local frame = require "kerf.frame"
local text = require "kerf.text"

local listing = {}

local MOST_ROWS = 100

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
function listing.text(rows, whole)
  if type(rows) ~= "table" or not headings[rows] then return nil end
  local kind, remarks, lines = LISTINGS[getmetatable(rows)], {}, { headings[rows] }
  local cells = { kind.headers }
  for _, i in ipairs(text.ends(#rows, whole and #rows or MOST_ROWS, 20)) do
    local place = #cells + 1
    cells[place] = { "..." }
    if i > 0 then
      cells[place], remarks[place] = kind.cells(rows[i], whole)
    end
  end
  for line in text.columns(cells, { false, false, true, true, true, true, true, true, true }):gmatch "[^\n]+" do
    lines[#lines + 1] = line .. (remarks[#lines] and "  " .. remarks[#lines] or "")
  end
  return table.concat(lines, "\n")
end

function Columns:__tostring() return listing.text(self, false) end
Tensors.__tostring = Columns.__tostring

--- Rows by position and by name.
---@param kind "kerf.columns"|"kerf.tensors"
---@param heading string
---@param names string[]
---@param describe fun(i: integer): table
---@return table
function listing.new(kind, heading, names, describe)
  local rows = {}
  for i, name in ipairs(names) do
    rows[i] = describe(i)
    rows[i].name = frame.label(names, i)
    if name ~= "" then rows[name] = rows[name] or rows[i] end
  end
  headings[rows] = heading
  return setmetatable(rows, LISTINGS[kind])
end

return listing
