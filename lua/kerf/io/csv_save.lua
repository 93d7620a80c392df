--- Writes a matrix, or columns of numbers, dates and text, as a table.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local frame = require "kerf.frame"
local kerf = require "kerf"
local layout = require "kerf.io.csv_layout"
local need = require "kerf.need"
local streams = require("kerf.core").streams

local csv_save = {}

--- The least magnitude that rounds to infinity.
local HALF_OVERFLOWS = { f16 = 2 ^ 16 - 2 ^ 4, bf16 = 2 ^ 128 - 2 ^ 119 }
local BLOCK_CELLS, DAY = 2 ^ 17, 86400

--- A dtype as the codec takes it. Half floats pass through a wider type.
---@param dtype string
---@param wide string
---@return { dtype: string, width: integer, overflow: number? }
function csv_save.type_of(dtype, wide)
  local stored = HALF_OVERFLOWS[dtype] and wide or dtype
  return { dtype = stored, width = check.WIDTH[stored], overflow = HALF_OVERFLOWS[dtype] }
end

local PROBLEMS = {
  string = "%s must be text without NUL bytes, not %s",
  formula = "a spreadsheet could run part of %s, %s, as a formula; change it, or pass { guard = false }",
  tab = "%s, %s, has a tab and a line end, and would read as several rows; save it as .csv",
  date = "%s, %s, is not a time in the years 0 to 9999; leave it out of `dates`",
}

--- A header is known by a name after its first cell, and by one over a column of values. If it lacks either, this
--- gives the empty name that an apostrophe must stand for.
---@param names any[]
---@param types table[]? of columns that may be text
---@return integer?
local function name_to_guard(names, types)
  local unnamed, has_named, has_later = nil, false, #names == 1 and names[1] ~= ""
  for column, name in ipairs(names) do
    local has_values = not types or types[column].dtype ~= nil
    unnamed, has_named = has_values and column or unnamed, has_named or has_values and name ~= ""
    has_later = has_later or column > 1 and name ~= ""
  end
  if unnamed and unnamed > 1 and not has_named then return unnamed end
  return not has_later and #names or nil
end

---@param codec table
---@param sink kerf.io.Stream
---@param plan table
---@param names any[]
---@param column_types table[]?
local function write_header(codec, sink, plan, names, column_types)
  if #names ~= plan.columns then check.fail("`columns` has %d names for %d columns", #names, plan.columns) end
  local cells, types, as_text = {}, {}, {}
  for column, name in ipairs(names) do
    cells[column], types[column] = { name }, as_text
  end
  plan.guarded_name = name_to_guard(names, column_types)
  local problem, _, column = codec.write_columns(sink, plan, cells, types, 1, 1)
  if problem then check.fail(PROBLEMS[problem], "the name of column " .. column, check.quote(names[column])) end
end

---@param codec table
---@param sink kerf.io.Stream
---@param plan table
---@param tensor kerf.Tensor
---@param progress function?
local function write_matrix(codec, sink, plan, tensor, progress)
  local column, dtype, wide = 0, tensor:dtype(), plan.type.dtype
  for bytes in blocks.strings({ tensor }, blocks.meter({ tensor }, progress)) do
    local widened = dtype == wide and bytes or kerf.frombytes(bytes, { #bytes / 2 }, dtype):cast(wide):bytes()
    column = codec.write_matrix(sink, plan, widened, column)
  end
end

--- Whether a reader would ask if the first row, such as 2020, 2021, is a header. A decimal mark in it settles that.
---@param codec table
---@param plan table
---@param tensor kerf.Tensor
---@return boolean
local function starts_like_names(codec, plan, tensor)
  if #tensor == 0 or plan.columns == 1 then return false end
  local first = tonumber(tensor:get(1, 1))
  if not first or first % 1 ~= 0 or first ~= 0 and (first < 1900 or first > 2100) then return false end
  local start = streams.buffer()
  write_matrix(codec, start, plan, tensor:narrow(1, 1, math.min(#tensor, 2)))
  local reading = { delimiter = plan.delimiter, start = 0, skipped = 0, longest_cell = 2 ^ 20 }
  local is_clear, reason = pcall(layout.complete, codec, start, reading, {}, "csv")
  start:close()
  if not is_clear and not tostring(reason):find "names the columns" then error(reason, 0) end
  return not is_clear
end

--- The columns in order, and their names if they have any.
---@param value table
---@return any[], string[]?
local function list_columns(value)
  local columns, names = frame.columns(value)
  for key in pairs(value) do
    if type(key) ~= "string" and not columns[key] then
      check.fail("a column's key must be its name or its position, not %s", check.quote(key))
    end
  end
  if #columns == 0 then check.fail "the table has no columns" end
  return columns, (table.concat(names) ~= "" or rawget(value, "")) and names or nil
end

--- Checks the columns, turns any array of numbers into a tensor, and gives their types.
---@param columns any[]
---@param names string[]?
---@param dates (string|integer)[]? by default, those that were loaded as dates
---@return table[]
local function type_columns(columns, names, dates)
  local types, unused = {}, check.set_of(dates or {})
  for i, column in ipairs(columns) do
    local key = names and names[i] ~= "" and names[i] or i
    if type(column) == "table" and #column > 0 and type(column[1]) ~= "string" then column = kerf.tensor(column) end
    local is_tensor = streams.is_tensor(column)
    if not (is_tensor and #column:shape() == 1 or type(column) == "table") then
      check.fail("column %s must be a tensor of one axis or an array of strings, not %s", check.quote(key),
        check.quote(column))
    end
    if #column ~= #columns[1] then
      check.fail("column %s has %d rows, but the first has %d", check.quote(key), #column, #columns[1])
    end
    local is_date = is_tensor and (unused[key] or unused[i] or not dates and frame.is_dates(column))
    columns[i], types[i] = column, is_tensor and csv_save.type_of(is_date and "f64" or column:dtype(), "f32") or {}
    types[i].is_date, unused[key], unused[i] = is_date, nil, nil
    types[i].has_time = is_date and (column:cast "f64" % DAY):gt(0):any()
  end
  if next(unused) then check.fail("`dates` has %s, which is not a column", check.quote((next(unused)))) end
  return types
end

---@param codec table
---@param sink kerf.io.Stream
---@param plan table
---@param value table
---@param options table
local function save_columns(codec, sink, plan, value, options)
  local columns, names = list_columns(value)
  names, plan.columns = options.columns or names, #columns
  local types, tensors = type_columns(columns, names, options.dates), {}
  if names then write_header(codec, sink, plan, names, types) end
  for i, column in ipairs(columns) do
    tensors[#tensors + 1] = types[i].dtype and column or nil
    if not (names or types[i].dtype) and #column > 0 and #tensors == 0 and i == #columns then
      check.fail "columns of text alone need names, or their first row would read as the header; pass `columns`"
    end
  end
  plan.rows = #columns[1]
  streams.charge(plan.rows * 1.0 * (#columns - #tensors), 0)
  local meter, step = blocks.meter(tensors, options.progress), math.ceil(BLOCK_CELLS / #columns)
  for first = 1, plan.rows, step do
    local count, parts, bytes = math.min(step, plan.rows - first + 1), {}, 0
    for i, column in ipairs(columns) do
      parts[i] = types[i].dtype and column:narrow(1, first, count):to("cpu"):cast(types[i].dtype):bytes() or column
      bytes = bytes + (types[i].dtype and count * check.WIDTH[column:dtype()] or 0)
    end
    local problem, row, i = codec.write_columns(sink, plan, parts, types, first, first + count - 1)
    if problem then
      local place = ("row %d of column %s"):format(row, check.quote(names and names[i] or i))
      check.fail(PROBLEMS[problem], place, check.quote(columns[i][row]))
    end
    meter(bytes)
  end
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
---@param format string
function csv_save.save(sink, value, options, format)
  local codec = need.part("csv", "writing CSV")
  local usual = format == "csv" and options.decimal == "," and ";" or layout.DELIMITERS[format].usual
  local plan = { delimiter = options.delimiter or usual, decimal = options.decimal, guard = options.guard }
  if plan.delimiter == plan.decimal then check.fail "the delimiter and the decimal mark can't both be commas" end
  local only = type(value) == "table" and next(value, (next(value))) == nil and select(2, next(value))
  local is_matrix = streams.is_tensor(only) and #only:shape() > 1
  if type(value) == "table" and not is_matrix then return save_columns(codec, sink, plan, value, options) end
  local tensor = check.tensor(only or value)
  if tensor:shape()[3] == 1 then tensor = tensor:squeeze(3) end
  local shape = tensor:shape()
  if #shape < 1 or #shape > 2 or shape[2] == 0 then
    check.fail("CSV holds [rows] or [rows, columns] with at least one column, not %s; reshape it", check.quote(tensor))
  end
  if options.dates then check.fail "`dates` needs a table of columns, such as t:unstack(2)" end
  plan.columns, plan.type = shape[2] or 1, csv_save.type_of(tensor:dtype(), "f32")
  sink:reserve(check.bytes(shape, "u16")) -- each cell takes two bytes at least
  if options.columns then write_header(codec, sink, plan, options.columns) end
  plan.marks_first = not options.columns and starts_like_names(codec, plan, tensor)
  write_matrix(codec, sink, plan, tensor, options.progress)
end

return csv_save
