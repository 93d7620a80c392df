--- The file that the command was given, which may be standard input.
local frame = require "kerf.frame"
local kerf = require "kerf"
local pipe = require "kerf.command.pipe"
local text = require "kerf.text"

local source = {}

--- The REPL loads a smaller file, so that `t` can be written to, and maps a larger one.
local LARGEST_LOADED = 2 ^ 28

--- A new table of options for `kerf.load` and `kerf.inspect`.
---@param options kerf.command.Options
---@return table
function source.load_options(options)
  local chosen = { names = options.name, format = options.from }
  for key, value in pairs(options.load or {}) do
    chosen[key] = value
  end
  if chosen.text and chosen.named == nil then chosen.named = true end
  return chosen
end

--- What messages call the file.
---@param path string
---@return string
function source.name(path) return path == pipe.NAME and "standard input" or path end

--- Calls one of kerf.io's readers on what was piped in.
---@param reader fun(bytes: string, format: string, options: table): any, any
---@param chosen table
---@return any, any
local function read_pipe(reader, chosen)
  local ok, first, second = pcall(reader, pipe.read(), pipe.format(chosen.format), chosen)
  if ok then return first, second end
  error("standard input: " .. text.reason(first, true), 0)
end

---@param path string
---@param chosen table
---@return table
function source.inspect(path, chosen)
  if path ~= pipe.NAME then return kerf.inspect(path, chosen) end
  return (read_pipe(pipe.inspect, chosen))
end

---@param path string
---@param chosen table
---@return any value
---@return table? details
function source.load(path, chosen)
  if path ~= pipe.NAME then return kerf.load(path, chosen) end
  return read_pipe(kerf.decode, chosen)
end

--- Whether a table has a column that a matrix of numbers can't hold as it is.
---@param info table
---@return boolean
local function needs_names(info)
  for _, kind in ipairs(info.kinds or {}) do
    if kind ~= "number" then return true end
  end
  return false
end

--- As `load`, but a table with text, dates or booleans comes as named columns, unless the user chose.
---@param path string
---@param chosen table
---@param info table
---@return any value
---@return table? details
local function load_any(path, chosen, info)
  if not info.kinds or chosen.named ~= nil then return source.load(path, chosen) end
  -- The first text may lie below the rows that `inspect` saw.
  if chosen.dtype or not needs_names(info) then
    local ok, value, details = pcall(source.load, path, chosen)
    if ok then return value, details end
    if not tostring(value):find("{ named = true }", 1, true) then error(value, 0) end
  end
  chosen.named = true
  return source.load(path, chosen)
end

--- Maps the file if it can, so that its size doesn't matter.
---@param options kerf.command.Options
---@param takes_text boolean whether named columns will do
---@return any value
---@return table? details
---@return table info
function source.open(options, takes_text)
  local chosen = source.load_options(options)
  local info = source.inspect(options.file, chosen)
  if info.mappable and chosen.mmap == nil then chosen.mmap = true end
  local value, details = (takes_text and load_any or source.load)(options.file, chosen, info)
  return value, details, info
end

--- Puts the file in the globals `t` and `details`, and returns a function that tells the user of them.
---@param options kerf.command.Options
---@return fun(): string
function source.define(options)
  if not options.file:find "[./]" and options.file ~= pipe.NAME and not require("kerf.terminal").kind(options.file) then
    error(("%s is neither a file nor a subcommand; see kerf --help"):format(options.file), 0)
  end
  local chosen, usable = source.load_options(options), {}
  local info = source.inspect(options.file, chosen)
  for _, tensor in ipairs(info.tensors) do
    usable[#usable + 1] = not tensor.unsupported and tensor.name or nil
  end
  if #usable > 0 and #usable < #info.tensors and not chosen.names then
    chosen.names = usable
    io.stderr:write(("kerf: left out %s of unsupported dtype\n"):format(text.count(#info.tensors - #usable, "tensor")))
  end
  if info.mappable and info.size > LARGEST_LOADED and chosen.mmap == nil then chosen.mmap = true end
  local value, details = load_any(options.file, chosen, info)
  if options.name and #options.name == 1 then value = value[options.name[1]] end
  if info.kinds and kerf.type(value) then require("kerf.summary").column_names[value] = details and details.columns end
  if type(value) == "table" and not frame.is(value) then
    setmetatable(value, { __index = { describe = kerf.describe } })
  end
  rawset(_G, "t", value)
  rawset(_G, "details", details)
  return function()
    local display = require "kerf.repl.display"
    local notes = { "t = " .. display.values { value, n = 1 } }
    notes[#notes + 1] = details
        and next(details)
        and not frame.is(value)
        and "details = " .. display.values { details, n = 1 }
      or nil
    notes[#notes + 1] = chosen.mmap and "The file is mapped, so t is read-only." or nil
    notes[#notes + 1] = frame.is(value) and "Try t:describe() or show(t). Type t. and Tab to pick a column."
      or info.kinds and "Try t:describe(1) for each column, or show(t)."
      or info.rate and "Try t:describe(), or show(t, { rate = details.rate })."
      or kerf.type(value) and "Try t:describe(), show(t) or hist(t)."
      or 'Try t:describe(). Type t[" and Tab to pick a tensor.'
    return table.concat(notes, "\n")
  end
end

return source
