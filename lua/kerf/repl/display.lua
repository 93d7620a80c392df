--- Any Lua value as text that is safe for a terminal: bounded for a person, or whole for a pipe.
local format = require "kerf.format"
local frame = require "kerf.frame"
local kerf = require "kerf"
local terminal = require "kerf.terminal"
local text = require "kerf.text"

local display = {}

local WIDTH, MOST_ROWS, MOST_LINES, MOST_BYTES, MOST_DEPTH = 78, 40, 200, 20000, 16

---@param value any
---@return boolean
local function is_plain_table(value)
  local metatable = debug.getmetatable(value)
  return type(value) == "table" and not (metatable and rawget(metatable, "__tostring"))
end

---@param value table
---@param outer table?
---@return boolean
local function is_too_deep(value, outer)
  for _ = 1, MOST_DEPTH do
    if not outer then return false end
    if rawequal(outer[1], value) then return true end
    outer = outer[2]
  end
  return true
end

--- Whether sorting a table's keys would be too much work for a glimpse of it.
---@param value table
---@return boolean
local function is_long(value)
  local count = 0
  for _ in next, value do
    count = count + 1
    if count > 1000 then return true end
  end
  return false
end

--- Stops soon after `room` characters. With no end to the room, it stops at a table that is inside itself.
---@param value any
---@param room number
---@param outer table? the tables round this one, as `{ table, outer }`
---@return string
local function one_line(value, room, outer)
  local is_whole = room == math.huge
  if type(value) == "string" then return '"' .. text.safe(is_whole and value or value:sub(1, 4 * WIDTH)) .. '"' end
  if kerf.type(value) then return format.heading(value) end
  if not is_plain_table(value) then return text.safe(tostring(value):match "[^\n]*") end
  if room <= 0 or not is_whole and is_long(value) or is_too_deep(value, outer) then return "{ ... }" end
  local parts, path = {}, { value, outer }
  for i, key in ipairs(text.sorted_keys(value)) do
    if room <= 0 then
      parts[i] = "..."
      break
    end
    local name = type(key) == "string" and key:find "^[%a_][%w_]*$" and key
    local prefix = key == i and "" or (name or ("[%s]"):format(one_line(key, room - 4, path))) .. " = "
    parts[i] = prefix .. one_line(rawget(value, key), room - #prefix - 4, path)
    room = room - #parts[i] - 2
  end
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

---@param value table
---@param is_whole boolean?
---@return string
local function show_table(value, is_whole)
  local keys, tensors, bytes = text.sorted_keys(value), 0, 0
  local most_rows, room = is_whole and math.huge or MOST_ROWS, is_whole and math.huge or 60
  local function label(i) return text.name(tostring(keys[i]), is_whole and math.huge or nil) end
  for _, item in next, value do
    if kerf.type(item) == "tensor" then
      tensors, bytes = tensors + 1, bytes + (item:is_alive() and item:nbytes() or 0)
    end
  end
  if tensors > 0 and tensors == #keys then
    local listing = format.listing(#keys, function(i) return label(i), rawget(value, keys[i]) end, most_rows)
    return ("%s, %s\n%s"):format(text.count(tensors, "tensor"), text.bytes(bytes), listing)
  end
  local line = one_line(value, 2 * WIDTH)
  if #keys <= WIDTH and text.width(line) <= WIDTH then return is_whole and one_line(value, room) or line end
  local rows = {}
  for row, i in ipairs(text.ends(#keys, most_rows, 10)) do
    rows[row] = i == 0 and { "", "..." }
      or { "", label(i), text.clip(one_line(rawget(value, keys[i]), room, { value }), room) }
  end
  return ("a table of %s\n%s"):format(text.count(#keys, "value"), text.columns(rows))
end

---@param whole string
---@return string
local function show_text(whole)
  local kept, lines = whole:sub(1, MOST_BYTES), 0
  if #kept < #whole then kept = kept:gsub("[\194-\244][\128-\191]*$", "") end
  for position in kept:gmatch "()\n" do
    lines = lines + 1
    if lines == MOST_LINES then kept = kept:sub(1, position - 1) end
  end
  local rest = #kept < #whole and ("... (%s in all)"):format(text.bytes(#whole)) or ""
  return kept:gsub("[^\n\t]+", text.safe) .. rest
end

--- Values that fit on one line share it, as with `print`.
---@param values { n: integer }
---@return string
function display.values(values)
  local shown, separator = {}, "\t"
  for i = 1, values.n do
    local value = values[i]
    shown[i] = frame.is(value) and require("kerf.sheet").text(value, terminal.size("stdout") or WIDTH)
      or is_plain_table(value) and show_table(value)
      or show_text(tostring(value))
    if shown[i]:find "\n" then separator = "\n" end
  end
  return table.concat(shown, separator)
end

--- As `values`, with nothing left out. A tensor is written as it is read, so it may have any size.
---@param values { n: integer }
---@param output file*
function display.write_whole(values, output)
  local shown, separator = {}, "\t"
  for i = 1, values.n do
    local value = values[i]
    shown[i] = format.whole(value)
      or is_plain_table(value) and show_table(value, true)
      or tostring(value):gsub("[^\n\t]+", text.safe)
    if type(shown[i]) == "function" or shown[i]:find "\n" then separator = "\n" end
  end
  local function write(part)
    local ok, problem = output:write(part)
    if not ok then error("can't write the output: " .. tostring(problem), 0) end
  end
  for i, item in ipairs(shown) do
    if type(item) == "function" then
      item(write)
    else
      write(item)
    end
    write(i < #shown and separator or "\n")
  end
end

--- What was raised, as one line.
---@param raised any
---@return string
function display.error(raised)
  local shown, message = pcall(type(raised) == "string" and tostring or one_line, raised, WIDTH)
  if not shown then return "an error that can't be printed" end
  message = message:gsub("(module '[^\n]*' not found):\n.*", "%1"):sub(1, 2000)
  return text.safe((message:gsub("\n%s*", " ")))
end

local OWN_CALLS = " inspect load decode save encode show slice split partition "

--- As `error`, for the command's own calls, whose places and names would mean nothing to its user.
---@param raised any
---@return string
function display.cause(raised)
  local message = display.error(raised):gsub("^%a?:?[^:]*kerf[/\\][%a/\\]+%.lua:%d+: ", "")
  local op, rest = message:match "^(%l+): (.*)"
  return op and OWN_CALLS:find(" " .. op .. " ", 1, true) and rest or message
end

return display
