--- The file that the command was given.
local kerf = require "kerf"
local text = require "kerf.text"

local source = {}

--- The REPL loads a smaller file, so that `t` can be written to, and maps a larger one.
local LARGEST_LOADED = 2 ^ 28

--- A new table of options for `kerf.load` and `kerf.inspect`.
---@param options kerf.command.Options
---@return table
function source.load_options(options)
  local chosen = { names = options.name }
  for key, value in pairs(options.load or {}) do
    chosen[key] = value
  end
  return chosen
end

--- Maps the file if it can, so that its size doesn't matter.
---@param options kerf.command.Options
---@return any value
---@return table? details
---@return table info
function source.open(options)
  local chosen = source.load_options(options)
  local info = kerf.inspect(options.file, chosen)
  if info.mappable and chosen.mmap == nil then chosen.mmap = true end
  local value, details = kerf.load(options.file, chosen)
  return value, details, info
end

--- Puts the file in the globals `t` and `details`, and returns what to tell the user of them.
---@param options kerf.command.Options
---@return string
function source.define(options)
  if not options.file:find "[./]" and not require("kerf.terminal").kind(options.file) then
    error(("%s is neither a file nor a subcommand; see kerf --help"):format(options.file), 0)
  end
  local chosen, usable, notes = source.load_options(options), {}, {}
  local info = kerf.inspect(options.file, chosen)
  for _, tensor in ipairs(info.tensors) do
    usable[#usable + 1] = not tensor.unsupported and tensor.name or nil
  end
  if #usable > 0 and #usable < #info.tensors and not chosen.names then
    chosen.names = usable
    io.stderr:write(("kerf: left out %s of unsupported dtype\n"):format(text.count(#info.tensors - #usable, "tensor")))
  end
  if info.mappable and info.size > LARGEST_LOADED and chosen.mmap == nil then chosen.mmap = true end
  local value, details = kerf.load(options.file, chosen)
  if options.name and #options.name == 1 then value = value[options.name[1]] end
  rawset(_G, "t", value)
  rawset(_G, "details", details)

  local display = require "kerf.repl.display"
  notes[1] = "t = " .. display.values { value, n = 1 }
  notes[#notes + 1] = details and next(details) and "details = " .. display.values { details, n = 1 } or nil
  notes[#notes + 1] = chosen.mmap and "The file is mapped, so t is read-only." or nil
  notes[#notes + 1] = kerf.type(value) and "Try t:describe(), show(t) or hist(t)."
    or 'Type t[" and Tab to pick a tensor.'
  return table.concat(notes, "\n")
end

return source
