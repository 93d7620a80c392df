--- Finds and compiles source as Lua 5.2 and later do. It stays out of the library, since a sandbox has no `load`.
local versions = require "kerf.versions"

local sources = {}

--- Compiles source text, and never bytecode.
---@param code string
---@param name string?
---@param globals table?
---@return function?
---@return string? problem
function sources.load(code, name, globals)
  if not versions.is_plain_51 then return load(code, name, "t", globals or _G) end
  if code:find "^\27" then return nil, "attempt to load a binary chunk" end
  local chunk, problem = rawget(_G, "loadstring")(code, name)
  return chunk and rawget(_G, "setfenv")(chunk, globals or _G), problem
end

--- The file that `require` would load.
---@param module string
---@return string?
function sources.searchpath(module)
  for template in package.path:gmatch "[^;]+" do
    local path = template:gsub("%?", (module:gsub("%.", "/")))
    local file = io.open(path)
    if file and file:close() then return path end
  end
end

return sources
