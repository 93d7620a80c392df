--- Named columns as aligned text under their headers.
local dates = require "kerf.dates"
local frame = require "kerf.frame"
local grid = require "kerf.grid"
local text = require "kerf.text"

local sheet = {}

local MOST_ROWS, END_ROWS, MOST_COLUMNS, WIDEST_CELL, BLOCK_CELLS = 20, 5, 40, 28, 2 ^ 14

--- The text of some of a column's cells. A position of 0 is a gap.
---@param column any
---@param rows integer[]
---@param widest number
---@return string[]
local function cells_of(column, rows, widest)
  local kind, values, has_times = frame.type_of(column), {}, false
  for i, row in ipairs(rows) do
    values[i] = math.max(row, 1)
  end
  if kind ~= "text" then values = column:take(values):totable() end
  for i, value in ipairs(values) do
    if kind == "text" then values[i] = text.name(tostring(column[value]), widest) end
    if kind == "date" then values[i] = dates.text(value) end
    has_times = has_times or kind == "date" and #values[i] > 10
  end
  if kind ~= "text" and kind ~= "date" then grid.format_column(values, kind) end
  for i, row in ipairs(rows) do
    values[i] = row == 0 and "..." or has_times and #values[i] == 10 and values[i] .. " 00:00:00" or values[i]
  end
  return values
end

--- A column's header and cells, and how to set them.
---@class kerf.sheet.Column
---@field [integer] string
---@field width integer
---@field is_text boolean

---@param header string
---@param cells string[]
---@param is_text boolean
---@return kerf.sheet.Column
local function set_column(header, cells, is_text)
  local column = { header, width = text.width(header), is_text = is_text }
  for i, cell in ipairs(cells) do
    column[i + 1], column.width = cell, math.max(column.width, text.width(cell))
  end
  return column
end

--- The rows' numbers, then as many of the columns as fit.
---@param columns any[]
---@param names string[]
---@param rows integer[]
---@param width number
---@return kerf.sheet.Column[]
local function set_columns(columns, names, rows, width)
  local numbers, is_whole = {}, width == math.huge
  for i, row in ipairs(rows) do
    numbers[i] = row == 0 and "..." or ("%d"):format(row)
  end
  local set, widest = { set_column("", numbers, false) }, is_whole and width or WIDEST_CELL
  local used = set[1].width
  for i, column in ipairs(columns) do
    local header = text.name(frame.label(names, i), widest)
    local next_column = set_column(header, cells_of(column, rows, widest), type(column) == "table")
    used = used + 2 + next_column.width
    if used > width and i > 1 then break end
    set[i + 1] = next_column
  end
  return set
end

---@param set kerf.sheet.Column[]
---@param first integer 1 for the header too
---@return string
local function lines_of(set, first)
  local lines = {}
  for line = first, #set[1] do
    local cells = {}
    for i, column in ipairs(set) do
      local cell = column[line]
      cells[i] = i == #set and column.is_text and cell or text.pad(cell, column.width, not column.is_text)
    end
    lines[#lines + 1] = table.concat(cells, "  ")
  end
  return table.concat(lines, "\n")
end

---@param rows integer
---@param columns any[]
---@return string
local function heading(rows, columns) return text.count(rows, "row") .. ", " .. text.count(#columns, "column") end

--- The first and last rows of the columns that fit, then the names of the others.
---@param value table
---@param width integer
---@return string
function sheet.text(value, width)
  local columns, names, rows = frame.checked_columns(value)
  local set, others = set_columns(columns, names, text.ends(rows, MOST_ROWS, END_ROWS), width), {}
  for i = #set, math.min(#columns, #set + MOST_COLUMNS) do
    others[#others + 1] = i < #set + MOST_COLUMNS and text.name(frame.label(names, i), WIDEST_CELL) or "..."
  end
  local rest = ("and %d more: %s"):format(#columns - #set + 1, table.concat(others, ", "))
  return heading(rows, columns) .. "\n" .. lines_of(set, 1) .. (others[1] and "\n" .. text.wrap(rest, width, "") or "")
end

--- Hands on the text of every cell.
---@param value table
---@param write fun(part: string)
function sheet.write(value, write)
  local columns, names, count = frame.checked_columns(value)
  local step = math.ceil(BLOCK_CELLS / math.max(1, #columns))
  write(heading(count, columns))
  for first = 1, math.max(1, count), step do
    local rows = {}
    for row = first, math.min(count, first + step - 1) do
      rows[#rows + 1] = row
    end
    write("\n" .. lines_of(set_columns(columns, names, rows, math.huge), first == 1 and 1 or 2))
  end
end

return sheet
