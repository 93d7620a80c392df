--- Any Lua value as bounded text that is safe for a terminal.
local format = require "kerf.format"
local kerf = require "kerf"
local text = require "kerf.text"

local display = {}

local WIDTH, MOST_ROWS, MOST_LINES, MOST_BYTES = 78, 40, 200, 20000

---@param value any
---@return boolean
local function is_plain_table(value)
  local metatable = debug.getmetatable(value)
  return type(value) == "table" and not (metatable and rawget(metatable, "__tostring"))
end

---@param key any
---@return string
local function label(key) return type(key) == "string" and text.name(key) or text.name(tostring(key)) end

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

--- Stops soon after `room` characters, so a table that contains itself ends too.
---@param value any
---@param room integer
---@return string
local function one_line(value, room)
  if type(value) == "string" then return '"' .. text.safe(value:sub(1, 4 * WIDTH)) .. '"' end
  if kerf.type(value) then return format.heading(value) end
  if not is_plain_table(value) then return text.safe(tostring(value):match "[^\n]*") end
  if room <= 0 or is_long(value) then return "{ ... }" end
  local parts = {}
  for i, key in ipairs(text.sorted_keys(value)) do
    if room <= 0 then
      parts[i] = "..."
      break
    end
    local name = type(key) == "string" and key:find "^[%a_][%w_]*$" and key
    local prefix = key == i and "" or (name or ("[%s]"):format(one_line(key, room - 4))) .. " = "
    parts[i] = prefix .. one_line(rawget(value, key), room - #prefix - 4)
    room = room - #parts[i] - 2
  end
  return #parts == 0 and "{}" or "{ " .. table.concat(parts, ", ") .. " }"
end

---@param value table
---@return string
local function show_table(value)
  local keys, tensors, bytes = text.sorted_keys(value), 0, 0
  for _, item in next, value do
    if kerf.type(item) == "tensor" then
      tensors, bytes = tensors + 1, bytes + (item:is_alive() and item:nbytes() or 0)
    end
  end
  if tensors > 0 and tensors == #keys then
    local listing = format.listing(#keys, function(i) return label(keys[i]), rawget(value, keys[i]) end, MOST_ROWS)
    return ("%s, %s\n%s"):format(text.count(tensors, "tensor"), text.bytes(bytes), listing)
  end
  local line = one_line(value, 2 * WIDTH)
  if #keys <= WIDTH and text.width(line) <= WIDTH then return line end
  local rows = {}
  for row, i in ipairs(text.ends(#keys, MOST_ROWS, 10)) do
    rows[row] = i == 0 and { "", "..." } or { "", label(keys[i]), text.clip(one_line(rawget(value, keys[i]), 60), 60) }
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
    shown[i] = is_plain_table(values[i]) and show_table(values[i]) or show_text(tostring(values[i]))
    if shown[i]:find "\n" then separator = "\n" end
  end
  return table.concat(shown, separator)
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

--- As `error`, for the command's own calls, whose places and names would mean nothing to its user.
---@param raised any
---@return string
function display.cause(raised)
  local message = display.error(raised):gsub("^.-kerf/command/%a+%.lua:%d+: ", "")
  local op, rest = message:match "^(%l+): (.*)"
  return op and (" inspect load save slice split partition "):find(" " .. op .. " ", 1, true) and rest or message
end

return display
