--- Says what is wrong with a table, and which option settles it.
local check = require "kerf.io.check"

local problems = {}

--- The decimal mark that goes with each delimiter, so that a doubtful 1.234 or 1,234 needs no other evidence.
local USUAL_MARK = setmetatable({ [";"] = "," }, { __index = function() return "." end })

---@class kerf.io.Place
---@field line integer
---@field column integer
---@field text string

---@param plan kerf.io.Plan
---@param place kerf.io.Place
---@return string
local function locate(plan, place)
  local name = plan.names and plan.names[place.column] or ""
  local label = name ~= "" and " (" .. check.quote(name) .. ")" or ""
  return ("line %d, column %d%s"):format(place.line, place.column, label)
end

---@param plan kerf.io.Plan
---@param culprit kerf.io.Place
---@return string
local function advice_on_text(plan, culprit)
  local between = culprit.text:match "^[-+%d.eE]+([ |:;])[ |]*[-+%d.]"
  if between and (plan.widest == 1 or between == ";") then
    return ('if that is several numbers, pass { delimiter = "%s" }'):format(between)
  end
  if culprit.text:find "^[-+]?%d[%d., ]*$" and culprit.text:find "[., ]%d%d%d%f[%D]" then
    return 'if it has thousands marks, pass { decimal = "." } or { decimal = "," }; or else choose other `columns`'
  end
  local advice = "pass { named = true } for text and dates, or choose the numeric columns with { columns = {...} }"
  if #culprit.text <= 3 or culprit.text:find "^#" then
    advice = ("if it marks a missing value, pass { missing = { %s } }; or %s"):format(check.quote(culprit.text), advice)
  end
  if culprit.line ~= plan.first then return advice end
  return ("%s; or pass { header = %d } if this line names them, or { lines = { %d } } to skip it"):format(
    advice, culprit.line, culprit.line + 1)
end

---@param plan kerf.io.Plan
---@param culprit kerf.io.Place
---@return string
local function advice_on_cells(plan, culprit)
  local advice = ("fix it, or pass { lines = { %d, %d } } to stop before it"):format(plan.first, culprit.line - 1)
  if culprit.line <= math.max(plan.first, (plan.first_whole or 0) - 1) then
    local below = math.max(culprit.line + 1, plan.first_whole or 0)
    advice = ("pass { header = %d } if it names them, or { lines = { %d } } to start below"):format(culprit.line, below)
  end
  local delimiter = plan.delimiter == "\t" and "\\t" or plan.delimiter
  return advice .. (plan.is_guessed and ('; or state the `delimiter`, if it is not "%s"'):format(delimiter) or "")
end

local ADVICE = { text = advice_on_text, cells = advice_on_cells }

local MESSAGES = {
  empty = "it has no rows, only blanks",
  quote = "line $line: a quote is never closed; if quotes are just characters in this file, pass { quotes = false }",
  merged = "line $line starts a quoted cell with tabs and line ends in it; pass { quotes = true } if that is one cell, "
    .. "or { quotes = false } if they are rows",
  hash = "line $line may be a comment or a row; pass { comments = true } to skip every line that starts with #, or "
    .. "{ comments = false } to read them",
  wide = "line $line has more than the 2097152 columns that a table can have",
  long = "line $line has a cell longer than the limit of $limit bytes, or a quote that is never closed; if you trust "
    .. "the file, raise { max_header = }",
  cells = "line $line has $column, but the table has $columns; $advice",
  text = "$place: $text is not a number; $advice",
  missing = "$place: a missing value can't be stored in $dtype; use a float dtype, or leave it out of `columns`",
  fraction = "$place: $text is not a whole number, so it can't be stored in $dtype$thousands",
  total = "line $line, $text, may be a summary and not data; pass { lines = { $first, $before } } to leave it out, "
    .. "or { lines = { $first, $line } } to read it",
  range = "$place: $text is outside the range of $dtype",
}

---@param plan kerf.io.Plan
---@param problem string
---@param culprit kerf.io.Place
function problems.report(plan, problem, culprit)
  local facts = {
    line = ("%d"):format(culprit.line),
    first = ("%d"):format(plan.first or 1),
    before = ("%d"):format(culprit.line - 1),
    column = culprit.column .. (culprit.column == 1 and " cell" or " cells"),
    columns = plan.columns,
    limit = ("%.0f"):format(plan.longest_cell),
    place = locate(plan, culprit),
    text = check.quote(culprit.text),
    advice = ADVICE[problem] and ADVICE[problem](plan, culprit),
    dtype = plan.dtype,
    thousands = culprit.text:find "[.,]%d%d%d$" and "; if the mark separates thousands, pass `decimal`" or "",
  }
  error((MESSAGES[problem]:gsub("%$(%a+)", facts)), 0)
end

problems.CLUES = { "point", "comma", "doubtful_point", "doubtful_comma", "point_groups", "comma_groups" }

--- Decides from a reading that took either mark as decimal whether that was right. Returns the mark to read again with
--- if the other proved to separate thousands.
---@param plan kerf.io.Plan
---@param clues table<string, kerf.io.Place?> the first number that gave each
---@return string?
function problems.settle_decimal_mark(plan, clues)
  local point, comma = clues.point or clues.comma_groups, clues.comma or clues.point_groups
  local any_point, any_comma = point or clues.doubtful_point, comma or clues.doubtful_comma
  local way_out = 'pass { decimal = "." } or { decimal = "," }, and the other mark will separate thousands'
  if any_point and any_comma then
    -- The mark that is usual here needs one witness, and the other a number with both. Earlier batches must stand.
    local usual, line = USUAL_MARK[plan.delimiter], plan.line or 0
    if point and not comma and (usual == "." or clues.comma_groups) and any_comma.line >= line then return "." end
    if comma and not point and (usual == "," or clues.point_groups) and any_point.line >= line then return "," end
    check.fail("%s has %s, but %s has %s; %s", locate(plan, any_point), check.quote(any_point.text),
      locate(plan, any_comma), check.quote(any_comma.text), way_out)
  end
  local only = any_point or any_comma
  if only and not (point or comma) and USUAL_MARK[plan.delimiter] ~= (any_point and "." or ",") then
    local place, text = locate(plan, only), check.quote(only.text)
    check.fail("%s: %s may be a fraction or a number of thousands; %s", place, text, way_out)
  end
end

return problems
