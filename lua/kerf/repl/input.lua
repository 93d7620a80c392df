--- Where the REPL's lines come from: a pipe, or a terminal with line editing and history.
local compile = require "kerf.repl.compile"
local terminal = require "kerf.terminal"

local input = {}

---@class kerf.repl.Input
---@field read fun(prompt: string): string|false|nil a line or a pasted block; false after Ctrl-C, and nil at the end
---@field goes_on fun(typed: string): boolean whether the next line belongs to this whole entry
---@field remember fun(lines: string[])

--- A program that waits for each answer sends no next line, so a pipe is given only this long to show one.
local LOOK_AHEAD_MILLISECONDS = 20

--- While this mode is set, a terminal marks the start and end of what is pasted.
local BRACKET_PASTES, PLAIN_PASTES = "\27[?2004h", "\27[?2004l"

---@return false
local function never() return false end

---@param prompt string
---@return string|false|nil
local function read_line(prompt)
  io.stdout:write(prompt)
  io.stdout:flush()
  local line, problem, code = io.stdin:read()
  local interrupted = prompt ~= "" and problem and code == 4 -- EINTR
  return not interrupted and line and (line:gsub("\r$", ""):gsub("^\239\187\191", ""))
end

---@return kerf.repl.Input
function input.pipe()
  local ahead, taken = {}, 0
  -- A buffer would hide from `peek` what has arrived.
  io.stdin:setvbuf "no"
  local function read()
    if taken == #ahead then return read_line "" end
    taken = taken + 1
    return ahead[taken]
  end
  -- An entry may read the next line itself, so only one that is indented or starts a method call is taken early.
  local function goes_on(typed)
    if taken == #ahead then
      ahead, taken = {}, 0
    end
    for i = taken + 1, math.huge do
      ahead[i] = ahead[i] or (terminal.peek(LOOK_AHEAD_MILLISECONDS) or ""):find "[ \t:.]" and read_line "" or nil
      local line = ahead[i]
      if not line then return false end
      -- A line that could be an entry by itself is one.
      if line:find "%S" and not line:find "^%s*%-%-" then
        return not compile.entry(line) and not line:find "^%s*[({\"'#-]" and compile.continues(typed, line)
      end
    end
    return false
  end
  return { read = read, goes_on = goes_on, remember = never }
end

--- libedit drops what the locale can't spell. The C locale names no encoding, and terminals send UTF-8.
local function choose_encoding()
  local name = os.setlocale("", "ctype")
  if name and name ~= "C" and name ~= "POSIX" then return end
  if not os.setlocale("C.UTF-8", "ctype") then os.setlocale("en_US.UTF-8", "ctype") end
end

--- Typed lines are recalled as one, which is easier to edit, unless their ends matter.
---@param lines string[]
---@return string
local function history_item(lines)
  local whole = table.concat(lines, "\n")
  local is_pasted = select(2, whole:gsub("\n", "")) >= #lines
  if is_pasted or whole:find "%-%-" or whole:find "%[=*%[" or whole:find "\\z?\n" then return whole end
  return (whole:gsub("\n%s*", " "))
end

---@param locals kerf.repl.Locals
---@return kerf.repl.Input
function input.terminal(locals)
  local edit, reason = require("kerf.need").try("edit", "line editing")
  if not edit then io.stderr:write(reason, "\n") end
  if not (edit and terminal.size("stdout")) then return { read = read_line, goes_on = never, remember = never } end
  choose_encoding()
  local home = os.getenv "HOME"
  local path = os.getenv "KERF_HISTORY" or home and home .. "/.kerf_history"
  local editor, has_modes = edit.open(path), os.getenv "TERM" ~= "dumb" and not edit.ignores_pastes
  local function complete(line) return require("kerf.repl.complete").line(line, locals, (terminal.size("stdout"))) end
  local function set_mode(mode)
    io.stdout:write(has_modes and mode or "")
    io.stdout:flush()
  end
  local function read(prompt)
    set_mode(BRACKET_PASTES)
    local line = editor:read(prompt, complete)
    set_mode(PLAIN_PASTES)
    return line and (line:gsub("\n+$", ""))
  end
  local function remember(lines)
    local item = history_item(lines)
    if item:find "%S" then editor:remember(item, path) end
  end
  return { read = read, goes_on = never, remember = remember }
end

return input
