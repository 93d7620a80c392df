-- What each dtype can hold, and how dtypes combine, in plain Lua. u64 values from 2^63 are negative integers.
local elements = {}

elements.INTEGERS = { "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64" }
elements.FLOATS = { "f16", "bf16", "f32", "f64" }
elements.NUMBERS = table.move(elements.FLOATS, 1, 4, 9, { table.unpack(elements.INTEGERS) })
elements.DTYPES = { "bool", table.unpack(elements.NUMBERS) }

-- The bits of the significand, and the exponent of the largest finite value.
local FORMATS = { f16 = { 11, 15 }, bf16 = { 8, 127 }, f32 = { 24, 127 }, f64 = { 53, 1023 } }

function elements.bits(dtype) return tonumber(dtype:match "%d+") or 8 end
function elements.is_float(dtype) return FORMATS[dtype] ~= nil end
function elements.is_signed(dtype) return dtype:sub(1, 1) == "i" end
function elements.epsilon(dtype) return 2.0 ^ (1 - FORMATS[dtype][1]) end

-- The lowest and highest values of an integer dtype.
function elements.limits(dtype)
  local bits = elements.bits(dtype)
  if elements.is_signed(dtype) then return -1 << (bits - 1), -1 >> (65 - bits) end
  return 0, -1 >> (64 - bits)
end

function elements.wrap(integer, dtype)
  local low, high = elements.limits(dtype)
  return ((integer - low) & (high - low)) + low
end

function elements.round_half_even(x)
  if x ~= x or math.abs(x) >= 2 ^ 52 then return x end
  return x < 0 and -(-x + 2 ^ 52 - 2 ^ 52) or x == 0 and x or x + 2 ^ 52 - 2 ^ 52
end

-- The nearest value of a float dtype, ties to even.
function elements.round(x, dtype)
  if dtype == "f64" or x ~= x or x == 0 or math.abs(x) == math.huge then return x end
  local precision, highest = table.unpack(FORMATS[dtype])
  local exponent = (string.unpack("i8", string.pack("d", x)) >> 52 & 0x7ff) - 1023
  local unit = 2.0 ^ (math.max(exponent, 1 - highest) - precision + 1)
  local rounded = elements.round_half_even(x / unit) * unit
  return math.abs(rounded) >= 2.0 ^ (highest + 1) and x * math.huge or rounded
end

function elements.less(a, b, dtype)
  if dtype == "bool" then return b and not a end
  if dtype == "u64" then return math.ult(a, b) end
  return a < b
end

-- An integer as a float. Low bits that a double would lose are kept as one bit, so that it is rounded only once.
local function integer_to_float(integer, unsigned, dtype)
  local negative = integer < 0 and not unsigned
  local size, scale = negative and -integer or integer, negative and -1.0 or 1.0
  while size >> (dtype == "f64" and 62 or 52) ~= 0 do
    size, scale = size >> 1 | size & 1, scale * 2
  end
  return elements.round(size * scale, dtype)
end

local function float_to_integer(x, dtype)
  local low, high = elements.limits(dtype)
  if x ~= x then return 0 end
  if x <= low then return low end
  if x >= (dtype == "u64" and 2 ^ 64 or high) then return high end
  return math.tointeger(x >= 2 ^ 63 and x - 2 ^ 64 or (math.modf(x)))
end

function elements.cast(value, from, to)
  if from == "bool" then
    value, from = value and 1 or 0, "u8"
  end
  if to == "bool" then return value ~= 0 end
  if elements.is_float(from) then
    return elements.is_float(to) and elements.round(value, to) or float_to_integer(value, to)
  end
  if elements.is_float(to) then return integer_to_float(value, from == "u64", to) end
  local low, high = elements.limits(to)
  if from == "u64" and value < 0 then return to == "u64" and value or high end
  return value < low and low or to ~= "u64" and value > high and high or value
end

local function holds(wide, narrow)
  if wide == narrow or narrow == "bool" then return true end
  if wide == "bool" or elements.is_float(narrow) and not elements.is_float(wide) then return false end
  local wider = elements.bits(wide) > elements.bits(narrow)
  return wider and (elements.is_float(wide) or elements.is_signed(wide) or not elements.is_signed(narrow))
end

-- The narrowest dtype that holds every value of both, or f64.
function elements.promote(a, b)
  if holds(a, b) then return a end
  if holds(b, a) then return b end
  for _, dtype in ipairs { "i16", "i32", "i64", "f32" } do
    if holds(dtype, a) and holds(dtype, b) then return dtype end
  end
  return "f64"
end

return elements
