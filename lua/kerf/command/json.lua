--- JSON for `kerf info --json`. lua-cjson would shuffle the keys, round large sizes and write [] as {}.
local check = require "kerf.io.check"
local text = require "kerf.text"

local json = { null = setmetatable({}, {}) }

local OBJECT = {}

--- Marks a table as an object. Any other is an array.
---@param fields table<string, any>
---@return table
function json.object(fields) return setmetatable(fields, OBJECT) end

---@param character string
---@return string
local function escaped(character) return ("\\u%04x"):format(character:byte(-1)) end

--- Bytes that are not UTF-8 are taken as Latin-1.
---@param bytes string
---@return string
local function quoted(bytes)
  local plain = bytes:gsub('["\\]', "\\%0"):gsub("[^ -~\128-\255]", escaped)
  return '"' .. plain:gsub(check.is_utf8(bytes) and "\194[\128-\159]" or "[\128-\255]", escaped) .. '"'
end

---@param value any
---@return string
function json.encode(value)
  if value == json.null then return "null" end
  if type(value) == "string" then return quoted(value) end
  if type(value) == "number" then return ("%.17g"):format(value) end
  if type(value) ~= "table" then return tostring(value) end
  local parts, is_object = {}, getmetatable(value) == OBJECT
  for i, key in ipairs(text.sorted_keys(value)) do
    parts[i] = (is_object and quoted(key) .. ":" or "") .. json.encode(value[key])
  end
  return (is_object and "{%s}" or "[%s]"):format(table.concat(parts, ","))
end

return json
