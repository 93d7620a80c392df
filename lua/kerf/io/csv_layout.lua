--- Finds a table's delimiter, its header and its first line of data in its first rows. docs/csv.md has the rules.
local check = require "kerf.io.check"
local sample = require "kerf.io.csv_sample"

local layout = {}

--- In order of preference. Commas come after what may have decimal commas between.
layout.DELIMITERS = {
  csv = { "\t", ";", ",", "|", usual = "," },
  tsv = { ";", ",", usual = "\t" },
  txt = { " ", "\t", ";", ",", usual = " " },
}

local PATTERNS = { d = "d", n = "[nb]", b = "[nb]" }

--- Empty cells at the end of a row don't count.
---@param row kerf.io.Row
---@param rows kerf.io.Sample
---@return boolean
local function fits(row, rows) return #row.cells >= rows.extent and row.extent <= rows.width and row.lead ~= "#" end

--- The lower, the likelier the delimiter. What counts most is that it leaves no quote astray; then the line from which
--- it cuts the rows evenly; the rows that it fails on after that; and the values that it finds.
---@param rows kerf.io.Sample
---@param is_usual boolean
---@return number rank
---@return integer? start
local function rank(rows, is_usual)
  local start, previous, misfits, last = nil, nil, 0, rows.body[#rows.body] or rows[1]
  for _, row in ipairs(rows) do
    local is_cut = #row.cells > 1 and fits(row, rows)
    start, misfits = start or is_cut and previous or nil, misfits + (start and not is_cut and 1 or 0)
    if row.lead ~= "#" then previous = is_cut and row.line or nil end
  end
  start = start or (is_usual or #rows <= 3) and previous or nil
  if not start or rows.width == 1 then return math.huge end
  local values = math.max(math.min(#last.kinds:gsub("[^ndb]", ""), 999), is_usual and 0.5 or 0)
  return (last.kinds:find "s" and 1e15 or 0) + start * 1e6 + math.min(misfits, 999) * 1e3 - values, start
end

---@param sample_with fun(delimiter: string): kerf.io.Sample
---@param delimiters table
---@return kerf.io.Sample
local function choose_delimiter(sample_with, delimiters)
  local usual, is_tsv = sample_with(delimiters.usual), delimiters.usual == "\t"
  if is_tsv and (usual.width > 1 or usual[1] and usual[#usual].kinds == "n") then return usual end
  local best, lowest = usual, math.huge
  for _, delimiter in ipairs(delimiters) do
    local rows = delimiter == delimiters.usual and usual or sample_with(delimiter)
    -- Nothing but delimiters is an empty file, not text. And only the real one can cut a line into too many cells.
    if rows.problem == "wide" or not (rows[1] or rows.problem) then return rows end
    local place, start = rank(rows, rows == usual)
    if place < lowest and (not is_tsv or start == rows[1].line) then best, lowest = rows, place end
  end
  return best
end

--- A pattern for the kinds in each column of mostly numbers or dates, by its position. Later rows break a tie.
---@param rows kerf.io.Sample
---@return table<integer, string>
local function value_columns(rows)
  local balance, kinds = {}, {}
  for _, row in ipairs(rows.body) do
    for column, kind in (row.kinds:find "[ndb]" and row.kinds or ""):gmatch "()([^me])" do
      balance[column] = (balance[column] or 0) * 0.99 + (kind:find "[ts]" and -1 or 1)
      kinds[column] = balance[column] > 0 and (PATTERNS[kind] or kinds[column]) or nil
    end
  end
  return kinds
end

--- In those columns a row has "names" if it has text in all, but perhaps an empty first; "values" if it has no text;
--- both ("mixed"); or some text and no values ("text"). Also gives whether it reaches the last of them.
---@param row kerf.io.Row
---@param columns table<integer, string>
---@return "names"|"values"|"mixed"|"text"|"nothing", boolean
local function classify(row, columns)
  local has_text, has_values, has_gaps, reaches = false, false, false, true
  for column, wanted in pairs(columns) do
    local kind = row.kinds:sub(column, column)
    local is_value, is_empty = kind == "m" or kind:find(wanted) ~= nil, kind == "e" or kind == ""
    has_values, has_text = has_values or is_value, has_text or not (is_value or is_empty)
    has_gaps, reaches = has_gaps or is_empty and column > 1, reaches and column <= row.extent
  end
  if has_values then return has_text and "mixed" or "values", reaches end
  return has_text and (has_gaps and "text" or "names") or "nothing", reaches
end

--- Why a first row of whole numbers that rise may be names.
---@param row kerf.io.Row
---@param below kerf.io.Row
---@return string?
local function numbers_as_names(row, below)
  local from = row.kinds:match "^[te]*()n+e*$"
  local low, high = from and tonumber(row.cells[from]:match "^%d+$"), tonumber(row.cells[row.extent]:match "^%d+$")
  if not (from and low and high) then return nil end
  local count, is_even, fractions, years = row.extent - from + 1, true, 0, 0
  for column = from, row.extent do
    local value, under = tonumber(row.cells[column]:match "^%d+$"), below.cells[column] or ""
    if not value or column > from and value <= tonumber(row.cells[column - 1]) then return nil end
    is_even = is_even and (value - low) * (count - 1) == (high - low) * (column - from)
    fractions = fractions + (under:find "%d[.,]%d" and 1 or 0)
    years = years + ((under:find "^19%d%d$" or under:find "^20%d%d$") and 1 or 0)
  end
  local in_ones, is_scale = high - low == count - 1, is_even and count > 2 and fractions == count
  local are_years = low >= 1900 and high <= 2100 and count > 1 and years < count
  if are_years and (from > 1 or in_ones or is_even and count > 2) then
    return "looks like a list of years"
  elseif low == 0 and in_ones and (row.kinds:find "^en" or from == 1 and (below.kinds:find "t" or is_scale)) then
    return "looks like the numbers that pandas gives to columns"
  end
  return from > 1 and is_scale and "looks like a scale" or nil
end

---@param row kerf.io.Row
---@param why string
---@param names kerf.io.Row? a row below it that looks like a header
local function ask(row, why, names)
  local line, text = (names or row).line, check.quote(table.concat(row.cells, " | "))
  check.fail("line %d (%s) %s; pass { header = %d } if line %d names the columns, or the first line of data, as in "
    .. "{ lines = { %d } } or { lines = { %d } }", row.line, text, why, line, line, row.line, row.line + 1)
end

--- R leaves out the name of its column of row names, and NumPy writes its header as a remark. This undoes both.
---@param row kerf.io.Row
---@param below kerf.io.Row?
---@param rows kerf.io.Sample
---@param columns table<integer, string>
local function mend_header(row, below, rows, columns)
  if not below or below.line > row.line + 1 or not fits(below, rows) then return end
  if classify(below, columns) == "names" then return end
  local is_labelled = below.lead == '"' or below.kinds:find "^t" or below.cells[1] == "1" and rows.width > 2
  if row.lead == "#" then
    if row.extent == rows.extent and row.extent > 1 and classify(row, columns) == "names" then row.lead = " " end
  elseif #row.cells == rows.width - 1 and rows.extent == rows.width and is_labelled and row.kinds:find "t" then
    if not next(columns) and row.lead ~= '"' then return end
    table.insert(row.cells, 1, "")
    row.kinds, row.extent = "e" .. row.kinds, row.extent + 1
  end
end

---@param row kerf.io.Row
---@param wanted (string|integer)[]
---@return boolean? nil if no column is wanted by name
local function has_names(row, wanted)
  local cells, found = nil, nil
  for _, name in ipairs(wanted) do
    if type(name) == "string" then
      cells = cells or check.set_of(row.cells, check.lower)
      found = found ~= false and cells[check.lower(name)] ~= nil
    end
  end
  return found
end

--- Walks down to the first row that is surely data. Of those above, `head` is the first as long as the table, unless it
--- is a title over the `names`, and `untitled` the first that could not be passed over if there were no header.
---@param rows kerf.io.Sample
---@param columns table<integer, string>
---@param options table
---@return table<string, kerf.io.Row?>
local function survey(rows, columns, options)
  local found, first, is_title = {}, options.lines and options.lines[1] or math.huge, false
  for i, row in ipairs(rows) do
    if row.line == options.header or (is_title or not found.head) and row.line < first then
      mend_header(row, rows[i + 1], rows, columns)
    end
    if row.line == options.header then return { chosen = row } end
    local class, reaches = classify(row, columns)
    local is_full = fits(row, rows) and (row.extent > 1 or rows.extent == 1)
    local is_bare = not row.kinds:find "[ts]" and class ~= "names" and (#row.cells > 1 or rows.width == 1)
    local counts = not (tonumber(options.header) or row.lead == "#" or row.lead == "+" and not fits(row, rows))
    if counts and is_full and row.line < first and has_names(row, options.columns or {}) then
      return { chosen = row }
    elseif counts and (row.line >= first or is_bare or is_full and reaches and class == "values") then
      found.data, found.below = row, rows[i + 1] or row
      break
    elseif counts then
      if is_full and (class == "names" or is_title and row.kinds:find "^e") then found.names = row end
      if is_full and (not found.head or class == "names" and is_title) then found.head, is_title = row, not reaches end
      -- One column of values is too little evidence for passing over several full rows.
      local has_gap = found.head and rows[i + 1] and rows[i + 1].line > row.line + 1
      is_title = (is_title or has_gap) and (found.head == row or next(columns, (next(columns))) ~= nil or not is_full)
      found.untitled, found.last = found.untitled or row.extent > 1 and row or nil, row
    end
  end
  return found
end

--- Returns the header's row, if there is one, or else the first of the data.
---@param rows kerf.io.Sample
---@param columns table<integer, string>
---@param options table
---@return kerf.io.Row? header
---@return kerf.io.Row? data
local function find_header(rows, columns, options)
  if options.header == false then return nil, nil end
  local found, first = survey(rows, columns, options), options.lines and options.lines[1]
  if found.chosen then return found.chosen end
  if tonumber(options.header) then check.fail("line %d, given as the header, is empty or absent", options.header) end
  local head, top = found.head, found.untitled or found.data or found.last or rows[1]
  local class = head and classify(head, columns)
  if options.header or has_names(top, options.columns or {}) ~= nil then
    head = class ~= "values" and head or top
    return head.line < (first or math.huge) and head or nil, top
  elseif head and (class == "names" or class == "text" or head.kinds:find "^e" and class == "nothing") then
    local second = options.named and not first and found.names ~= head and found.names
    if second then
      check.fail("line %d (%s) may be the header too; pass { header = %d } if it names the columns, { header = %d } if "
        .. "it is data, or { header = %d, lines = { %d } } to skip it", second.line, check.quote(second.cells[1]),
        second.line, head.line, head.line, second.line + 1)
    end
    return head
  elseif head and not next(columns) then
    local titled = not first and rows[1] ~= head and rows[1].line == head.line - 1 and rows[1].lead == " " and rows[1]
    local gap_below = not first and rows[2] and head == rows[1] and rows[2].line > head.line + 1 and rows[2]
    if titled and not fits(titled, rows) or gap_below then ask(rows[1], "may be a title", gap_below or head) end
    return head
  elseif first then
    return nil, nil
  elseif head and class ~= "values" then
    ask(head, class == "mixed" and "has both text and numbers" or "may be a row without its values", found.names)
  elseif found.last and found.last.line + 1 == top.line then
    if options.named or not columns[1] and fits(found.last, rows) then ask(found.last, "may be a title") end
  end
  local why = top == found.data and numbers_as_names(top, found.below)
  if why and top.kinds:find "^enn" and top.cells[2] == "0" then return top end
  if why then ask(top, why) end
  return nil, top
end

--- "1,5" on each line is one column with a decimal comma, or two columns.
---@param rows kerf.io.Sample
---@param first integer
---@param format string
local function check_single_column(rows, first, format)
  local above
  for _, row in ipairs(rows) do
    if row.line == first - 1 and #row.cells == 1 and row.lead ~= "#" then above = row end
    if row.line >= first and not table.concat(row.cells, ","):find "^[-+]?[%d.]+,?%d*$" then return end
  end
  if rows[#rows].line < first or not above and format == "csv" then return end
  check.fail('line %d may %s one column with decimal commas, or %s two; pass { delimiter = ";" } for one, or '
    .. '{ delimiter = "," } for two', above and first - 1 or first, above and "name" or "start",
    above and "be a title above" or "else")
end

--- Completes a plan that has the script's options, or gives the problem that left nothing to go by, and its line.
---@param codec table
---@param source kerf.io.Stream in UTF-8 or any 8-bit encoding
---@param plan kerf.io.Plan
---@param options table
---@param format string
---@return string?, integer?
function layout.complete(codec, source, plan, options, format)
  local stated = plan.delimiter
  local function sample_with(delimiter)
    plan.delimiter = delimiter
    return sample(codec, source, plan, tonumber(options.header) or 0)
  end
  local rows = stated and sample_with(stated) or choose_delimiter(sample_with, layout.DELIMITERS[format])
  plan.delimiter = rows.delimiter
  if #rows == 0 or rows.problem == "wide" then return rows.problem or "empty", rows.problem_line end
  local columns = value_columns(rows)
  local header, data = find_header(rows, columns, options)
  plan.first = math.max(plan.first or header and header.line + 1 or data and data.line or 1, plan.skipped + 1)
  plan.names, plan.widest = header and header.cells, header and #header.cells or rows.width
  plan.columns = math.max(header and header.extent or 1, math.min(rows.extent, plan.widest))
  plan.starts_with_values = columns[1] ~= nil
  for _, row in ipairs(rows.body) do
    plan.first_whole = plan.first_whole or row.line >= plan.first and row.line or nil
  end
  if not (header or stated) and plan.delimiter == "," and rows.width == 2 then
    check_single_column(rows, plan.first, format)
  end
end

return layout
