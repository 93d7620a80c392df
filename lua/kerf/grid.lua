--- A tensor's values as aligned text. Only the corners of a large one are read, so the cost is the same at any size.
local text = require "kerf.text"

local grid = {}

local WIDTH, MOST_COLUMNS, MOST_MATRICES = 80, 26, 4

local GAP = "..."

---@param vector kerf.Tensor
---@return any[]
local function read_row(vector)
  if #vector <= MOST_COLUMNS then return vector:to("cpu"):totable() end
  local half = math.floor(MOST_COLUMNS / 2)
  local row = read_row(vector:narrow(1, 1, half))
  for i, value in ipairs(read_row(vector:narrow(1, -half, half))) do
    row[half + i] = value
  end
  return row
end

--- The `n`th matrix in row-major order, and the slice expression that selects it.
---@param t kerf.Tensor
---@param n integer
---@param is_last boolean spares a division that floats can't do exactly
---@return kerf.Tensor
---@return string
local function matrix_at(t, n, is_last)
  local label, rest = ":, :", n - 1
  for axis = t:rank() - 2, 1, -1 do
    local size = t:size(axis)
    local index = is_last and size or rest % size + 1
    t, rest, label = t:select(axis, index), math.floor(rest / size), ("%d, %s"):format(index, label)
  end
  return t, "[" .. label .. "]"
end

--- Rows of values, among the lines of text that go between them.
---@param t kerf.Tensor
---@return (any[]|string)[]
local function read_lines(t)
  if t:rank() == 1 then return { read_row(t) } end
  local lines, matrices = {}, 1
  for axis = 1, t:rank() - 2 do
    matrices = matrices * t:size(axis)
  end
  local shown = matrices <= MOST_MATRICES and text.ends(matrices, matrices, 0) or { 1, 2, 0, matrices }
  for _, n in ipairs(shown) do
    if n == 0 then
      lines[#lines + 1] = GAP
    else
      local matrix, label = matrix_at(t, n, n == matrices)
      if t:rank() > 2 then lines[#lines + 1] = label end
      for _, row in ipairs(matrices == 1 and text.ends(#matrix, 20, 5) or text.ends(#matrix, 6, 2)) do
        lines[#lines + 1] = row == 0 and "  " .. GAP or read_row(matrix:select(1, row))
      end
    end
  end
  return lines
end

--- One format for all the floats, so that their points line up.
---@param rows any[][]
---@return string
local function float_format(rows)
  local sizes, largest = {}, 0
  for _, row in ipairs(rows) do
    for _, value in ipairs(row) do
      local size = math.abs(value)
      if size > 0 and size < math.huge then
        sizes[#sizes + 1], largest = size, math.max(largest, size)
      end
    end
  end
  if largest == 0 then return "%.0f" end
  if largest >= 1e10 or largest < 1e-3 then return "%.4e" end
  local most = math.max(4, 3 - math.floor(math.log(largest, 10)))
  local decimals = 0
  for _, size in ipairs(sizes) do
    local zeros = ("%." .. most .. "f"):format(size):match "0*$"
    -- A value that only rounds to a whole number keeps its zeros.
    decimals = math.max(decimals, #zeros == most and size % 1 ~= 0 and most or most - #zeros)
  end
  return "%." .. decimals .. "f"
end

--- Turns the values into text, in place, and returns each column's width.
---@param rows any[][]
---@param dtype string
---@return integer[]
local function format_cells(rows, dtype)
  local format, widths = dtype:find "f" and float_format(rows), {}
  for _, row in ipairs(rows) do
    for column, value in ipairs(row) do
      row[column] = format and value == value and format:format(value) or text.number(value, dtype)
      widths[column] = math.max(widths[column] or 0, #row[column])
    end
  end
  return widths
end

--- As many columns from each end as fit the page.
---@param widths integer[]
---@param all_read boolean
---@return integer[]
local function choose_columns(widths, all_read)
  for each_end = math.ceil(#widths / 2) + (all_read and 1 or 0), 1, -1 do
    local columns, used = text.ends(#widths, all_read and 2 * each_end or 0, each_end), 0
    for _, column in ipairs(columns) do
      used = used + 2 + (widths[column] or #GAP)
    end
    if used <= WIDTH then return columns end
  end
  return text.ends(#widths, 2, 1)
end

---@param t kerf.Tensor with at least one axis and one element
---@return string
function grid.text(t)
  local lines, rows = read_lines(t), {}
  for _, line in ipairs(lines) do
    rows[#rows + 1] = type(line) == "table" and line or nil
  end
  local widths = format_cells(rows, t:dtype())
  local columns = choose_columns(widths, t:size(-1) <= MOST_COLUMNS)
  for i, line in ipairs(lines) do
    if type(line) == "table" then
      local cells = {}
      for place, column in ipairs(columns) do
        cells[place] = column == 0 and GAP or text.pad(line[column], widths[column], true)
      end
      lines[i] = "  " .. table.concat(cells, "  ")
    end
  end
  return table.concat(lines, "\n")
end

return grid
