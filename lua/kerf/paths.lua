--- Paths, whose parts a backslash also separates on Windows.
local paths = {}

local SEPARATORS = require("kerf.core").separators

--- Returns the folder, with its last separator, and the name.
---@param path string
---@return string folder
---@return string name
function paths.split(path)
  local folder = path:match("^.*[" .. SEPARATORS .. "]") or ""
  return folder, path:sub(#folder + 1)
end

--- Drops the separators at the end.
---@param path string
---@return string
function paths.trim(path) return path:match("^.*[^" .. SEPARATORS .. "]") or "" end

return paths
