--- The loop that reads an entry, runs it and prints its values, at a terminal or from a pipe.
local compile = require "kerf.repl.compile"
local display = require "kerf.repl.display"
local terminal = require "kerf.terminal"

local repl = {}

local PROMPT, CONTINUATION = "kerf> ", "  ... "

--- Ctrl-C must find the coroutine that is running, so these tell kerf.terminal of it.
local function follow_coroutines()
  local resume = coroutine.resume
  ---@param ok boolean
  ---@return any ...
  local function results(ok, ...)
    if not ok then error((...), 0) end
    return ...
  end
  local function followed(thread, ...)
    if type(thread) ~= "thread" then return resume(thread, ...) end
    return results(terminal.call(thread, resume, thread, ...))
  end
  rawset(coroutine, "resume", followed)
  rawset(coroutine, "wrap", function(body)
    local thread = coroutine.create(body)
    return function(...) return results(followed(thread, ...)) end
  end)
end

--- Gives the line without its end, false if it was dropped with Ctrl-C, or nil at the end of the input.
---@alias kerf.repl.Reader fun(prompt: string): string|false|nil

---@param prompted boolean
---@return kerf.repl.Reader
local function plain_reader(prompted)
  return function(prompt)
    if prompted then io.stdout:write(prompt) end
    io.stdout:flush()
    local line, problem, code = io.stdin:read()
    local interrupted = prompted and problem and code == 4 -- EINTR
    return not interrupted and line and (line:gsub("\r$", ""):gsub("^\239\187\191", ""))
  end
end

---@param locals kerf.repl.Locals
---@return kerf.repl.Reader
---@return fun(lines: string[])? remember
local function terminal_reader(locals)
  local edit, reason = require("kerf.need").try("edit", "line editing")
  if not edit then io.stderr:write(reason, "\n") end
  if not (edit and terminal.size("stdout")) then return plain_reader(true) end
  os.setlocale("", "ctype")
  local home = os.getenv "HOME"
  local path = os.getenv "KERF_HISTORY" or home and home .. "/.kerf_history"
  local editor = edit.open(path)
  local function complete(line) return require("kerf.repl.complete").line(line, locals, (terminal.size("stdout"))) end
  local function read(prompt)
    local line = editor:read(prompt, complete)
    return line and (line:gsub("\n$", ""))
  end
  local function remember(lines)
    local joined = table.concat(lines, "\n"):gsub("\n%s*", " ")
    local needs_line_ends = joined:find "%-%-" or joined:find "%[=*%[" or joined:find "\\z? "
    for _, line in ipairs(needs_line_ends and lines or { joined }) do
      if line:find "%S" then editor:remember(line, path) end
    end
  end
  return read, remember
end

local function print_values(...)
  -- io.write returns its file, which nobody wants to see.
  if select("#", ...) == 0 or rawequal((...), io.stdout) then return end
  rawset(_G, "_", (...))
  io.stdout:write(display.values { n = select("#", ...), ... }, "\n")
end

--- Printing may fail or take long too, so it is a call of its own.
---@param ok boolean
---@return boolean ok
---@return any raised
local function print_outcome(ok, ...)
  if ok then return terminal.call(print_values, ...) end
  return false, (...)
end

--- Runs an entry that compiled. Returns what went wrong, then or before, without its place among the entry's lines.
---@param entry function?
---@param problem string?
---@return string?
local function run(entry, problem)
  local jit = rawget(_G, "jit")
  if jit and entry then jit.off(entry, true) end -- compiled loops ignore hooks, and so Ctrl-C
  local ok, raised = not problem, problem
  if entry then
    ok, raised = print_outcome(terminal.call(entry))
  end
  return not ok and (display.error(raised):gsub("^stdin:%d+: ", "")) or nil
end

--- Runs one entry and prints its values. Returns what went wrong, if anything did.
---@param code string
---@param locals kerf.repl.Locals?
---@return string?
function repl.execute(code, locals) return run(compile.entry(code, locals or {})) end

--- Reads lines until they make a whole entry.
---@param read kerf.repl.Reader
---@param locals kerf.repl.Locals
---@return string[]? lines nil at the end of the input
---@return function? entry
---@return string? problem
local function read_entry(read, locals)
  local lines = {}
  local entry, problem, incomplete
  repeat
    local line = read(#lines == 0 and PROMPT or CONTINUATION)
    if line == false then
      io.stdout:write "\n"
      return lines
    end
    if line == nil then return #lines > 0 and lines or nil, nil, problem end
    local word = #lines == 0 and line:match "^%s*(%a+)%s*$"
    if (word == "exit" or word == "quit") and not locals[word] and rawget(_G, word) == nil then return nil end
    lines[#lines + 1] = line
    entry, problem, incomplete = compile.entry(table.concat(lines, "\n"), locals)
  until not incomplete
  return lines, entry, problem
end

--- Runs until the input ends, and returns the exit status. From a pipe, that is 1 if any entry failed.
---@param interactive boolean
---@return integer
function repl.run(interactive)
  local locals, status, line_number = {}, 0, 0
  local read, remember = plain_reader(false), nil
  if interactive then
    read, remember = terminal_reader(locals)
    terminal.catch_interrupts(true)
    follow_coroutines()
  end
  while true do
    local lines, entry, problem = read_entry(read, locals)
    if not lines then break end
    if remember then remember(lines) end
    problem = run(entry, problem)
    if problem then
      io.stdout:flush()
      local place = interactive and "error" or ("stdin:%d"):format(line_number + 1)
      io.stderr:write(
        interactive and problem == terminal.INTERRUPTED and "\n" .. problem or place .. ": " .. problem,
        "\n"
      )
      status = interactive and 0 or 1
    end
    line_number = line_number + #lines
  end
  if interactive then io.stdout:write "\n" end
  return status
end

return repl
