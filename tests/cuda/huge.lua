-- lua huge.lua N works on tensors of just over 2^N bytes, three at a time, and checks them without leaving the GPU.
local kerf = require "kerf"

local power = tonumber((...))
local rows, columns = (1 << power // 2) + 4, (1 << power - power // 2) + 32
local down = kerf.range(1, rows):cast("u8", { wrap = true }):unsqueeze(2)
local across = (kerf.range(1, columns) * 7):cast("u8", { wrap = true })
local x = down:to "cuda" + across:to "cuda"

for _, row in ipairs { 1, rows // 2, rows } do assert(x[row]:to "cpu":equals(down[row] + across), "a sum is wrong") end

local differences = kerf.pipeline({ "u8[R, C]", "u8[R, C]" }, function(a, b) return a:ne(b):sum() end)

local function check(name, made, wanted)
  assert(differences(made, wanted) == 0, name .. " is wrong")
  made:free()
end

local function check_pieces(whole, sizes)
  local pieces = whole:split(sizes, 2, { copy = true })
  check("a concat", kerf.concat(pieces, 2), whole)
  for i, view in ipairs(whole:split(sizes, 2)) do check("a split", pieces[i], view) end
end

check("a transpose", x:transpose():clone(), x:transpose())
check("a flip", x:flip(1):clone(), x:flip(1))
check("a take", x:take(kerf.range(rows, 1, -1)), x:flip(1))
check_pieces(x, { 33, -1 })
check_pieces(x:view { -1, 4 }, { 1, 3 })

local single_columns = x:split(columns, 2, { copy = true })
check("a concat of every column", kerf.concat(single_columns, 2), x)
for _, column in ipairs(single_columns) do column:free() end

x:fill(1):set(rows, columns - 1, 2)
assert(x:sum() == rows * columns + 1, "a fill or a total is wrong")
assert(x:argmax() == rows * columns - 1, "a position is wrong")
print(("%d elements are right"):format(x:count()))
