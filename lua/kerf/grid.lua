--- A tensor's values as aligned text. `text` reads only the corners of a large one, so it costs the same at any size.
local text = require "kerf.text"

local grid = {}

local WIDTH, MOST_COLUMNS, MOST_MATRICES = 80, 26, 4

--- `write` lines up this many values at a time.
local BLOCK_ELEMENTS = 2 ^ 14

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

---@param t kerf.Tensor
---@return integer
local function count_matrices(t)
  local matrices = 1
  for axis = 1, t:rank() - 2 do
    matrices = matrices * t:size(axis)
  end
  return matrices
end

--- Rows of values, among the lines of text that go between them.
---@param t kerf.Tensor
---@return (any[]|string)[]
local function read_lines(t)
  if t:rank() == 1 then return { read_row(t) } end
  local lines, matrices = {}, count_matrices(t)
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
---@return number least the size below which it would lose a value's first digit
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
  if largest == 0 then return "%.0f", 0 end
  if largest >= 1e10 or largest < 1e-3 then return "%.4e", 0 end
  local most = math.max(4, 3 - math.floor(require("kerf.versions").log10(largest)))
  local decimals, least = 0, 10 ^ -most
  for _, size in ipairs(sizes) do
    local zeros = ("%." .. most .. "f"):format(size):match "0*$"
    -- A value that only rounds to a whole number keeps its zeros.
    if size >= least then decimals = math.max(decimals, #zeros == most and size % 1 ~= 0 and most or most - #zeros) end
  end
  return "%." .. decimals .. "f", least
end

--- Turns the values into text, in place, and returns each column's width.
---@param rows any[][]
---@param dtype string
---@return integer[]
local function format_cells(rows, dtype)
  local widths, format, least = {}, nil, 0
  if dtype:find "f" then
    format, least = float_format(rows)
  end
  for _, row in ipairs(rows) do
    for column, value in ipairs(row) do
      local fits = format and (value == 0 or math.abs(value) >= least)
      row[column] = format and fits and format:format(value) or text.number(value, dtype, 3)
      widths[column] = math.max(widths[column] or 0, #row[column])
    end
  end
  return widths
end

--- Turns the values of one column into text, in place.
---@param values any[]
---@param dtype string
function grid.format_column(values, dtype) format_cells({ values }, dtype) end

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

---@param lines (any[]|string)[]
---@param dtype string
---@param choose fun(widths: integer[]): integer[] the columns to print
---@return string
local function line_up(lines, dtype, choose)
  local rows = {}
  for _, line in ipairs(lines) do
    rows[#rows + 1] = type(line) == "table" and line or nil
  end
  local widths = format_cells(rows, dtype)
  local columns = choose(widths)
  for i, line in ipairs(lines) do
    if type(line) == "table" then
      local cells = {}
      for place, column in ipairs(columns) do
        cells[place] = column == 0 and GAP or (" "):rep(widths[column] - #line[column]) .. line[column]
      end
      lines[i] = "  " .. table.concat(cells, "  ")
    end
  end
  return table.concat(lines, "\n")
end

---@param t kerf.Tensor with at least one axis and one element
---@return string
function grid.text(t)
  local function choose(widths) return choose_columns(widths, t:size(-1) <= MOST_COLUMNS) end
  return line_up(read_lines(t), t:dtype(), choose)
end

---@param widths integer[]
---@return integer[]
local function all_columns(widths) return text.ends(#widths, #widths, 0) end

--- Hands on the text of every element, with a line end before each line.
---@param t kerf.Tensor with at least one axis and one element
---@param write fun(part: string)
function grid.write(t, write)
  local lines, held, matrices, length = {}, 0, count_matrices(t), t:size(-1)
  local function flush()
    if #lines > 0 then write("\n" .. line_up(lines, t:dtype(), all_columns)) end
    lines, held = {}, 0
  end
  local function add_row(row)
    if length <= BLOCK_ELEMENTS then
      lines[#lines + 1], held = row:to("cpu"):totable(), held + length
      return held >= BLOCK_ELEMENTS and flush()
    end
    flush()
    write "\n"
    for first = 1, length, BLOCK_ELEMENTS do
      local part = row:narrow(1, first, math.min(BLOCK_ELEMENTS, length - first + 1))
      write(line_up({ part:to("cpu"):totable() }, t:dtype(), all_columns))
    end
  end
  for n = 1, matrices do
    local matrix, label = matrix_at(t:rank() == 1 and t:unsqueeze(1) or t, n, n == matrices)
    if t:rank() > 2 then lines[#lines + 1] = label end
    for row = 1, #matrix do
      add_row(matrix:select(1, row))
    end
  end
  flush()
end

return grid
