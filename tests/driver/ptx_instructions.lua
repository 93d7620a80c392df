-- The meaning of PTX instructions that compute, as C. One that is not here stops the build.
local instructions = {}

local FLOAT_SUFFIX = { f16 = "f", f32 = "f", f64 = "" }

local function bits_of(type) return type == "pred" and 1 or tonumber(type:sub(2)) end
local function is_float(type) return FLOAT_SUFFIX[type] ~= nil end
local function doubled(type) return type:sub(1, 1) .. 2 * bits_of(type) end

local function read(type, operand) return (is_float(type) and "to_%s(%s)" or "(%s)%s"):format(type, operand) end

local function write(type, register, value)
  return (is_float(type) and "%s = from_%s(%s);" or "%s = (%s)(%s);"):format(register, type, value)
end

-- In a template $1, $2... are the sources as the instruction's type, and #1, #2... their bare bits.
local function expand(template, instruction, type)
  local words = { BITS = bits_of(type), F = FLOAT_SUFFIX[type], WIDE = type ~= "pred" and doubled(type) }
  return (template:gsub("%$(%u+)", words):gsub("([$#])(%d)", function(mark, number)
    local operand = instruction.operands[number + 1]
    return mark == "$" and read(type, operand) or operand
  end))
end

-- Keyed by the opcode with the modifiers that change its meaning.
local INTEGER = {
  add = "$1 + $2",
  sub = "$1 - $2",
  neg = "-$1",
  abs = "$1 < 0 ? -$1 : $1",
  min = "$1 < $2 ? $1 : $2",
  max = "$1 > $2 ? $1 : $2",
  div = "$2 ? ($WIDE)$1 / $2 : -1",
  rem = "$2 ? ($WIDE)$1 % $2 : -1",
  ["mul.lo"] = "#1 * #2",
  ["mul.hi"] = "($WIDE)$1 * $2 >> $BITS",
  ["mad.lo"] = "#1 * #2 + #3",
  ["and"] = "#1 & #2",
  ["or"] = "#1 | #2",
  xor = "#1 ^ #2",
  ["not"] = "$BITS == 1 ? !#1 : ~#1",
  shl = "(u32)#2 < $BITS ? (u64)#1 << (u32)#2 : 0",
  shr = "($WIDE)$1 >> ((u32)#2 < $BITS ? (u32)#2 : $BITS)",
  clz = "$1 ? __builtin_clzll($1) - (64 - $BITS) : $BITS",
  bfi = "insert_bits(#1, #2, #3, #4)",
  prmt = "executor_select_bytes(#1, #2, #3)",
  ["shf.r.wrap"] = "funnel_right(#1, #2, #3 & 31)",
  ["shf.l.wrap"] = "funnel_right(#1, #2, 32 - (#3 & 31))",
}

local WIDENING = { ["mul.wide"] = "($WIDE)$1 * $2", ["mad.wide"] = "($WIDE)$1 * $2 + #3" }

-- The terms of an addition with carry. A subtraction's borrow is the same bit.
local CARRYING = {
  add = "(u128)$1 + $2",
  addc = "(u128)$1 + $2 + carry",
  sub = "(u128)$1 - $2",
  subc = "(u128)$1 - $2 - carry",
  ["mad.lo"] = "((u128)$1 * $2 & low_mask($BITS)) + $3",
  ["madc.lo"] = "((u128)$1 * $2 & low_mask($BITS)) + $3 + carry",
  ["madc.hi"] = "((u128)$1 * $2 >> $BITS) + $3 + carry",
}

-- An add or a mul without .rn is missing on purpose: it may be fused, and would then differ from the CPU's.
local FLOAT = {
  ["add.rn"] = "$1 + $2",
  ["sub.rn"] = "$1 - $2",
  ["mul.rn"] = "$1 * $2",
  ["div.rn"] = "$1 / $2",
  ["div.approx"] = "$1 / $2",
  ["sqrt.rn"] = "sqrt$F($1)",
  ["rcp.rn"] = "1 / $1",
  ["fma.rn"] = "fma$F($1, $2, $3)",
  ["fma.rm.f32"] = "directed_fma(FE_DOWNWARD, $1, $2, $3)",
  ["fma.rz.f32"] = "directed_fma(FE_TOWARDZERO, $1, $2, $3)",
  ["ex2.approx.ftz"] = "flushed(exp2f($1))",
  ["rcp.approx.ftz.f32"] = "flushed(1 / flushed($1))",
  ["rcp.approx.ftz.f64"] = "to_f64(from_f64(1 / to_f64(#1 >> 32 << 32)) >> 32 << 32)",
  neg = "-$1",
  abs = "fabs$F($1)",
  min = "float_min($1, $2)",
  max = "float_max($1, $2)",
  copysign = "copysign$F($2, $1)",
}

local COMPARISONS = {
  eq = "$1 == $2",
  ne = "$1 < $2 || $1 > $2",
  lt = "$1 < $2",
  le = "$1 <= $2",
  gt = "$1 > $2",
  ge = "$1 >= $2",
  equ = "!($1 < $2 || $1 > $2)",
  neu = "$1 != $2",
  ltu = "!($1 >= $2)",
  leu = "!($1 > $2)",
  gtu = "!($1 <= $2)",
  geu = "!($1 < $2)",
  nan = "isunordered($1, $2)",
  num = "!isunordered($1, $2)",
}

local ROUNDINGS = { rni = "rint", rzi = "trunc", rmi = "floor", rpi = "ceil", sat = "saturated", rn = "", [""] = "" }

local function convert(instruction)
  local mode, to, from = instruction.opcode:match "^cvt%.?(%a*)%.(%a%d+)%.(%a%d+)$"
  if not ROUNDINGS[mode] or (mode == "sat" and to ~= "f32") then return nil end
  local value = ("%s(%s)"):format(ROUNDINGS[mode], read(from, instruction.operands[2]))
  if is_float(from) and not is_float(to) then
    local for_nan = (from == "f64" or bits_of(to) == 64) and "(u64)1 << " .. bits_of(to) - 1 or "0"
    value = ("to_integer(%s, %d, %d, %s)"):format(value, bits_of(to), to:find "s" and 1 or 0, for_nan)
  end
  return write(to, instruction.operands[1], value)
end

local function move(bit_type, to, from)
  local halves = type(to) == "table" and to or from
  if type(halves) ~= "table" then return ("%s = %s;"):format(to, from) end
  local width, parts = bits_of(bit_type) // #halves, {}
  for i, half in ipairs(halves) do
    local form = halves == to and "$half = $whole >> $shift;" or "(u64)(u$width)$half << $shift"
    parts[i] = form:gsub("%$(%l+)", { half = half, whole = from, width = width, shift = (i - 1) * width })
  end
  return halves == to and table.concat(parts, " ") or ("%s = %s;"):format(to, table.concat(parts, " | "))
end

local function carry(instruction, name, type)
  local template = CARRYING[name:gsub("%.cc$", "")]
  if not template then return nil end
  local keep = name:find "%.cc$" and (" carry = sum >> %d & 1;"):format(bits_of(type)) or ""
  return ("{ u128 sum = %s; %s = sum;%s }"):format(expand(template, instruction, type), instruction.operands[1], keep)
end

--- The C statements for an instruction, { opcode =, operands = }, or nil.
function instructions.translate(instruction)
  local name, type = instruction.opcode:match "^(.*)%.(%w+)$"
  local operands = instruction.operands
  if not name then return nil end
  if name:find "^cvt%f[.]" then return convert(instruction) end
  if name == "mov" or name == "cvta.to.global" then return move(type, operands[1], operands[2]) end
  if name == "selp" then return ("%s = %s ? %s : %s;"):format(operands[1], operands[4], operands[2], operands[3]) end
  if name:find "%.cc$" or name:find "^%a%a%ac%f[.\0]" then return carry(instruction, name, type) end
  local result, template = type, is_float(type) and (FLOAT[name] or FLOAT[instruction.opcode]) or nil
  if name:find "^setp%." then
    result, template = "pred", COMPARISONS[name:sub(6)]
  elseif WIDENING[name] then
    result, template = doubled(type), WIDENING[name]
  elseif not is_float(type) then
    template = INTEGER[name]
  end
  return template and write(result, operands[1], expand(template, instruction, type))
end

return instructions
