-- Translates nvcc's PTX to C for the test driver, statement by statement: lua ptx_to_c.lua < in.ptx > out.c
package.path = arg[0]:gsub("[^/]*$", "?.lua;", 1) .. package.path
local instructions = require "ptx_instructions"

local SPECIAL = { ["%tid.x"] = "executor.thread", ["%ntid.x"] = "executor.threads", ["%ctaid.x"] = "executor.block" }

local source = io.read("a"):gsub("//[^\n]*", "")
local symbols = {} -- the C for each name of memory
local site = 0

local function identifier(name) return (name:gsub("[%%$]", "_")) end

local function operand(text)
  if text:find "^{" then
    local parts = {}
    for part in text:gmatch "[^{},%s]+" do parts[#parts + 1] = operand(part) end
    return parts
  end
  if text:find "^%[" then
    local base, offset = text:match "^%[([^+]*)%+?(.*)%]$"
    return ("(%s + %s)"):format(operand(base), offset == "" and "0" or offset)
  end
  if text:find "^0[fd]%x+$" then return "0x" .. text:sub(3) .. "ull" end
  if text:find "^%-?%d" then return "(" .. text:gsub("U$", "") .. "ull)" end
  return SPECIAL[text] or symbols[text] or identifier(text)
end

local function parse(statement)
  local opcode, rest = statement:match "^(%S+)%s*(.*)$"
  local operands = {}
  for text in rest:gsub("%b{}", function(vector) return (vector:gsub(",", " ")) end):gmatch "[^,%s][^,]*" do
    operands[#operands + 1] = operand(text:match "^(.-)%s*$")
  end
  return { opcode = opcode, operands = operands }
end

local function place(space, address, bytes, kind, is_table)
  site = site + 1
  local checked = ("executor_%s(%s, %d, %s, %d)"):format(space, address, bytes, kind, site)
  if space == "param" or space == "local" then return "(void *)" .. address end
  assert(space == "global" or space == "shared", "a generic or unknown address space")
  if not is_table then return checked end
  return ("%s - (u64)tables < sizeof tables ? (void *)%s : %s"):format(address, address, checked)
end

local function load_or_store(instruction)
  local verb, space = instruction.opcode:match "^(%a+)%.(%a+)"
  local stored_type = instruction.opcode:match "%w+$":gsub("^f", "u")
  local values, address = instruction.operands[1], instruction.operands[2]
  if verb == "st" then values, address = address, values end
  values = type(values) == "table" and values or { values }
  local bytes, kind = #values * stored_type:sub(2) // 8, verb == "st" and "ACCESS_WRITE" or "ACCESS_READ"
  local pointer = place(space, address, bytes, kind, instruction.opcode:find "%.nc")
  local lines = { ("{ %s *at = %s;"):format(stored_type, pointer) }
  for i, value in ipairs(values) do
    lines[i + 1] = verb == "st" and ("at[%d] = %s;"):format(i - 1, value) or ("%s = at[%d];"):format(value, i - 1)
  end
  return table.concat(lines, " ") .. " }"
end

local ATOMICS = { ["atom.global.exch.b64"] = "given", ["atom.global.max.u64"] = "*at > given ? *at : given" }

local function atomic(instruction)
  local old, address, given = table.unpack(instruction.operands)
  local form = "{ u64 given = %s, *at = %s; %s = *at; *at = %s; }"
  return form:format(given, place("global", address, 8, "ACCESS_ATOMIC"), old, ATOMICS[instruction.opcode])
end

local function translate_instruction(statement)
  local result, callee, given = statement:match "^call%.uni%s*%((%w+)%),%s*([%w_]+),%s*%((.*)%)$"
  if result then return ("%s(%s, %s);"):format(callee, result, (given:gsub("%s+", " "))) end
  local instruction = parse(statement)
  local opcode = instruction.opcode
  if opcode == "ret" then return "return;" end
  if opcode == "bra" or opcode == "bra.uni" then return ("goto %s;"):format(instruction.operands[1]) end
  if opcode:find "^ld%." or opcode:find "^st%." then return load_or_store(instruction) end
  if ATOMICS[opcode] then return atomic(instruction) end
  if opcode == "bar.sync" and #instruction.operands == 1 then
    site = site + 1
    return ("executor_barrier(%d);"):format(site)
  end
  return instructions.translate(instruction) or error("unknown PTX instruction: " .. statement, 0)
end

local function declare(statement)
  if statement:find "^%.pragma" then return "" end
  local names = statement:match "^%.reg%s+%.%w+%s+(.*)"
  if names then
    return "u64 " .. identifier(names):gsub("([%w_]+)<(%d+)>", function(stem, count)
      local all = {}
      for i = 1, count do all[i] = stem .. i - 1 end
      return table.concat(all, ", ")
    end) .. ";"
  end
  local space, name, bytes = statement:match "^%.(%a+).-([%w_]+)%[?(%d*)%]?$"
  assert(space == "param" or space == "local", "unknown PTX declaration: " .. statement)
  symbols[name] = "(u64)" .. name
  return ("_Alignas(16) char %s[%s];"):format(name, bytes == "" and 8 or bytes)
end

-- Instructions are counted a straight run at a time, just before control can leave or join the run.
local function translate_body(body)
  local lines, uncounted, position = {}, 0, 1
  local function count()
    if uncounted > 0 then lines[#lines + 1] = ("executor.instructions += %d;"):format(uncounted) end
    uncounted = 0
  end
  while body:find("%S", position) do
    local mark, after = body:match("^%s*([{}])()", position)
    if not mark then mark, after = body:match("^%s*([$%w_]+:)()", position) end
    if mark then
      if #mark > 1 then count() end
      lines[#lines + 1], position = identifier(mark) .. (#mark > 1 and ";" or ""), after
    else
      local statement
      statement, position = body:match("^%s*([^;]*);()", position)
      local negation, predicate, guarded = statement:match "^@(!?)(%S+)%s+(.*)"
      local code = statement:find "^%." and declare(statement) or translate_instruction(guarded or statement)
      local is_free = statement:find "^%." or statement:find "^mov%.b%d+%s+%%%w+, %%" -- a float's bits, or the reverse
      if not is_free then uncounted = uncounted + 1 end
      if code:find "^goto" or code:find "^return" then count() end
      lines[#lines + 1] = predicate and ("if (%s%s) { %s }"):format(negation, identifier(predicate), code) or code
    end
  end
  return table.concat(lines, "\n")
end

-- The constant tables of NVIDIA's maths library, one after another.
local function print_tables()
  local bytes = {}
  for name, size, values in source:gmatch "\n%.global %.align %d+ %.b8 ([%w_]+)%[(%d+)%] = (%b{})" do
    symbols[name] = ("((u64)tables + %d)"):format(#bytes)
    local start = #bytes
    for value in values:gmatch "%d+" do bytes[#bytes + 1] = value end
    while #bytes < start + size or #bytes % 16 > 0 do bytes[#bytes + 1] = 0 end
  end
  bytes[#bytes + 1] = 0 -- C has no empty arrays
  print(("static const _Alignas(16) u8 tables[] = {%s};"):format(table.concat(bytes, ",")))
end

local function print_function(keyword, name, parameters, body)
  local names = {}
  for parameter in parameters:gmatch "%.param[^,)]-([%w_]+)[%[%]%d]*%s*[,)]" do
    symbols[parameter], names[#names + 1] = "(u64)" .. parameter, parameter
  end
  local qualifier = keyword == "entry" and "const void *" or "void *"
  print(("static void %s(%s%s) {\nu64 carry;"):format(name, qualifier, table.concat(names, ", " .. qualifier)))
  print(translate_body(body) .. "\n}")
end

print '#include "ptx_runtime.h"'
print_tables()
for name in source:gmatch "%.extern %.shared[^;]-([%w_]+)%[%]" do symbols[name] = "0ull" end
for result, name, parameters, body in source:gmatch "\n%.func%s+(%b())%s*([%w_]+)%s*(%b())%s*(%b{})" do
  print_function("func", name, result .. parameters, body)
end
for name, parameters, directives, body in source:gmatch "%.entry ([%w_]+)(%b())([^{]*)(%b{})" do
  print_function("entry", name, parameters, body)
  print(([[
__attribute__((constructor)) static void register_%s(void) {
  static const emulated_kernel kernel = {"%s", %d, %d, %s};
  executor_register(&kernel);
}]]):format(name, name, parameters:match "%[(%d+)%]", directives:match "%.maxntid (%d+)", name))
end
