--- Words, counts and columns, for everything that kerf prints.
local text = {}

--- Escapes whatever a terminal might act on.
---@param untrusted string
---@return string
function text.safe(untrusted)
  if not untrusted:find "[^ -~]" then return untrusted end
  return require("kerf.io.check").printable(untrusted)
end

--- An error without the place where it was raised, and perhaps without the name of the call that raised it.
---@param message any
---@param drops_name boolean?
---@return string
function text.reason(message, drops_name)
  local rest, has_place = tostring(message):gsub("^[^\n]-%.lua:%d+: ", "")
  return (drops_name and has_place > 0 and rest:gsub("^[%w_]+: ", "") or rest)
end

--- Counts characters, not bytes.
---@param line string
---@return integer
function text.width(line) return select(2, line:gsub("[^\128-\191]", "")) end

---@param line string
---@param width number
---@return string
function text.clip(line, width)
  if text.width(line) <= width then return line end
  local kept = line:match("^" .. ("[^\128-\191][\128-\191]*"):rep(math.max(width - 3, 0)))
  return (kept or "") .. ("."):rep(math.min(width, 3))
end

--- A name from a file or a table, made short and safe.
---@param name string
---@param width number? 72 by default
---@return string
function text.name(name, width)
  width = width or 72
  if width == math.huge then return text.safe(name) end
  -- Enough bytes that a name which was cut is still too wide.
  local start = name:sub(1, 4 * width + 8):gsub("[\194-\244][\128-\191]*$", #name > 4 * width + 8 and "" or "%0")
  return text.clip(text.safe(start), width)
end

---@param line string
---@param width integer
---@param to_the_right boolean?
---@return string
function text.pad(line, width, to_the_right)
  local gap = (" "):rep(width - text.width(line))
  return to_the_right and gap .. line or line .. gap
end

--- Lines up rows of cells.
---@param rows string[][]
---@param to_the_right table<integer, boolean>? the columns that hold numbers
---@return string
function text.columns(rows, to_the_right)
  local widths, lines = {}, {}
  for _, row in ipairs(rows) do
    for column, cell in ipairs(row) do
      widths[column] = math.max(widths[column] or 0, text.width(cell))
    end
  end
  for i, row in ipairs(rows) do
    local cells = {}
    for column, cell in ipairs(row) do
      local right = to_the_right and to_the_right[column]
      cells[column] = (right or column < #row) and text.pad(cell, widths[column], right) or cell
    end
    lines[i] = table.concat(cells, "  "):gsub(" +$", "")
  end
  return table.concat(lines, "\n")
end

--- Sets words in as many columns as fit, reading across.
---@param words string[]
---@param width integer
---@return string
function text.flow(words, width)
  local widest, rows = 0, {}
  for _, word in ipairs(words) do
    widest = math.max(widest, text.width(word))
  end
  local across = math.max(1, math.floor((width + 1) / (widest + 2)))
  for i, word in ipairs(words) do
    if (i - 1) % across == 0 then rows[#rows + 1] = {} end
    table.insert(rows[#rows], word)
  end
  return text.columns(rows)
end

--- Fills lines with words.
---@param prose string
---@param width integer
---@param indent string
---@return string
function text.wrap(prose, width, indent)
  local lines = {}
  for word in prose:gmatch "%S+" do
    local fits = #lines > 0 and text.width(lines[#lines]) + 1 + text.width(word) <= width
    lines[fits and #lines or #lines + 1] = fits and lines[#lines] .. " " .. word or indent .. word
  end
  return table.concat(lines, "\n")
end

--- Whether `a` comes before `b` in byte order. Lua's `<` follows the host's locale instead.
---@type fun(a: string, b: string): boolean
text.precedes = require("kerf.core").streams.precedes

--- Sorts in place, in byte order.
---@param names string[]
function text.sort(names) table.sort(names, text.precedes) end

--- Sorts layer.2 before layer.10.
---@param name string
---@return string
local function sort_key(name)
  return name:gsub("%d+", function(digits) return ("%03d"):format(#digits) .. digits end) .. ""
end

--- The array's keys in order, then the others as people sort them.
---@param value table
---@return any[]
function text.sorted_keys(value)
  local keys, others, order = {}, {}, {}
  while rawget(value, #keys + 1) ~= nil do
    keys[#keys + 1] = #keys + 1
  end
  for key in next, value do
    if keys[key] == nil then
      others[#others + 1], order[key] = key, sort_key(tostring(key))
    end
  end
  table.sort(others, function(a, b) return text.precedes(order[a], order[b]) end)
  for _, key in ipairs(others) do
    keys[#keys + 1] = key
  end
  return keys
end

---@param count number
---@param noun string
---@return string
function text.count(count, noun) return ("%.0f %s%s"):format(count, noun, count == 1 and "" or "s") end

---@param count number
---@return string
function text.bytes(count)
  if count < 1000 then return ("%.0f B"):format(count) end
  local unit = 0
  while count >= 999.95 and unit < 6 do
    count, unit = count / 1000, unit + 1
  end
  return ("%.1f %sB"):format(count, ("kMGTPE"):sub(unit, unit))
end

--- One element. Floats get `digits` significant digits, 6 by default.
---@param value number|boolean
---@param dtype string?
---@param digits integer?
---@return string
function text.number(value, dtype, digits)
  if type(value) == "boolean" then return tostring(value) end
  if value ~= value then return "nan" end
  if dtype and dtype:find "^[iu]" then return (dtype == "u64" and "%u" or "%d"):format(value) end
  return ("%." .. (digits or 6) .. "g"):format(value)
end

--- The two ends of a range, with 3 significant digits or as many as tell them apart.
---@param low number
---@param high number
---@return string
---@return string
function text.span(low, high)
  local largest = math.max(math.abs(low), math.abs(high))
  local whole_digits = largest < 1e7 and #("%.0f"):format(largest) or 0
  local needed = high > low and high - low < math.huge and math.ceil(math.log(largest / (high - low), 10)) + 1 or 0
  local digits = math.floor(math.min(17, math.max(3, whole_digits, needed)))
  return text.number(low, nil, digits), text.number(high, nil, digits)
end

--- Which of `count` items to print: all if they are at most `most`, or else some from each end, with a 0 for the gap.
---@param count integer
---@param most number
---@param each_end number
---@return integer[]
function text.ends(count, most, each_end)
  local chosen = {}
  for i = 1, count <= most and count or 2 * each_end + 1 do
    chosen[i] = (count <= most or i <= each_end) and i or i == each_end + 1 and 0 or count - (2 * each_end + 1 - i)
  end
  return chosen
end

return text
