--- Loads optional parts on first use, and tells an absent part from a broken one.

---@class kerf.Part
---@field module string
---@field library string
---@field install string

---@type table<string, kerf.Part>
local PARTS = {
  png = { module = "kerf.png", library = "libpng", install = "libpng-dev (Debian) or libpng (Homebrew)" },
  jpeg = { module = "kerf.jpeg", library = "libjpeg", install = "libjpeg-dev (Debian) or jpeg-turbo (Homebrew)" },
  zip = { module = "kerf.zip", library = "libzip", install = "libzip-dev (Debian) or libzip (Homebrew)" },
  wav = { module = "kerf.wav", library = "libsndfile", install = "libsndfile1-dev (Debian) or libsndfile (Homebrew)" },
  csv = { module = "kerf.csv", library = "kerf's own module for tables", install = "it with CSV=1" },
  json = { module = "cjson", library = "lua-cjson", install = "lua-cjson (Debian or LuaRocks)" },
  edit = { module = "kerf.edit", library = "libedit", install = "libedit-dev (Debian) or libedit (Homebrew)" },
  argparse = { module = "argparse", library = "argparse", install = "lua-argparse (Debian) or argparse (LuaRocks)" },
}

local need = {}

--- Returns the part's module, or nil and what to do about it.
---@param name string
---@param purpose string such as "reading PNG"
---@return table? module
---@return string? reason
function need.try(name, purpose)
  local part = PARTS[name]
  local found, module = pcall(require, part.module)
  if found then return module end
  local reason = tostring(module)
  if not reason:find("module '" .. part.module .. "' not found", 1, true) then
    reason = reason:gsub("%s+", " ")
    return nil, ("%s needs %s, which is installed but won't load: %s"):format(purpose, part.module, reason)
  end
  local afterwards = part.module:find "^kerf%." and ", then rebuild kerf" or ""
  return nil, ("%s needs %s: install %s%s"):format(purpose, part.library, part.install, afterwards)
end

--- Returns the part's module, or raises an error that has no position.
---@param name string
---@param purpose string
---@return table
function need.part(name, purpose)
  local module, reason = need.try(name, purpose)
  return module or error(reason, 0)
end

return need
