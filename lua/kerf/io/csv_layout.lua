--- Works out from a CSV file's first rows how it is laid out: its delimiter, its header, and where its data starts.
local check = require "kerf.io.check"
local streams = require("kerf.core").streams

local layout = {}

---@class kerf.io.Row
---@field line integer
---@field cells string[]
---@field kinds string a letter for each cell: number, missing (as NA), empty, boolean or text

---@class kerf.io.Sample: { [integer]: kerf.io.Row }
---@field problem string?
---@field problem_line integer?

---@class kerf.io.Plan
---@field start integer the offset of line 1
---@field longest_cell integer
---@field delimiter string
---@field first integer the line on which the data starts
---@field last integer?
---@field columns integer
---@field widest integer the most columns that the table may turn out to have
---@field names string[]?
---@field decimal string? either mark is taken without it
---@field dtype string that the codec stores
---@field final_dtype string
---@field problem string? that left nothing to plan from
---@field problem_line integer?

--- The position of the row's last cell that is not empty.
---@param row kerf.io.Row
---@return integer
local function extent(row) return row.kinds:match "^.*()[^e]" or 0 end

---@param row kerf.io.Row
---@return boolean
local function is_comment(row) return row.cells[1] == "#" or row.cells[1]:find "^#[ #]" ~= nil end

--- The first rows with anything in them, and the first problem that the tokeniser met.
---@param codec table
---@param source kerf.io.Stream
---@param plan kerf.io.Plan
---@param options table
---@return kerf.io.Sample
local function sample(codec, source, plan, options)
  local buffer = streams.buffer()
  local header, first = tonumber(options.header) or 0, options.lines and options.lines[1] or 0
  local length, problem, line = codec.sample(source, plan, buffer, header, first)
  local text, rows, cells, kinds, position = buffer:read(0, length), {}, {}, {}, 1
  buffer:close()
  while position < #text do
    local stop = text:find("\0", position, true) or #text
    local kind, content = text:sub(position, position), text:sub(position + 1, stop - 1)
    if kind == "=" then
      local row = { line = tonumber(content), cells = cells, kinds = table.concat(kinds) }
      if row.line <= (plan.last or row.line) then rows[#rows + 1] = row end
      cells, kinds = {}, {}
    else
      cells[#cells + 1], kinds[#kinds + 1] = content, kind
    end
    position = stop + 1
  end
  rows.problem, rows.problem_line = problem, line
  return rows
end

--- The right delimiter makes the most of the text into numbers; failing that, it makes the most cells.
---@param rows kerf.io.Row[]
---@param limit integer the last line that every delimiter's sample reached
---@param is_usual boolean whether the delimiter is the one that the format is named for
---@return number
local function score(rows, limit, is_usual)
  local numeric, cells = 0, 0
  for _, row in ipairs(rows) do
    if row.line > limit then break end
    -- A whole line such as "1," or "-,2" is no evidence for another delimiter, though it reads as one number.
    local counts = is_usual or #row.cells > 1
    for column in (counts and row.kinds or ""):gmatch "()n" do
      numeric = numeric + #row.cells[column] + 1
    end
    cells = cells + #row.cells
  end
  return numeric + cells / (cells + 1)
end

---@param codec table
---@param source kerf.io.Stream
---@param plan kerf.io.Plan gets its delimiter
---@param delimiters string[] in order of preference
---@param options table
---@return kerf.io.Sample
local function choose_delimiter(codec, source, plan, delimiters, options)
  local samples, limit, best, best_score = {}, math.huge, 1, -1
  for i, delimiter in ipairs(delimiters) do
    plan.delimiter = delimiter
    samples[i] = sample(codec, source, plan, options)
    limit = math.min(limit, samples[i][1] and samples[i][#samples[i]].line or limit)
  end
  for i, rows in ipairs(samples) do
    -- Nothing but delimiters is an empty file, not text. And only the real one can cut a line into too many cells.
    local settles = rows.problem == "wide" or not (rows[1] or rows.problem)
    local value = settles and math.huge or score(rows, limit, i == 1)
    -- In a .tsv file of one column, 1,5 is one number.
    if delimiters[1] == "\t" and i == 1 and value >= 1 then value = math.floor(value) + 0.9999999 end
    if value > best_score then
      best, best_score = i, value
    end
  end
  plan.delimiter = delimiters[best]
  return samples[best]
end

--- The table's usual number of cells, and which of its columns hold numbers. Later rows weigh more, being less likely
--- to be titles.
---@param rows kerf.io.Row[]
---@return integer
---@return boolean[]
local function survey(rows)
  local votes, width, balance, numeric = {}, 0, {}, {}
  for i, row in ipairs(rows) do
    local cells = #row.cells
    votes[cells] = (votes[cells] or 0) + (is_comment(row) and 0 or row.kinds:find "[nb]" and #rows or i / #rows)
    if votes[cells] > (votes[width] or -1) then width = cells end
  end
  for i, row in ipairs(rows) do
    local against = row.kinds:find "[nb]" and -i or 0
    for column, kind in (#row.cells == width and row.kinds or ""):gmatch "()([nbt])" do
      balance[column] = (balance[column] or 0) + (kind ~= "t" and i or against)
    end
  end
  for column = 1, width do
    numeric[column] = (balance[column] or 0) > 0
  end
  return width, numeric
end

--- How many of the numeric columns hold numbers in this row, how many hold text, and how many there are.
---@param row kerf.io.Row
---@param numeric boolean[]
---@return integer, integer, integer
local function tally(row, numeric)
  local numbers, texts, total = 0, 0, 0
  for column, is_numeric in ipairs(numeric) do
    local kind = is_numeric and row.kinds:sub(column, column)
    numbers = numbers + ((kind == "n" or kind == "m" or kind == "b") and 1 or 0)
    texts, total = texts + (kind == "t" and 1 or 0), total + (kind and 1 or 0)
  end
  return numbers, texts, total
end

--- Whether a row of numbers is surely data, and not a line such as "Sample rate,100,,".
---@param row kerf.io.Row
---@param width integer
---@param numeric boolean[]
---@return boolean
local function is_data(row, width, numeric)
  if is_comment(row) then return false end
  if not row.kinds:find "t" then return #row.cells > 1 or width == 1 end
  local numbers, texts, total = tally(row, numeric)
  return texts == 0 and numbers > 0 and numbers == total and #row.cells >= width
end

--- Whether the cells from `first` on count up in ones from a value between `low` and `high`.
---@param row kerf.io.Row
---@param first integer
---@param low integer
---@param high integer
---@return boolean
local function counts_up(row, first, low, high)
  local start = row.cells[first] and row.cells[first]:find "^%d+$" and tonumber(row.cells[first])
  if not start or start < low or start > high or extent(row) <= first then return false end
  for column = first, extent(row) do
    if row.cells[column] ~= ("%d"):format(start + column - first) then return false end
  end
  return true
end

---@param row kerf.io.Row?
---@return boolean
local function has_only_fractions(row)
  for _, cell in ipairs(row and row.cells or { "" }) do
    if not cell:find "%d[.,]%d" then return false end
  end
  return true
end

---@param row kerf.io.Row
---@param why string
local function ask_about_header(row, why)
  local text = check.quote(table.concat(row.cells, " | "))
  check.fail("line %d (%s) %s; pass { header = %d } if it names the columns, or { lines = { %d } } if it is data",
    row.line, text, why, row.line, row.line)
end

--- The fullest line above the data. Among equals it is the first after the last gap or comment, so that a line of text
--- below it is refused rather than dropped.
---@param above kerf.io.Row[]
---@param width integer
---@param data kerf.io.Row? the first row of data
---@return kerf.io.Row?
local function fullest(above, width, data)
  local best, most, tied_line = nil, 0, 0
  for _, row in ipairs(above) do
    local count = math.min(#row.kinds:gsub("e", ""), width) + (row.kinds:find "^e[^e]" and 1 or 0)
    count = math.min(count, width) - (is_comment(row) and 0.5 or 0) - (extent(row) > width and 0.75 or 0)
    if count > most or count == most and (row.line > tied_line + 1 or is_comment(row)) then best, most = row, count end
    if count == most then tied_line = row.line end
  end
  local is_title = best and extent(best) == 1 and (data and extent(data) or width) > 1
  local is_remark = best and is_comment(best) and (extent(best) ~= width or width == 1)
  return not (is_title or is_remark) and best or nil
end

--- Returns the header's row, if there is one, and the line on which the data starts.
---@param rows kerf.io.Row[]
---@param options table
---@param width integer
---@param numeric boolean[]
---@return kerf.io.Row?
---@return integer
local function find_header(rows, options, width, numeric)
  local first, above, data = options.lines and options.lines[1], {}, nil
  for _, row in ipairs(rows) do
    if row.line == options.header then return row, first or row.line + 1 end
    if not data and (first and row.line >= first or is_data(row, width, numeric)) then data = row end
    if not data then above[#above + 1] = row end
  end
  if tonumber(options.header) then check.fail("line %d, given as the header, is empty or absent", options.header) end
  if options.header == false then return nil, first or 1 end
  local header = fullest(above, width, data)
  if header and not (options.header or first) and tally(header, numeric) > 0 then
    ask_about_header(header, "has both text and numbers")
  end
  if not header and data and first and data.line < first and options.header then header = data end
  if not header and data and not first then
    local by_name = options.columns and type(options.columns[1]) == "string"
    -- pandas numbers the columns from 0, above an unnamed index.
    if options.header or by_name or data.kinds:find "^e" and counts_up(data, 2, 0, 0) then
      header = data
    elseif counts_up(data, data.kinds:find "n" or 1, 1900, 2100) then
      ask_about_header(data, "looks like a list of years")
    elseif extent(data) > 2 and counts_up(data, 1, 0, 0) and has_only_fractions(rows[#above + 2]) then
      ask_about_header(data, "looks like the numbers that pandas gives to columns")
    end
  end
  if header then return header, first or header.line + 1 end
  for _, row in ipairs(above) do
    -- Only a title or a comment is passed over; anything else is read as data, and refused if it isn't.
    if not first and extent(row) > 1 and not is_comment(row) then return nil, row.line end
  end
  return nil, first or data and data.line or 1
end

--- "value" above "1,5" is one column with a decimal comma, or a title above two columns.
---@param rows kerf.io.Row[]
---@param first integer
local function check_single_column(rows, first)
  local title
  for _, row in ipairs(rows) do
    if row.line == first - 1 and #row.cells == 1 and not is_comment(row) then title = row end
    if row.line >= first and not (title and table.concat(row.cells, ","):find "^[-+]?[%d.]+,?%d*$") then return end
  end
  check.fail('line %d (%s) may name one column with decimal commas, or be a title above two; pass { delimiter = ";" } '
    .. 'for one, or { delimiter = "," } for two', title.line, check.quote(title.cells[1]))
end

--- Undoes what keeps a name as text in a spreadsheet, and NumPy's "# " before a header.
---@param codec table
---@param header kerf.io.Row
---@param columns integer
---@return string[]
local function names_in(codec, header, columns)
  local names = {}
  for column = 1, columns do
    local name = header.cells[column] or ""
    if column == 1 then name = name:gsub("^# ", "") end
    names[column] = name:sub(1, 1) == "'" and layout.needs_guard(codec, name:sub(2)) and name:sub(2) or name
  end
  return names
end

--- Whether a spreadsheet, or kerf, would take a column's name for a formula, a number, a date or a comment.
---@param codec table
---@param name string
---@return boolean
function layout.needs_guard(codec, name)
  return name:find "^[-=+@'#%s]" ~= nil or name:find "^[%d(.$][-%d%s.,:/%%)]*$" ~= nil or not codec.is_text(name)
end

---@param codec table
---@param source kerf.io.Stream in UTF-8 or any 8-bit encoding
---@param options table
---@param usual_delimiter string
---@return kerf.io.Plan
function layout.plan(codec, source, options, usual_delimiter)
  local start, lines = source:read(0, math.min(source:size(), 16)), options.lines or {}
  local plan = { start = start:find "^\239\187\191" and 3 or 0, last = lines[2] }
  plan.longest_cell = check.limit_of(options, "max_header")
  local declared = start:match('^"?sep=([,;\t|])"?[\r\n]', plan.start + 1)
  local stated = options.delimiter or declared
  local delimiters = stated and { stated } or usual_delimiter == "\t" and { "\t", ",", ";" } or { ",", ";", "\t" }
  local rows = choose_delimiter(codec, source, plan, delimiters, options)
  if declared then table.remove(rows, 1) end
  if #rows == 0 or rows.problem == "wide" then
    plan.problem, plan.problem_line = rows.problem or "empty", rows.problem_line
    return plan
  end

  local width, numeric = survey(rows)
  local header, first = find_header(rows, options, width, numeric)
  plan.first, plan.columns = math.max(first, declared and 2 or 1), header and extent(header) or 1
  plan.widest = header and #header.cells or width
  for _, row in ipairs(rows) do
    local counts = row.line >= first and #row.cells == width and not is_comment(row)
    if counts then plan.columns = math.max(plan.columns, math.min(extent(row), plan.widest)) end
  end
  plan.names = header and names_in(codec, header, plan.widest)
  if not (header or stated) and plan.delimiter == "," and width <= 2 and first > 1 and rows[#rows].line >= first then
    check_single_column(rows, first)
  end
  return plan
end

return layout
