--- Widens 8-bit floats, which kerf has no dtype for, through a table of their 256 values.
local check = require "kerf.io.check"
local kerf = require "kerf"
local streams = require("kerf.core").streams

local float8 = {}

--- E4M3 has no infinities, and spends only its last pattern on NaN. E5M2 follows IEEE 754.
float8.CODES = {
  F8_E4M3 = { fractions = 8, bias = 7, first_nan = 127 },
  F8_E5M2 = { fractions = 4, bias = 15, first_nan = 125, infinity = 124 },
}

local BLOCK = math.floor(2 ^ 18)

---@param name string
---@return string
function float8.check_dtype(name)
  local dtype = kerf.spec({}, name):dtype()
  if not dtype:find "f" then check.fail("`float8` must be f16, bf16, f32 or f64, not %s", dtype) end
  return dtype
end

---@param form table
---@param dtype string
---@return kerf.Tensor
local function values_of(form, dtype)
  local values = {}
  for bits = 0, 127 do
    local exponent, fraction = math.floor(bits / form.fractions), bits % form.fractions / form.fractions
    local value = (fraction + math.min(exponent, 1)) * 2 ^ (math.max(exponent, 1) - form.bias)
    value = bits >= form.first_nan and 0 / 0 or bits == form.infinity and math.huge or value
    values[bits + 1], values[bits + 129] = value, -value
  end
  return kerf.tensor(values, dtype)
end

---@param source kerf.io.Stream
---@param offset integer
---@param shape integer[]
---@param dtype string
---@param code string
---@return kerf.Tensor
function float8.read(source, offset, shape, dtype, code)
  local values, tensor = values_of(float8.CODES[code], dtype), streams.empty(shape, dtype)
  local flat = tensor:reshape { tensor:count() }
  for first = 0, #flat - 1, BLOCK do
    local count = math.min(BLOCK, #flat - first)
    local bytes = source:read_tensor(offset + first, { count }, "u8")
    local indices = bytes:cast "i32"
    values:take(indices:add(1, { out = indices }), 1, { out = flat:narrow(1, first + 1, count) })
    bytes:free()
    indices:free()
  end
  return tensor
end

return float8
