--- Tables of numbers as CSV or TSV text.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local kerf = require "kerf"
local layout = require "kerf.io.csv_layout"
local need = require "kerf.need"
local streams = require("kerf.core").streams

local csv = {
  load_options = { "columns", "dtype", "delimiter", "decimal", "header", "lines" },
  save_options = { "columns", "delimiter", "decimal" },
}

local USUAL_DELIMITER = { csv = ",", tsv = "\t" }

--- The least magnitude that rounds to infinity.
local HALF_OVERFLOWS = { f16 = 2 ^ 16 - 2 ^ 4, bf16 = 2 ^ 128 - 2 ^ 119 }

--- The decimal mark that goes with each delimiter, so that a doubtful 1.234 or 1,234 needs no other evidence.
local USUAL_MARK = setmetatable({ [";"] = "comma" }, { __index = function() return "point" end })

---@param plan kerf.io.Plan
---@param place { line: integer, column: integer }
---@return string
local function locate(plan, place)
  local name = plan.names and plan.names[place.column] or ""
  local label = name ~= "" and " (" .. check.quote(name) .. ")" or ""
  return ("line %d, column %d%s"):format(place.line, place.column, label)
end

---@param plan kerf.io.Plan
---@param culprit table
---@return string
local function advice_on_text(plan, culprit)
  if plan.widest == 1 and culprit.text:find "^[-+%d.eE]+[ |]+[-+%d.]" then
    return ('if that is several numbers, pass { delimiter = "%s" }'):format(culprit.text:match "[ |]")
  end
  if culprit.text:find "^[-+]?%d[%d., ]*$" and select(2, culprit.text:gsub("%d%d%d", "")) > 0 then
    return 'if it has thousands marks, pass { decimal = "." } or { decimal = "," }; or else choose other `columns`'
  end
  local advice = "choose the numeric columns with { columns = {...} }"
  if culprit.line ~= plan.first then
    return advice .. ", or give the table's place with { header = line } or { lines = { first, last } }"
  end
  return ("%s; or pass { header = %d } if this line names them, or { lines = { %d } } to skip it"):format(
    advice, culprit.line, culprit.line + 1)
end

local PROBLEMS = {
  empty = "it has no rows, only blanks",
  quote = "line $line: a quote is never closed",
  wide = "line $line has more than the 2097152 columns that a table can have",
  long = "line $line has a cell longer than the limit of $limit bytes; if you trust the file, raise { max_header = }",
  cells = "line $line has $column, but the table has $columns; fix it, or pass { lines = { first, last } }",
  text = "$place: $text is not a number; $advice",
  missing = "$place: a missing value can't be stored in $dtype; use a float dtype, or leave it out of `columns`",
  fraction = "$place: $text is not a whole number, so it can't be stored in $dtype$thousands",
  total = "line $line, $text, may be a summary and not data; pass { lines = { $first, $before } } to leave it out, "
    .. "or { lines = { $first, $line } } to read it",
  range = "$place: $text is outside the range of $dtype",
}

---@param plan kerf.io.Plan
---@param problem string
---@param culprit table
local function report(plan, problem, culprit)
  local facts = {
    line = culprit.line,
    first = plan.first,
    before = culprit.line - 1,
    column = culprit.column .. (culprit.column == 1 and " cell" or " cells"),
    columns = plan.columns,
    limit = ("%.0f"):format(plan.longest_cell),
    place = locate(plan, culprit),
    text = check.quote(culprit.text),
    advice = problem == "text" and advice_on_text(plan, culprit),
    dtype = plan.final_dtype,
    thousands = culprit.text:find "[.,]%d%d%d$" and "; if the mark separates thousands, pass `decimal`" or "",
  }
  error((PROBLEMS[problem]:gsub("%$(%a+)", facts)), 0)
end

--- Decides from a reading that took either mark as decimal whether that was right. Returns the mark to read again with
--- if the other proved to separate thousands.
---@param plan kerf.io.Plan
---@param clues table<string, table>
---@return string?
local function settle_decimal_mark(plan, clues)
  local point, comma = clues.point or clues.comma_groups, clues.comma or clues.point_groups
  local any_point, any_comma = point or clues.doubtful_point, comma or clues.doubtful_comma
  local way_out = 'pass { decimal = "." } or { decimal = "," }, and the other mark will separate thousands'
  if any_point and any_comma then
    if clues.comma_groups and not comma then return "." end
    if clues.point_groups and not point then return "," end
    check.fail("%s has %s, but %s has %s; %s", locate(plan, any_point), check.quote(any_point.text),
      locate(plan, any_comma), check.quote(any_comma.text), way_out)
  end
  local only = any_point or any_comma
  if only and not (point or comma) and USUAL_MARK[plan.delimiter] ~= (any_point and "point" or "comma") then
    local place, text = locate(plan, only), check.quote(only.text)
    check.fail("%s: %s may be a fraction or a number of thousands; %s", place, text, way_out)
  end
end

--- A name matches exactly or, failing that, in any letter case.
---@param plan kerf.io.Plan
---@return fun(name: string): integer
local function column_finder(plan)
  local exact, folded = {}, {}
  for column = 1, plan.names and plan.columns or 0 do
    local name, lower = plan.names[column], check.lower(plan.names[column])
    exact[name], folded[lower] = exact[name] == nil and column, folded[lower] == nil and column
  end
  return function(name)
    local column = exact[name]
    if column == nil then column = folded[check.lower(name)] end
    if column == false then check.fail("several columns are named %s; choose by position", check.quote(name)) end
    if column then return column end
    local others = plan.names and "only " .. check.quote_list(plan.names) or "and no header"
    error(("it has no column %s, %s"):format(check.quote(name), others), 0)
  end
end

---@param plan kerf.io.Plan
---@param wanted (string|integer)[]?
---@return integer[] positions
---@return string[]? names
local function choose_columns(plan, wanted)
  local find, chosen, names, seen = column_finder(plan), {}, plan.names and {}, {}
  if wanted and #wanted == 0 then check.fail "`columns` is empty" end
  for i = 1, wanted and #wanted or plan.columns do
    local choice = wanted and wanted[i] or i
    local column = find and type(choice) == "string" and find(choice)
      or type(choice) == "number" and check.size(choice < 0 and plan.columns + 1 + choice or choice)
    if not column or column < 1 or column > plan.columns then
      check.fail("it has no column %s: there are %d", check.quote(choice), plan.columns)
    end
    ---@cast column integer
    if seen[column] then check.fail("`columns` has column %d twice", column) end
    chosen[i], seen[column] = column, true
    if names and plan.names then names[i] = plan.names[column] end
  end
  return chosen, names
end

--- Returns the codec, the source as 8-bit text, and how to read it.
---@param source kerf.io.Stream
---@param options table
---@param format string
---@return table, kerf.io.Stream, kerf.io.Plan
local function open(source, options, format)
  local codec, start = need.part("csv", "reading CSV"), source:read(0, math.min(source:size(), 4096))
  if start:find "^\255\254" or start:find "^\254\255" then
    local text = streams.buffer()
    codec.from_utf16(source, text)
    source, start = text, text:read(0, math.min(text:size(), 4096))
  end
  if start:find("\0", 1, true) then check.fail "it has NUL bytes, so it is binary data or text that is not in UTF-8" end
  local plan = layout.plan(codec, source, options, USUAL_DELIMITER[format])
  if plan.problem then report(plan, plan.problem, { line = plan.problem_line, column = 1, text = "" }) end
  return codec, source, plan
end

--- Half floats pass through a wider type, which the codec knows.
---@param plan table
---@param dtype string
---@param wide string
local function set_dtype(plan, dtype, wide)
  plan.dtype = HALF_OVERFLOWS[dtype] and wide or dtype
  plan.width, plan.final_dtype, plan.overflow = check.WIDTH[plan.dtype], dtype, HALF_OVERFLOWS[dtype]
end

--- Counting the rows would mean reading the whole file, so their number is unknown.
---@param source kerf.io.Stream
---@param options table
---@param format string
---@return table
function csv.inspect(source, options, format)
  local _, _, plan = open(source, options, format)
  local chosen, names = choose_columns(plan, options.columns)
  local dtype = kerf.spec({}, options.dtype or "f64"):dtype()
  return { tensors = { { dtype = dtype, shape = { "?", #chosen } } }, columns = names, delimiter = plan.delimiter }
end

--- Reads straight into a tensor with a row for each line that is not blank. Where that count, the number of columns or
--- the decimal mark turns out wrong, it reads again: each can be corrected only once.
---@param codec table
---@param source kerf.io.Stream
---@param plan kerf.io.Plan
---@param wanted (string|integer)[]?
---@return kerf.Tensor
---@return string[]?
local function read_table(codec, source, plan, wanted)
  local rows = codec.estimate(source, plan)
  for _ = 1, 5 do
    local chosen, names = choose_columns(plan, wanted)
    -- Every cell takes a byte at least, so a file that can't fill the tensor is found out before it is allocated.
    local plausible = rows * 1.0 * plan.columns <= source:size() + 1
    local tensor = streams.empty({ plausible and rows or 0, #chosen }, plan.dtype)
    local result = codec.read(source, plan, chosen, tensor)
    local wider = result.problem == "cells" and result.culprit.column > plan.columns
    local mark = not result.problem and not plan.decimal and settle_decimal_mark(plan, result)
    if not (result.problem or mark) and result.rows == #tensor then return tensor, names end
    tensor:free()
    if wider and result.culprit.column <= plan.widest then
      plan.columns = plan.widest
    elseif result.problem then
      report(plan, result.problem, result.culprit)
    else
      rows, plan.decimal = result.rows, mark or plan.decimal
    end
  end
  error("the file changed while it was read", 0)
end

---@param source kerf.io.Stream
---@param options table
---@param format string
---@return kerf.Tensor
---@return { columns: string[]? }
function csv.load(source, options, format)
  local dtype = kerf.spec({}, options.dtype or "f64"):dtype()
  local codec, text, plan = open(source, options, format)
  set_dtype(plan, dtype, "f64")
  plan.decimal = options.decimal
  local tensor, names = read_table(codec, text, plan, options.columns)
  text:close()
  if dtype == plan.dtype then return tensor, { columns = names } end
  local narrowed = tensor:cast(dtype)
  tensor:free()
  return narrowed, { columns = names }
end

--- A spreadsheet keeps a cell that starts with an apostrophe as text.
---@param codec table
---@param names any[]
---@param plan table
---@return string
local function format_header(codec, names, plan)
  if #names ~= plan.columns then check.fail("`columns` has %d names for %d columns", #names, plan.columns) end
  local cells = {}
  for column, name in ipairs(names) do
    if type(name) ~= "string" or name:find("\0", 1, true) then
      check.fail("the name of column %d must be text, not %s", column, check.quote(name))
    end
    local cell = layout.needs_guard(codec, name) and "'" .. name or name
    local is_plain = not cell:find '[,;"%c]' and not cell:find(plan.delimiter, 1, true)
    -- A spreadsheet set to another delimiter may ignore the quotes, and cut the name in front of a formula.
    if cell:find '[,;\t\r\n][ "]*[=@]' or cell:find '[,;\t\r\n][ "]*[-+].*[(|!]' then
      check.fail("a spreadsheet could run part of the name %s as a formula; rename it", check.quote(name))
    end
    cells[column] = is_plain and cell or '"' .. cell:gsub('"', '""') .. '"'
  end
  return table.concat(cells, plan.delimiter) .. "\n"
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
---@param format string
function csv.save(sink, value, options, format)
  local codec, tensor = need.part("csv", "writing CSV"), check.tensor(value)
  local shape, dtype = tensor:shape(), tensor:dtype()
  if #shape < 1 or #shape > 2 or shape[2] == 0 then
    check.fail("CSV holds [rows] or [rows, columns] with at least one column, not %s; reshape it", check.quote(tensor))
  end
  local usual = format == "csv" and options.decimal == "," and ";" or USUAL_DELIMITER[format]
  local plan = { columns = shape[2] or 1, delimiter = options.delimiter or usual, decimal = options.decimal }
  if plan.delimiter == plan.decimal then check.fail "the delimiter and the decimal mark can't both be commas" end
  set_dtype(plan, dtype, "f32")
  if options.columns then sink:write(0, format_header(codec, options.columns, plan)) end
  local column = 0
  for bytes in blocks.strings({ tensor }, blocks.meter({ tensor }, options.progress)) do
    if dtype ~= plan.dtype then bytes = kerf.frombytes(bytes, { #bytes / 2 }, dtype):cast(plan.dtype):bytes() end
    column = codec.write(sink, plan, bytes, column)
  end
end

return csv
