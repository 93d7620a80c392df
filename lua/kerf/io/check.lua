--- Refusals, sizes and limits that the formats share. Errors have no position: kerf.io adds the user's.
local streams = require("kerf.core").streams

local check = {}

---@class kerf.io.Layout
---@field dtype string
---@field shape integer[]

---@type table<string, integer>
check.WIDTH = { bool = 1, f16 = 2, bf16 = 2, f32 = 4, f64 = 8 }
for width, bits in pairs { 8, 16, [4] = 32, [8] = 64 } do
  check.WIDTH["i" .. bits], check.WIDTH["u" .. bits] = width, width
end

check.MAX_RANK = 16

--- Deflate can't shrink data more than this, so a header that claims more is lying.
check.MOST_DEFLATION = 1032

--- Sizes stay below this, where LuaJIT's numbers are still exact.
local LARGEST_SIZE = 2 ^ 53

local LIMITS = { max_header = 2 ^ 24, max_pixels = 2 ^ 28, max_bytes = 2 ^ 32 }
local QUOTED_BYTES = 60

---@param format string
function check.fail(format, ...) error(format:format(...), 0) end

--- Removes the line that an op puts on its message when it fails inside kerf.io.
---@param message string
---@return string
function check.reason(message) return (message:gsub("^%a?:?[^:]*kerf[/\\.]io[^:]*:%d+: ", "")) end

---@param text string
---@return boolean
function check.is_utf8(text)
  if not text:find "[\128-\255]" then return true end
  -- Overlong forms, surrogates and code points past U+10FFFF.
  for _, forbidden in ipairs { "\224[\128-\159]", "\237[\160-\191]", "\240[\128-\143]", "\244[\144-\191]" } do
    if text:find(forbidden) then return false end
  end
  for tails, lead in ipairs { "[\194-\223]", "[\224-\239]", "[\240-\244]" } do
    text = text:gsub(lead .. ("[\128-\191]"):rep(tails), " ")
  end
  return not text:find "[\128-\255]"
end

---@param bytes string
---@return string
local function escaped(bytes)
  return (bytes:gsub(".", function(byte) return ("\\x%02X"):format(byte:byte()) end))
end

--- Unlike string.lower, it does not follow the host's locale, in which I may not be the capital of i.
---@param text string
---@return string
function check.lower(text)
  return (text:gsub("[A-Z]", function(letter) return string.char(letter:byte() + 32) end))
end

---@param list any[]
---@param key (fun(item: any): any)?
---@return table<any, true>
function check.set_of(list, key)
  local set = {}
  for _, item in ipairs(list) do
    set[key and key(item) or item] = true
  end
  return set
end

--- Escapes whatever a terminal might act on.
---@param text string
---@return string
function check.printable(text)
  text = text:gsub("[^ -~\128-\255]", escaped):gsub("\194[\128-\159]", escaped)
  return check.is_utf8(text) and text or (text:gsub("[\128-\255]", escaped))
end

--- Text from a file, or a caller's value, made short and safe for a message.
---@param value any
---@return string
function check.quote(value)
  if streams.is_tensor(value) then return tostring(value:spec()) end
  if type(value) == "number" or type(value) == "boolean" or value == nil then return tostring(value) end
  if type(value) ~= "string" then return "a " .. type(value) end
  if #value >= QUOTED_BYTES then value = value:sub(1, QUOTED_BYTES):gsub("[\194-\244][\128-\191]*$", "") .. "..." end
  return '"' .. check.printable(value) .. '"'
end

--- The first few of many names, for a message.
---@param names string[]
---@return string
function check.quote_list(names)
  local quoted = {}
  for i = 1, math.min(#names, 12) do
    quoted[i] = check.quote(names[i])
  end
  return table.concat(quoted, ", ") .. (#names > #quoted and (" and %d more"):format(#names - #quoted) or "")
end

--- Returns a number that can be a size as an integer, and nil for anything else.
---@param value any
---@return integer?
function check.size(value)
  return type(value) == "number" and value >= 0 and value < LARGEST_SIZE and value % 1 == 0 and math.floor(value) or nil
end

--- The bytes that the elements take. Refuses a shape that no tensor can have.
---@param shape integer[]
---@param dtype string
---@return integer
function check.bytes(shape, dtype)
  if #shape > check.MAX_RANK then check.fail("it has more than the %d axes that a tensor can have", check.MAX_RANK) end
  local bytes, empty = check.WIDTH[dtype] + 0.0, false
  for _, size in ipairs(shape) do
    bytes, empty = bytes * math.max(size, 1), empty or size == 0
  end
  if bytes >= LARGEST_SIZE and not empty then check.fail("the shape is impossibly large: %.3g bytes", bytes) end
  return empty and 0 or math.floor(bytes)
end

--- Refuses a source that ends before `last`.
---@param source kerf.io.Stream
---@param last number
---@param what string
function check.present(source, last, what)
  if last <= source:size() then return end
  check.fail("truncated: %s should end at byte %.0f, but there are only %.0f bytes", what, last, source:size())
end

---@param options table
---@param name "max_header"|"max_pixels"|"max_bytes"
---@return integer
function check.limit_of(options, name) return math.floor(math.min(options[name] or LIMITS[name], LARGEST_SIZE)) end

--- Refuses an amount that is past its limit.
---@param options table
---@param name "max_header"|"max_pixels"|"max_bytes"
---@param amount number
---@param what string with a %.0f for the amount
function check.limit(options, name, amount, what)
  local limit = check.limit_of(options, name)
  if amount <= limit then return end
  check.fail(what .. ", over the limit of %.0f; if you trust the file, pass { %s = %.0f }", amount, limit, name, amount)
end

--- Reads `count` bytes at the 1-based `position` as an unsigned number; inexactly from 2^53.
---@param bytes string
---@param position integer
---@param count integer
---@param big_endian boolean?
---@return integer
function check.unsigned(bytes, position, count, big_endian)
  local value = 0.0
  for i = 0, count - 1 do
    value = value * 256 + bytes:byte(big_endian and position + i or position + count - 1 - i)
  end
  return math.floor(value)
end

---@param value integer
---@param count integer
---@return string
function check.little_endian(value, count)
  local bytes = {}
  for i = 1, count do
    bytes[i] = string.char(math.floor(value / 256 ^ (i - 1)) % 256)
  end
  return table.concat(bytes)
end

---@param value any
---@param what string?
---@return kerf.Tensor
function check.tensor(value, what)
  if streams.is_tensor(value) then return value end
  -- An archive of one tensor can go where a tensor can.
  local key, only = next(type(value) == "table" and not what and value or {})
  if only and streams.is_tensor(only) and next(value, key) == nil then return only end
  local hint = type(value) == "table" and not what and "; a table of tensors goes in .npz or .safetensors" or ""
  error(("%s must be a tensor, not %s%s"):format(what or "the value", check.quote(value), hint), 0)
end

--- Refuses a tensor whose dtype is not among those listed, as in "u8 or u16".
---@param tensor kerf.Tensor
---@param dtypes string
---@param format string
function check.dtype(tensor, dtypes, format)
  for dtype in dtypes:gmatch "%w+" do
    if dtype == tensor:dtype() then return end
  end
  check.fail("%s holds %s, not %s; cast the tensor first", format, dtypes, check.quote(tensor))
end

return check
