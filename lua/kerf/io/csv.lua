--- Reads tables: CSV, TSV, and text in columns.
local check = require "kerf.io.check"
local csv_save = require "kerf.io.csv_save"
local frame = require "kerf.frame"
local kerf = require "kerf"
local layout = require "kerf.io.csv_layout"
local need = require "kerf.need"
local problems = require "kerf.io.csv_problems"
local streams = require("kerf.core").streams

local csv = {
  load_options = {
    "columns", "named", "text", "dtype", "missing", "empty_rows", "delimiter", "decimal", "header", "lines", "quotes",
    "comments",
  },
  save_options = { "columns", "dates", "delimiter", "decimal", "guard" },
  save = csv_save.save,
}

--- Named columns get their first kinds from this many rows.
local PREVIEW_ROWS, STRING_BLOCK_BYTES = 2000, 2 ^ 16

--- How to read a table. The codec reads these fields too.
---@class kerf.io.Plan
---@field start integer? the offset of the rows that are left
---@field line integer? at that offset, after the first batch
---@field skipped integer the lines that only declare the delimiter
---@field longest_cell integer
---@field delimiter string
---@field is_guessed boolean
---@field first integer the line on which the data starts
---@field first_whole integer? the first line with the usual number of cells
---@field last integer?
---@field columns integer
---@field widest integer the most columns that the table may turn out to have
---@field names string[]?
---@field decimal string? either mark is taken without it
---@field dtype string of the numbers
---@field starts_with_values boolean the first column is not text
---@field room integer the rows that the tensors hold
---@field most integer? the rows to read
---@field portion integer? about the bytes that they take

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
    local column = type(choice) == "string" and find(choice)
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

--- A table that is being read.
---@class kerf.io.Table
---@field codec table
---@field source kerf.io.Stream as 8-bit text
---@field plan kerf.io.Plan
---@field options table
---@field chosen integer[] the columns to read
---@field names string[]? of those
---@field kinds table<integer, string?>? of named columns: number, date, text, bool, or gapped for booleans and gaps
---@field clues table<string, kerf.io.Place?> to the decimal mark and to a total, from the batches so far
---@field delivered integer the rows in those

---@param words (string|number)[]?
---@return string[]
local function spellings(words)
  local list = {}
  for i, word in ipairs(words or {}) do
    list[i] = type(word) == "number" and ("%.15g"):format(word):gsub(",", ".") or word
  end
  return list
end

---@param source kerf.io.Stream
---@param options table
---@param format string
---@param own kerf.io.Own
---@return kerf.io.Table
local function open(source, options, format, own)
  local codec, start = need.part("csv", "reading CSV"), source:read(0, math.min(source:size(), 4096))
  if start:find "^\255\254" or start:find "^\254\255" then
    local text = own(streams.buffer())
    codec.from_utf16(source, text)
    source, start = text, text:read(0, math.min(text:size(), 4096))
  end
  if start:find("\0", 1, true) then check.fail "it has NUL bytes, so it is binary data or text that is not in UTF-8" end
  if options.text and not options.named then check.fail "`text` needs { named = true }" end
  local lines, offset = options.lines or {}, start:find "^\239\187\191" and 3 or 0
  local declared = start:match('^"?sep=([,;\t|])"?[\r\n]', offset + 1)
  local plan = { start = offset, skipped = declared and 1 or 0, first = lines[1], last = lines[2] }
  plan.delimiter, plan.decimal = options.delimiter or declared, options.decimal
  plan.missing = spellings(options.missing)
  plan.quotes, plan.comments, plan.keeps_empty_rows = options.quotes, options.comments, options.empty_rows == "keep"
  plan.longest_cell, plan.is_guessed = check.limit_of(options, "max_header"), not plan.delimiter
  plan.dtype = kerf.spec({}, options.dtype or "f64"):dtype()
  local problem, line = layout.complete(codec, source, plan, options, format)
  if problem then problems.report(plan, problem, { line = line or 1, column = 1, text = "" }) end
  local self = { codec = codec, source = source, plan = plan, options = options, clues = {}, delivered = 0 }
  self.chosen, self.names = choose_columns(plan, options.columns)
  return self
end

--- How the codec is to store each named column. Text has no dtype.
---@param self kerf.io.Table
---@return table[]
local function column_types(self)
  local by_kind, types = { text = {}, date = csv_save.type_of("f64", "f64") }, {}
  local number = csv_save.type_of(self.plan.dtype, "f64")
  for i in ipairs(self.chosen) do
    types[i] = by_kind[self.kinds[i]] or number
  end
  return types
end

--- Reads the next rows into new tensors that have room for so many.
---@param self kerf.io.Table
---@param room integer
---@return table result as the codec gives it, with the `tensors` and the `strings`
local function attempt(self, room)
  local types = self.kinds and column_types(self) or csv_save.type_of(self.plan.dtype, "f64")
  local tensors, strings = {}, self.kinds and streams.buffer()
  for i, type in ipairs(self.kinds and types or {}) do
    tensors[i] = type.dtype and streams.empty({ room }, type.dtype)
  end
  if not self.kinds then tensors[1] = streams.empty({ room, #self.chosen }, types.dtype) end
  self.plan.room = room
  local into = self.kinds and tensors or tensors[1]
  local result = self.codec.read(self.source, self.plan, self.chosen, types, into, strings)
  result.tensors, result.strings = tensors, strings
  return result
end

---@param result table
local function discard(result)
  for _, tensor in pairs(result.tensors) do
    tensor:free()
  end
  if result.strings then result.strings:close() end
end

--- The kind of a column that has held both.
---@param old string?
---@param new string?
---@return string?
local function join_kinds(old, new)
  if old == new or not old then return new end
  if not new then return old == "bool" and "gapped" or old end
  if old == "text" or new == "text" or old == "date" or new == "date" then return "text" end
  return (old == "number" or new == "number") and "number" or "gapped"
end

--- Learns from a reading what each named column holds. Returns whether one must be read again, in another way.
---@param self kerf.io.Table
---@param result table
---@return boolean
local function learn_kinds(self, result)
  local kinds, again = self.kinds or {}, false
  for i, column in ipairs(self.kinds and result.rows > 0 and self.chosen or {}) do
    local old, new = kinds[i], join_kinds(kinds[i], result[i])
    local is_moved = new ~= old and (new == "text" or new == "date" and self.plan.dtype ~= "f64")
    if self.delivered > 0 and (is_moved or old == "bool" and new ~= old and not self.options.dtype) then
      local name = check.quote(self.names and self.names[i] or column)
      check.fail("column %s changes its kind below line %d, after the batches that settled it; pass %s", name,
        self.plan.line - 1, new == "text" and "{ text = { " .. name .. " } }" or '{ dtype = "f64" }')
    end
    kinds[i], again = new, again or is_moved
  end
  return again
end

--- Starts the named columns' kinds from `text` and from the first rows.
---@param self kerf.io.Table
local function preview(self)
  local wanted, plan, most = self.options.text, self.plan, self.plan.most
  local as_text = check.set_of(type(wanted) == "table" and wanted[1] and choose_columns(plan, wanted) or {})
  self.kinds = {}
  for i, column in ipairs(self.chosen) do
    self.kinds[i] = (wanted == true or as_text[column]) and "text" or nil
  end
  local dtype = plan.dtype
  plan.most, plan.dtype = PREVIEW_ROWS, "f64"
  local result = attempt(self, 0)
  plan.most, plan.dtype = most, dtype
  discard(result)
  learn_kinds(self, result)
end

--- Whether the reading's decimal mark was wrong. If so, the plan has the right one.
---@param self kerf.io.Table
---@param result table
---@return boolean
local function learn_mark(self, result)
  if self.plan.decimal then return false end
  for _, clue in ipairs(problems.CLUES) do
    result[clue] = self.clues[clue] or result[clue]
  end
  self.plan.decimal = problems.settle_decimal_mark(self.plan, result)
  return self.plan.decimal ~= nil
end

--- Where the number of rows or columns, a column's kind or the decimal mark turns out wrong, it reads again.
---@param self kerf.io.Table
---@param room integer
---@return table
local function read_settled(self, room)
  local plan = self.plan
  for _ = 1, 8 do
    local result = attempt(self, room)
    local culprit, again = result.culprit, learn_kinds(self, result)
    local is_wider = result.problem == "cells" and culprit.column > plan.columns and culprit.column <= plan.widest
    local is_whole = not (again or result.problem or learn_mark(self, result))
    if is_whole and result.rows <= room then return result end
    discard(result)
    if is_wider and (self.delivered == 0 or self.options.columns) then
      plan.columns = plan.widest
      if self.delivered == 0 then self.chosen, self.names = choose_columns(plan, self.options.columns) end
    elseif result.problem and not again then
      problems.report(plan, result.problem, culprit)
    elseif is_whole then
      room = result.rows
      -- Only empty rows that are kept can have more cells than the file has bytes.
      local cells = room * 1.0 * #self.chosen
      if cells > self.source:size() then check.limit(self.options, "max_bytes", 8 * cells, "it fills %.0f bytes") end
    end
  end
  error("the file changed while it was read", 0)
end

--- Gives the first rows in the dtype, and frees the rest.
---@param tensor kerf.Tensor
---@param rows integer
---@param dtype string
---@return kerf.Tensor
local function fitted(tensor, rows, dtype)
  if #tensor == rows and tensor:dtype() == dtype then return tensor end
  local used = rows > 0 and tensor:narrow(1, 1, rows) or tensor:slice "1:0"
  local exact = tensor:dtype() == dtype and used:clone() or used:cast(dtype)
  tensor:free()
  return exact
end

---@param self kerf.io.Table
---@param result table
---@return table columns
---@return (string|integer)[]? dates
local function named_columns(self, result)
  local columns, lists, dates = {}, {}, {}
  for i in ipairs(self.chosen) do
    local kind, name = self.kinds[i], self.names and self.names[i] or ""
    local dtype = kind == "date" and "f64" or kind == "bool" and not self.options.dtype and "bool" or self.plan.dtype
    columns[i] = kind == "text" and {} or fitted(result.tensors[i], result.rows, dtype)
    lists[#lists + 1] = kind == "text" and columns[i] or nil
    local is_named = name ~= "" and not columns[name]
    if is_named then columns[name] = columns[i] end
    dates[#dates + 1] = kind == "date" and (is_named and name or i) or nil
    if kind == "date" then frame.mark_dates(columns[i]) end
  end
  -- A string's place in its array takes 16 bytes.
  streams.charge(result.rows * 1.0 * #lists, result.string_bytes + result.rows * 16.0 * #lists)
  local position, count, block = 0, 0, STRING_BLOCK_BYTES
  while position < result.string_bytes do
    local bytes = result.strings:read(position, math.min(block, result.string_bytes - position))
    local taken, rows = self.codec.unpack(bytes, lists, count)
    position, count, block = position + taken, rows, taken == 0 and 2 * block or block
  end
  result.strings:close()
  return frame.new(columns, self.names), dates[1] and dates or nil
end

--- Reads all the rows that are left, or the next `most`.
---@param self kerf.io.Table
---@param most integer?
---@return any value
---@return table details
---@return integer rows
local function read(self, most)
  local plan = self.plan
  if self.options.named and not self.kinds then preview(self) end
  -- Every cell takes a byte at least, so a file that can't fill the tensor is found out before it is allocated.
  local possible = math.floor((self.source:size() - plan.start + 1) / plan.columns)
  local room = most and math.min(most, possible) or self.codec.estimate(self.source, plan)
  plan.most = most
  local result = read_settled(self, room <= possible and room or 0)
  result.total, self.delivered = self.clues.total or result.total, self.delivered + result.rows
  -- A label that other rows have too is a category, and a script that gives the last line has seen it.
  local ends_in_total = result.total and result.total.line == result.last_row and not (plan.last or result.start)
  if ends_in_total and self.delivered > 1 then problems.report(plan, "total", result.total) end
  plan.portion = result.start and result.start - plan.start
  self.clues, plan.start, plan.line = result, result.start, result.line
  local details = { columns = self.names, empty_rows = result.empty_rows }
  local value
  if self.kinds then
    value, details.dates = named_columns(self, result)
  else
    value = fitted(result.tensors[1], result.rows, plan.dtype)
  end
  result.tensors = nil
  return value, details, result.rows
end

--- Counting the rows would mean reading the whole file, so their number is unknown.
---@param source kerf.io.Stream
---@param options table
---@param format string
---@param own kerf.io.Own
---@return table
function csv.inspect(source, options, format, own)
  local self = open(source, options, format, own)
  local tensor = { dtype = self.plan.dtype, shape = { "?", #self.chosen } }
  preview(self)
  local kinds = {}
  for i in ipairs(self.chosen) do
    kinds[i] = self.kinds[i] ~= "gapped" and self.kinds[i] or "number"
  end
  return { tensors = { tensor }, columns = self.names, kinds = kinds, delimiter = self.plan.delimiter }
end

---@param source kerf.io.Stream
---@param options table
---@param format string
---@param own kerf.io.Own
---@return any
---@return table
function csv.load(source, options, format, own)
  local value, details = read(open(source, options, format, own))
  return value, details
end

---@param source kerf.io.Stream
---@param options table
---@param format string
---@param own kerf.io.Own
---@return fun(): any, table?
function csv.batches(source, options, format, own)
  local self = open(source, options, format, own)
  return function()
    if not self.plan.start then return nil end
    local value, details, rows = read(self, options.rows)
    return rows > 0 and value or nil, details
  end
end

return csv
