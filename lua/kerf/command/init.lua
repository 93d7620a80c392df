--- The kerf command: its arguments, and its exit status.
local display = require "kerf.repl.display"
local kerf = require "kerf"
local terminal = require "kerf.terminal"
local versions = require "kerf.versions"

local command = {}

local SUCCESS, FAILURE, MISUSE, INTERRUPTED = 0, 1, 2, 130

---@param path string
---@return boolean
local function is_script(path)
  if path:lower():find "%.lua$" then return true end
  local file = not select(2, require("kerf.paths").split(path)):find(".", 1, true) and io.open(path, "rb")
  local start = file and file:read(2)
  if file then file:close() end
  return start == "#!"
end

---@param globals table<string, any>
local function define(globals)
  for name, value in pairs(globals) do
    rawset(_G, name, value)
  end
end

local function define_globals()
  local picture = require "kerf.picture"
  define { kerf = kerf, help = require "kerf.help", show = picture.show, hist = picture.hist, plot = picture.plot }
end

--- A script gets `arg` and `...` as it would from `lua`.
---@param words string[] the script and its arguments
---@param own_name string?
---@return any ...
local function define_arguments(words, own_name)
  local arguments = { [-1] = own_name }
  for i, word in ipairs(words) do
    arguments[i - 1] = word
  end
  define { arg = arguments }
  return versions.unpack(arguments)
end

---@param problem any
---@param status integer
---@return integer
local function fail(problem, status)
  io.stdout:flush()
  io.stderr:write("kerf: ", problem, "\n")
  return status
end

---@param words string[]
---@return integer
local function run_script(words)
  local script, problem = loadfile(words[1], "t")
  if not script then return fail(display.error(problem), FAILURE) end
  define_globals()
  local ok, message = xpcall(
    function() script(define_arguments(words, words[0])) end,
    require("kerf.repl.traceback").handler(script)
  )
  if ok then return SUCCESS end
  local cause = tostring(message):match "[^\n]*"
  return fail(message, (cause:find "interrupted!" or cause:find ": cancelled$") and INTERRUPTED or FAILURE)
end

--- Writes an entry's first value to standard output as a file.
---@param format string
---@return fun(values: any[])
local function writer_of(format)
  local pipe = require "kerf.command.pipe"
  pipe.check_output(require("kerf.io.formats").to_write(format))
  return function(values) pipe.write(kerf.encode(values[1], format, values[2])) end
end

--- Runs the script of -i and then each -e, up to the first that fails. Returns what went wrong.
---@param options kerf.command.Options
---@return string?
local function run_given_code(options)
  local repl, script, entries = require "kerf.repl", options.interactive or {}, options.execute or {}
  local write = options.to and writer_of(options.to)
  local problem = script[1] and repl.script(script[1], define_arguments(script, options.own_name))
  for i, typed in ipairs(entries) do
    -- Nothing else may come between the bytes of a file.
    problem = problem or repl.execute(typed, write and (i == #entries and write or function() end))
  end
  return problem
end

---@param options kerf.command.Options
---@return integer
local function explore(options)
  local script = options.interactive and options.interactive[1]
  if script and not options.file and not is_script(script) then
    options.file, options.interactive = script, {}
  end
  -- Data on standard input leaves nothing to type on.
  if options.file == "-" and not options.execute then options.execute = { "t" } end
  local repl, stays = require "kerf.repl", options.interactive or not options.execute
  local at_terminal = stays and terminal.size("stdin") ~= nil or false
  local summary = options.file and require("kerf.command.source").define(options)
  define_globals()
  -- Not in scripts, which may test a global of so common a name before they set it.
  define { describe = kerf.describe, time = require "kerf.repl.time" }
  if at_terminal then
    print(("kerf %s on %s. Type help for help; Ctrl-D leaves."):format(kerf.version, _VERSION))
    if summary then print(summary()) end
    repl.survive_interrupts()
  end
  local problem = run_given_code(options)
  local status = problem and fail(problem, FAILURE) or SUCCESS
  if not stays then return status end
  return math.max(repl.run(at_terminal), at_terminal and SUCCESS or status)
end

---@param options kerf.command.Options
---@return integer
local function run_subcommand(options)
  if options.command == "help" then
    require "kerf.help"(options.topic)
    return SUCCESS
  end
  if options.command == "info" then return require("kerf.command.info").run(options) and SUCCESS or FAILURE end
  local run = options.command == "show" and require "kerf.command.show" or require("kerf.command.cut")[options.command]
  run(options)
  return SUCCESS
end

---@param words string[]
---@return integer
local function dispatch(words)
  local arguments = require "kerf.command.arguments"
  terminal.cancel_ops(require("kerf.core").canceller())
  if words[1] and not arguments.SUBCOMMANDS[words[1]] and is_script(words[1]) then return run_script(words) end
  terminal.catch_interrupts(false)
  if words[1] == "-i" and words[2] and is_script(words[2]) then
    local options = { interactive = { select(2, versions.unpack(words)) }, own_name = words[0] }
    return explore(options --[[@as kerf.command.Options]])
  end
  local options, problem = arguments.parse(words)
  if not options then return fail(problem, MISUSE) end
  return (options.command and run_subcommand or explore)(options)
end

--- Returns the exit status.
---@param words string[] the arguments, with the command's own name at 0
---@return integer
function command.main(words)
  io.stderr:setvbuf "no" -- Windows buffers it unless it is a console
  local ok, result = pcall(dispatch, words)
  if not ok then return fail(display.cause(result), result == terminal.INTERRUPTED and INTERRUPTED or FAILURE) end
  local flushed, problem = io.stdout:flush()
  return flushed and result or fail("can't write the output: " .. tostring(problem), FAILURE)
end

return command
