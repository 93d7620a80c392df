--- The kerf command: its arguments, and its exit status.
local display = require "kerf.repl.display"
local kerf = require "kerf"
local terminal = require "kerf.terminal"

local command = {}

local SUCCESS, FAILURE, MISUSE, INTERRUPTED = 0, 1, 2, 130

---@param path string
---@return boolean
local function is_script(path)
  if path:lower():find "%.lua$" then return true end
  local file = not path:match("[^/]*$"):find(".", 1, true) and io.open(path, "rb")
  local start = file and file:read(2)
  if file then file:close() end
  return start == "#!"
end

local function define_globals()
  local picture = require "kerf.picture"
  for name, value in pairs { kerf = kerf, help = require "kerf.help", show = picture.show, hist = picture.hist } do
    rawset(_G, name, value)
  end
end

--- The message, and the calls in the user's code that led to it.
---@param raised any
---@return string
local function with_callers(raised)
  local lines, own = { display.error(raised) }, debug.getinfo(1, "S").source:match "^(.*)command.init%.lua$"
  for level = 2, 20 do
    local call = debug.getinfo(level, "Slf")
    if not call or call.func == xpcall and debug.getinfo(level + 1, "S").source:sub(1, #own) == own then break end
    local place = ("%s:%d"):format(call.short_src, call.currentline)
    if call.currentline > 0 and call.source:sub(1, #own) ~= own and not lines[1]:find(place .. ":", 1, true) then
      lines[#lines + 1] = "  called from " .. display.error(place)
    end
  end
  return table.concat(lines, "\n")
end

---@param problem any
---@param status integer
---@return integer
local function fail(problem, status)
  io.stdout:flush()
  io.stderr:write("kerf: ", problem, "\n")
  return status
end

--- The script gets `arg` and `...` as it would from `lua`.
---@param words string[]
---@return integer
local function run_script(words)
  local script, problem = loadfile(words[1], "t")
  if not script then return fail(display.error(problem), FAILURE) end
  local arguments, unpack = { [-1] = words[0] }, rawget(_G, "unpack") or table.unpack
  for i, word in ipairs(words) do
    arguments[i - 1] = word
  end
  rawset(_G, "arg", arguments)
  define_globals()
  local ok, message = xpcall(script, with_callers, unpack(arguments))
  return ok and SUCCESS or fail(message, message:find "^[^\n]*interrupted!" and INTERRUPTED or FAILURE)
end

---@param options kerf.command.Options
---@return integer
local function explore(options)
  local interactive = not options.execute and terminal.size("stdin") ~= nil
  local summary = options.file and require("kerf.command.source").define(options)
  define_globals()
  local repl = require "kerf.repl"
  if options.execute then
    local problem = repl.execute(options.execute)
    return problem and fail(problem, FAILURE) or SUCCESS
  end
  if interactive then
    print(("kerf %s on %s. Type help for help; Ctrl-D leaves."):format(kerf.version, _VERSION))
    if summary then print(summary) end
  end
  return repl.run(interactive)
end

---@param options kerf.command.Options
---@return integer
local function run_subcommand(options)
  if options.command == "help" then
    require "kerf.help"(options.topic)
    return SUCCESS
  end
  if options.command == "info" then return require("kerf.command.info").run(options) and SUCCESS or FAILURE end
  require("kerf.command.cut")[options.command](options)
  return SUCCESS
end

---@param words string[]
---@return integer
local function dispatch(words)
  local arguments = require "kerf.command.arguments"
  if words[1] and not arguments.SUBCOMMANDS[words[1]] and is_script(words[1]) then return run_script(words) end
  terminal.catch_interrupts(false)
  local options, problem = arguments.parse(words)
  if not options then return fail(problem, MISUSE) end
  return (options.command and run_subcommand or explore)(options)
end

--- Returns the exit status.
---@param words string[] the arguments, with the command's own name at 0
---@return integer
function command.main(words)
  local ok, result = pcall(dispatch, words)
  if not ok then return fail(display.cause(result), result == terminal.INTERRUPTED and INTERRUPTED or FAILURE) end
  local flushed, problem = io.stdout:flush()
  return flushed and result or fail("can't write the output: " .. tostring(problem), FAILURE)
end

return command
