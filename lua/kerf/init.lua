-- The public table. Whatever is written in Lua loads on first use, so that `require "kerf"` stays quick.
local core = require "kerf.core"

---@param module string
---@param name string
---@return function
local function deferred(module, name)
  return function(...) return require(module)[name](...) end
end

local kerf = {}

core.note_folder()

for name in ([[tensor zeros ones full range linspace frombytes spec concat stack where idiv random pipeline
  borrow limit settings attach cuda threads memory clock type version]]):gmatch "%S+" do
  kerf[name] = core[name]
end

for name in ("load save inspect features reader writer decode encode codes"):gmatch "%S+" do
  kerf[name] = deferred("kerf.io", name)
end

local pcall, enter_scope, leave_scope = pcall, core.enter_scope, core.leave_scope

--- This much is in Lua, so that `body` may yield.
---@param body function
---@param ... any
---@return any ...
function kerf.scope(body, ...)
  local scope, outer = enter_scope(body)
  return leave_scope(scope, outer, pcall(body, ...))
end

--- The names of all tensor methods, sorted.
---@return string[]
function kerf.methods()
  local names = {}
  for name in pairs(core.methods) do names[#names + 1] = name end
  require("kerf.text").sort(names)
  return names
end

kerf.describe = deferred("kerf.summary", "describe")
core.methods.describe = kerf.describe
core.hooks.show_tensor = deferred("kerf.format", "tensor")
core.hooks.show_pieces = deferred("kerf.format", "pieces")
core.hooks.loan = deferred("kerf.foreign", "loan")
core.hooks.flatten = deferred("kerf.results", "flatten")
core.hooks.rebuild = deferred("kerf.results", "rebuild")

---@param name string
---@return string
function core.hooks.advise(name) return require("kerf.advice").method(name, kerf.methods()) end

---@param shape any[]
---@return string
function core.hooks.show_shape(shape)
  local sizes = {}
  for i, size in ipairs(shape) do sizes[i] = tostring(size) end
  return "{" .. table.concat(sizes, ", ") .. "}"
end

return kerf
