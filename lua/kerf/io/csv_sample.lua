--- Reads the first rows of a table with one delimiter, and measures them.
local streams = require("kerf.core").streams

---@class kerf.io.Row
---@field line integer
---@field cells string[]
---@field kinds string a letter for each cell: number, date, boolean, missing (as NA), empty, text, or stray-quoted text
---@field extent integer the position of the last cell that is not empty
---@field lead string the first cell is quoted ("), starts a remark (#), starts with another hash (+), or is plain

--- The first rows with anything in them, as one delimiter cuts them.
---@class kerf.io.Sample: { [integer]: kerf.io.Row }
---@field delimiter string
---@field body kerf.io.Row[] those that may be data, and have the usual number of cells
---@field width integer that number
---@field extent integer and of those cells, the ones in use
---@field problem string? that the tokeniser met
---@field problem_line integer?

--- Rows with values in them outvote all others, which may be a long preamble.
---@param rows kerf.io.Sample
---@param from integer the first line that may hold data
local function measure(rows, from)
  local votes, width = {}, 1
  for _, row in ipairs(rows) do
    local weight = (row.line < from or row.lead == "#") and 1e-6 or row.kinds:find "[ndb]" and #rows or 1
    votes[#row.cells] = (votes[#row.cells] or 0) + weight
    if votes[#row.cells] >= (votes[width] or 0) then width = #row.cells end
  end
  rows.width, rows.extent, rows.body = width, 1, {}
  for _, row in ipairs(rows) do
    if #row.cells == width and row.line >= from and row.lead ~= "#" then
      rows.extent, rows.body[#rows.body + 1] = math.max(rows.extent, row.extent), row
    end
  end
end

---@param codec table
---@param source kerf.io.Stream
---@param plan kerf.io.Plan
---@param header integer its line, or 0
---@return kerf.io.Sample
return function(codec, source, plan, header)
  local buffer = streams.buffer()
  local length, problem, line = codec.sample(source, plan, buffer, header, plan.first or 0)
  local text, cells, kinds, lead, position = buffer:read(0, length), {}, {}, nil, 1
  local rows = { delimiter = plan.delimiter, problem = problem, problem_line = line }
  buffer:close()
  while position < #text do
    local stop = text:find("\0", position, true) or #text
    local kind, content = text:sub(position, position), text:sub(position + 2, stop - 1)
    if kind == "=" then
      local row = { line = tonumber(content), cells = cells, kinds = table.concat(kinds), lead = lead }
      row.extent, cells, kinds, lead = row.kinds:match "^.*()[^e]" or 0, {}, {}, nil
      if row.line <= (plan.last or row.line) and row.line > plan.skipped then rows[#rows + 1] = row end
    else
      cells[#cells + 1], kinds[#kinds + 1], lead = content, kind, lead or text:sub(position + 1, position + 1)
    end
    position = stop + 1
  end
  measure(rows, plan.first or header + 1)
  return rows
end
