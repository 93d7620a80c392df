--- The calls in the user's code that led to an error. Those inside kerf are left out.
local display = require "kerf.repl.display"
local text = require "kerf.text"

local traceback = {}

local MOST_LEVELS, MOST_LINES = 200, 12

--- On Windows, `require` mixes both separators.
---@param call debuginfo
---@return string
local function file_of(call) return (call.source:gsub("\\", "/")) end

local OWN = file_of(debug.getinfo(1, "S")):match "^(.*)repl/traceback%.lua$"

--- The code of each entry, by the name of its chunk.
---@type table<string, string>
local entries, count = {}, 0

--- Gives the entry a chunk name of its own, so that a traceback can quote its lines long afterwards.
---@param code string
---@return string
function traceback.name_entry(code)
  count = count + 1
  local name = ("=stdin[%d]"):format(count)
  entries[name] = code
  return name
end

---@param code string
---@param wanted integer
---@return string
local function line_of(code, wanted)
  local number = 0
  for line in (code .. "\n"):gmatch "([^\n]*)\n" do
    number = number + 1
    if number == wanted then return text.name(line:match "%S.*" or "", 100) end
  end
  return ""
end

--- Nothing for a place that the user can see already.
---@param call debuginfo
---@param is_entry boolean
---@param message string
---@return string?
local function describe(call, is_entry, message)
  local code = entries[call.source]
  if not code then
    local place = ("%s:%d"):format(call.short_src, call.currentline)
    return not message:find(place .. ":", 1, true) and "  called from " .. display.error(place) or nil
  end
  local line = line_of(code, call.currentline)
  if is_entry then return code:find "\n%s*%S" and ("  in line %d: %s"):format(call.currentline, line) or nil end
  -- Lua knows only what the caller called it, and after a tail call not even that.
  local definition = line_of(code, call.linedefined)
  local name = definition:match "function%s+([%w_.:]+)" or definition:match "([%w_.]+)%s*=%s*function" or call.name
  return ("  in %s: %s"):format(name or "a function", line)
end

--- Makes a handler for `xpcall`, which gives the message and then a line for each call.
---@param entry function the outermost of the user's functions
---@param on_entry fun(level: integer)? told where `entry` is on the stack, as its own calls of `debug` count
---@return fun(raised: any): string
function traceback.handler(entry, on_entry)
  return function(raised)
    local message = display.error(raised):gsub("^stdin%[%d+%]:%d+: ", "")
    -- After a tail call, the line that an error blames is the REPL's own.
    local lines = { (message:gsub("^%a?:?[^:]*kerf.repl.init%.lua:%d+: ", "")) }
    for level = 2, MOST_LEVELS do
      local call = debug.getinfo(level, "Slfn")
      local file = call and file_of(call)
      if not file or file == OWN .. "repl/init.lua" or file == OWN .. "command/init.lua" then break end
      local is_users = call.currentline > 0 and file:sub(1, #OWN) ~= OWN
      local line = is_users and describe(call, call.func == entry, lines[1])
      if line and line ~= lines[#lines] and #lines <= MOST_LINES then
        lines[#lines + 1] = #lines < MOST_LINES and line or "  ..."
      end
      if on_entry and call.func == entry then on_entry(level + 1) end
    end
    return table.concat(lines, "\n")
  end
end

return traceback
