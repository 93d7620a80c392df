--- The loop that reads an entry, runs it and prints its values, at a terminal or from a pipe.
local compile = require "kerf.repl.compile"
local display = require "kerf.repl.display"
local terminal = require "kerf.terminal"
local traceback = require "kerf.repl.traceback"
local versions = require "kerf.versions"

local repl = {}

local PROMPT, CONTINUATION = "kerf> ", "  ... "

--- The top-level locals of all entries so far.
---@type kerf.repl.Locals
local locals = {}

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

---@param values { n: integer }
local function print_values(values)
  -- io.write returns its file, which nobody wants to see.
  if values.n == 0 or rawequal(values[1], io.stdout) then return end
  rawset(_G, "_", values[1])
  if not terminal.size("stdout") then return display.write_whole(values, io.stdout) end
  io.stdout:write(display.values(values), "\n")
end

--- Runs a valid chunk, and hands its values to `use`. Returns what went wrong, if anything did.
---@param code string
---@param name string
---@param use fun(values: { n: integer })
---@param on_failure fun(level: integer)? see `traceback.handler`
---@return string?
local function run(code, name, use, on_failure, ...)
  local entry, problem = compile.with_locals(code, locals, name)
  if not entry then return display.error(problem) end
  local jit = rawget(_G, "jit")
  if jit then jit.off(entry, true) end -- compiled loops ignore hooks, and so Ctrl-C
  local arguments, values = versions.pack(...), nil
  local function call() values = versions.pack(entry(versions.unpack(arguments, 1, arguments.n))) end
  local finished, ok, message = terminal.call(xpcall, call, traceback.handler(entry, on_failure))
  if not finished then return ok end
  if not ok then return message end
  -- Printing may fail or take long too.
  ok, message = terminal.call(use, values)
  return not ok and (display.cause(message):gsub("^stdin%[%d+%]:%d+: ", "")) or nil
end

--- Runs one entry, and prints its values or hands them to `use`. Returns what went wrong, if anything did.
---@param typed string
---@param use fun(values: { n: integer })?
---@return string?
function repl.execute(typed, use)
  local code, problem = compile.entry(typed)
  if not code then return display.error(problem) end
  return run(code, traceback.name_entry(typed), use or print_values)
end

--- A script that fails never reaches the code that hands its locals on, so they are read from the stack.
---@param level integer
local function rescue_locals(level)
  for index = 1, math.huge do
    local name, value = debug.getlocal(level, index)
    if not name then break end
    if name:find "^[%a_]" then locals[name] = function() return value end end
  end
end

--- Runs a script as an entry, so that later ones see its locals. Returns what went wrong, if anything did.
---@param path string
---@return string?
function repl.script(path, ...)
  local valid, problem = loadfile(path, "t")
  if not valid then return display.error(problem) end
  local file = assert(io.open(path, "rb"))
  local code = file:read("*a"):gsub("^\239\187\191", ""):gsub("^#[^\n]*", "")
  file:close()
  return run(code, "@" .. path, function() end, rescue_locals, ...)
end

--- Reads lines until they make a whole entry.
---@param input kerf.repl.Input
---@return string[]? lines nil at the end of the input
---@return string? code
---@return string? problem
local function read_entry(input)
  local lines, parse = {}, compile.entry
  local code, problem, incomplete
  repeat
    local line = input.read(#lines == 0 and PROMPT or CONTINUATION)
    if line == false then
      io.stdout:write "\n"
      return lines
    end
    if line == nil then return #lines > 0 and lines or nil, nil, problem end
    local word = #lines == 0 and line:match "^%s*(%a+)%s*$"
    if (word == "exit" or word == "quit") and not locals[word] and rawget(_G, word) == nil then return nil end
    lines[#lines + 1], parse = line, line:find "\n" and compile.block or parse
    local typed = table.concat(lines, "\n")
    code, problem, incomplete = parse(typed)
  until not (incomplete or code and input.goes_on(typed))
  return lines, code, problem
end

--- Lets Ctrl-C stop an entry, in place of the process.
function repl.survive_interrupts()
  terminal.catch_interrupts(true)
  follow_coroutines()
end

--- Runs until the input ends, and returns the exit status. From a pipe, that is 1 if any entry failed.
---@param interactive boolean
---@return integer
function repl.run(interactive)
  local inputs, status, line_number = require "kerf.repl.input", 0, 0
  local input = interactive and inputs.terminal(locals) or inputs.pipe()
  while true do
    local lines, code, problem = read_entry(input)
    if not lines then break end
    input.remember(lines)
    problem = problem and display.error(problem)
    if code then problem = run(code, traceback.name_entry(table.concat(lines, "\n")), print_values) end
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
