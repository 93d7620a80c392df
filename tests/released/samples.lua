-- What the release is given to save. Each sample has a file's name, a value, and maybe options to `save` and `load`.
-- This runs under both versions, so it keeps to the release's API.
local kerf = require "kerf"

local samples = {}

local function add(name, value, save, load)
  samples[#samples + 1] = { name = name, value = value, save = save or {}, load = load or {} }
end

-- Whole numbers from 0 to 126, which every dtype holds.
local function levels(shape, dtype)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  return (kerf.range(1, count) * 37 % (dtype == "bool" and 2 or 127)):cast(dtype):reshape(shape)
end

local by_dtype, for_numpy = {}, { ["é/none"] = levels({ 0, 2 }, "f32"), scalar = kerf.tensor(7) }
for dtype in ("bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64"):gmatch "%S+" do
  by_dtype[dtype] = levels({ 5, 3 }, dtype)
  add(dtype .. ".csv", by_dtype[dtype], {}, { dtype = dtype })
  if dtype ~= "bf16" then
    for_numpy[dtype] = by_dtype[dtype]
    add(dtype .. ".npy", levels({ 2, 3, 4 }, dtype):transpose(1, 3))
  end
end
add("batches.npy", levels({ 40, 3 }, "f32"))
add("stored.npz", for_numpy)
add("deflated.npz", for_numpy, { compress = true })
add("model.safetensors", by_dtype, { metadata = { format = "pt", ['a "b"'] = "two\nlines" } })

for channels = 1, 4 do
  add(channels .. "-u8.png", levels({ 5, 7, channels }, "u8"))
  add(channels .. "-u16.png", levels({ 5, 7, channels }, "u16") * 500)
end
for _, quality in ipairs { 50, 95 } do
  add(quality .. "-grey.jpg", levels({ 19, 21, 1 }, "u8"), { quality = quality })
  add(quality .. "-colour.jpg", levels({ 19, 21, 3 }, "u8"), { quality = quality })
end

for dtype in ("u8 i16 i32 f32 f64"):gmatch "%S+" do
  add(dtype .. ".wav", levels({ 101, 3 }, dtype), { rate = 22050 })
end
add("24-bit.wav", levels({ 101, 1 }, "i32") * 256, { rate = 48000, bits = 24 })
add("silence.wav", levels({ 0, 2 }, "i16"), { rate = 8000 })

local nan = 0 / 0
local readings = kerf.tensor { { 1.5, -2, 1e300 }, { nan, 1 / 3, -1 / 0 }, { nan, nan, nan }, { 1.234, 0, 5e-324 } }
for i, options in ipairs { {}, { delimiter = ";" }, { delimiter = "\t" }, { decimal = "," } } do
  add(i .. "-bare.csv", readings, options)
  local named = { delimiter = options.delimiter, decimal = options.decimal }
  named.columns = { "x", "a, b; c", 'the "z"\nline' }
  add(i .. "-named.csv", readings, named)
end
for i, delimiter in ipairs { "|", ":", " " } do
  add(i .. "-stated.csv", readings, { delimiter = delimiter, columns = { "x", "y z", "w" } }, { delimiter = delimiter })
end
add("plain.tsv", readings, { columns = { "x", "y", "z" } })
add("commas.tsv", readings:narrow(2, 1, 1), { decimal = "," })
add("column.csv", readings:narrow(2, 1, 1), { columns = { "x" } })
add("no-rows.csv", levels({ 0, 2 }, "f64"), { columns = { "x", "y" } })

-- The apostrophe guard.
local names = { "=1+1", "@x", "-a", "+b", "007", "2020", "1/2", "'q", "NA", "#id", "# n", " x", "", "inf", "(1)", "é" }
add("guarded.csv", levels({ 2, #names }, "f64"), { columns = names })
add("guarded.tsv", levels({ 2, #names }, "f64"), { columns = names })
for i, name in ipairs(names) do
  add(i .. "-guarded.csv", levels({ 2, 1 }, "f64"), { columns = { name } })
end

return samples
