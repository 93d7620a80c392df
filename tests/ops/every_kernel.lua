-- Prints a line for each of many results: its name, and a digest of its bits with all NaNs alike.
local kerf = require "kerf"

local g = kerf.random(1)

local function show(name, t)
  if t:dtype():find "f" then t = kerf.where(t:isnan(), 0.5, t) end
  local bytes = t:bytes()
  local words = kerf.frombytes(bytes, { #bytes }, "u8")
  print(name, (words * kerf.random(2):integers(1, 1 << 50, { #bytes })):sum())
end

local DTYPES = { "i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64", "f16", "bf16", "f32", "f64" }

-- Sizes from 2^-12 to about 2^13.
local function operand(dtype) return (g:normal { 67, 131 } * 2.0 ^ g:integers(-12, 11, { 67, 131 })):cast(dtype) end

for _, dtype in ipairs(DTYPES) do
  local x, y = operand(dtype), operand(dtype)
  for op in ("neg abs sqrt exp log sin cos tanh floor ceil round"):gmatch "%S+" do
    show(op .. " " .. dtype, x[op](x))
  end
  for op in ("sign expm1 log2 log10 log1p tan asin acos atan erf sigmoid isfinite"):gmatch "%S+" do
    show(op .. " " .. dtype, x[op](x))
  end
  for op in (dtype:find "f" and "atan2 hypot pow" or "shl shr"):gmatch "%S+" do
    show(op .. " " .. dtype, x[op](x, y))
  end
  for op in ("add sub mul div idiv mod minimum maximum lt"):gmatch "%S+" do show(op .. " " .. dtype, x[op](x, y)) end
  for op in ("sum mean var min max argmin argmax cumsum argsort sort prod norm median softmax"):gmatch "%S+" do
    show(op .. " " .. dtype, kerf.concat { x[op](x, 1):flatten(), x[op](x, 2):flatten() })
  end
  for statistic in ("sum mean min max"):gmatch "%S+" do
    show("rolling " .. statistic .. " " .. dtype, x:rolling(20, statistic, 2))
  end
  local groups = g:integers(1, 67, { 67 })
  for reduce in ("sum min max"):gmatch "%S+" do
    show("scatter " .. reduce .. " " .. dtype, x:scatter(groups, y, 1, { reduce = reduce }))
  end
  show("topk " .. dtype, (select(2, x:flatten():topk(50))))
  show("quantile " .. dtype, x:quantile { 0.1, 0.7 })
  show("unique " .. dtype, (select(3, x:unique())))
  for _, target in ipairs(DTYPES) do show(dtype .. " to " .. target, (x * y):cast(target)) end
  show("matmul " .. dtype, x:matmul(y:transpose()))
  show("vector by matrix " .. dtype, y[1]:matmul(x:transpose():clone()))
  show("matrix by vector " .. dtype, x:matmul(y[1]))
  show("resize " .. dtype, x:resize { 40, 200 })
  show("cubic " .. dtype, x:resize({ 90, 50 }, { mode = "cubic" }))
  show("blur " .. dtype, x:blur(1.5))
  show("convolve " .. dtype, x:convolve(y["1:3, 1:4"], { border = "wrap" }))
  show("warp " .. dtype, x:warp({ { 0.9, -0.3, 7.1 }, { 0.3, 0.9, -4.6 } }, { 70, 99 }, { border = "reflect" }))
  show("rfft " .. dtype, kerf.concat { x:rfft(2):flatten(), x[":, 1:120"]:rfft(2):irfft(120, 2):flatten() })
  show("long fft " .. dtype, x[":, 1:130"]:reshape({ -1, 2 }):fft())
end
for _, dtype in ipairs { "f32", "f64" } do
  local x = g:uniform({ 5000 }, dtype) * 9
  show("usual " .. dtype, kerf.concat { x:exp(), x:log(), x ^ 2.2, x:lerp(x:flip(), 0.3) })
  show("far " .. dtype, kerf.concat { (x * 1e20):sin(), (x * 1e9):cos(), (x * 1e6):tan() })
end
show("choice", g:choice(g:uniform { 99, 50 }))
show("pow f32", operand "f32" ^ g:normal({ 131 }, "f32"):round())
show("root f32", operand("f32"):abs() ^ g:normal({ 131 }, "f32"))
