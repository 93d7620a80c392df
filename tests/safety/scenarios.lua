-- Short uses of each area, for tests that disturb them at every point. Each takes what `inputs` gives.
local audio = require "kerf.audio"
local compat = require "kerf.compat"
local kerf = require "kerf"

local function inputs()
  local a = kerf.range(1, 24, 1, "f32"):reshape({ 4, 6 }):clone()
  local v = { a = a, b = a:flip():clone(), out = a:clone(), index = kerf.tensor { 3, 1 }, sizes = { 2, -1 } }
  v.list, v.outputs, v.options, v.rows = { v.a, v.b }, { v.out }, { out = v.out }, { { 1, 2, 3, 4, 5, 6 } }
  v.p = kerf.pipeline({ "f32[N, 6]", "integer" }, function(x, row) return (x:flip() - x:mean(1)) * x:select(1, row) end)
  return v
end

-- A ticket is still good after a failure, and holds its memory until it is used.
local ticket
local function use_ticket()
  if ticket then kerf.attach(ticket):free() end
  ticket = nil
end

local scenarios = {}

function scenarios.making(v)
  return kerf.tensor(v.rows, "u8"),
    kerf.full({ 2, 6 }, v.rows),
    kerf.range(1, 3),
    kerf.linspace(0, 1, 3),
    kerf.frombytes("ab", { 2 }, "u8"),
    kerf.random(1):normal { 3 },
    kerf.random(1):permutation(4)
end
function scenarios.drawing(v)
  local g = kerf.random(1)
  local p = kerf.pipeline({ "f32[N, 6]" }, function(x) return g:integers(1, #x, { #x }) + kerf.range(1, #x) end)
  return p(v.a), g:clone():choice(v.a), v.a:bitcast "u8", v.a:lerp(v.b, 0.5)
end
function scenarios.reading(v)
  return v.a:transpose():totable(), v.a:flip():bytes(), v.a:shape(), v.a:strides(), v.a[2][3], v.a:equals(v.b)
end
function scenarios.printing(v) return tostring(v.a["1:2, 1:2"]) end
function scenarios.views(v)
  return v.a:split(v.sizes, 2, { names = { "x", "y" } }), v.a:slice("?:, ::-1", 2), v.a:tiles { 2, 2 }
end
function scenarios.pieces(v) return v.a:unstack(2, { copy = true }), compat.tf.split(v.b, 3, 1) end
function scenarios.reshaping(v) return v.a:transpose():flatten(), v.a:rearrange("(a b) c -> b (c a)", { a = 2 }) end
function scenarios.joining(v) return kerf.concat(v.list, 2), kerf.stack(v.list) end
function scenarios.extending(v)
  return v.a:pad({ { 9, 1 }, { 1, 2 } }, { mode = "reflect" }), v.a:crop({ 0, 4 }, { 3, 6 }, { value = v.rows })
end
function scenarios.picking(v) return v.a:take(v.index), v.a:filter(v.a[":, 1"]:gt(5)), v.index:onehot(3) end
function scenarios.arithmetic(v) return kerf.where(v.a:lt(v.b), v.a * v.rows, 2):cast "f16", v.a:clamp(2, v.b) end
function scenarios.reducing(v) return v.a:std(1), v.a:argmax(), v.a:cumsum(), v.b:argsort() end
function scenarios.scattering(v)
  return v.a:scatter(v.index, 2, 1, { reduce = "sum" }), v.a:gather(v.rows, 1, { border = "constant" })
end
function scenarios.ordering(v) return v.b:sort(2), v.a[1]:searchsorted(v.b), v.b:topk(2) end
function scenarios.statistics(v)
  return v.a:quantile({ 0.2, 1 }, 2), v.a:std(1, { skipnan = true }), v.a:prod(2), v.a:flatten():rolling(10, "max")
end
function scenarios.counting(v) return v.index:bincount(3), v.a:nonzero(), v.a:histogram(3), v.a:histogram(v.rows[1]) end
function scenarios.distinct(v) return v.a:unique() end
function scenarios.products(v) return v.a:matmul(v.b:transpose()), v.a:resize { 3, 9 } end
function scenarios.grids(v)
  return v.a:blur(1), v.a:convolve(v.rows), v.a:sample(v.sizes), v.a:crop(v.index:unsqueeze(2), { 2 })
end
function scenarios.warping(v) return v.a:warp(v.b["1:2, 1:3"], { 2, 2 }) end
function scenarios.signals(v) return v.a:rfft():irfft(5), v.a:flatten():tile({ 6 })["1:131"]:rfft() end
function scenarios.out(v) return v.a:add(v.b, v.options) end
function scenarios.overlap(v) return v.out:assign(v.out:flip()) end
function scenarios.put(v) return v.out:put(v.index, v.out["1:2"]) end
function scenarios.scoping(v)
  return kerf.scope(function() return { kerf.scope(v.a.unstack, v.a + 1, 1, { copy = true })[2] * 2 } end)
end
function scenarios.limiting(v)
  local limits = { work = 1e9, memory = 1e9 }
  return kerf.limit(limits, kerf.limit, limits, function() return (v.a * 2):sum(1), v.b:bytes() end)
end
function scenarios.sharing(v)
  ticket = v.a:share()
  local attached = kerf.attach(ticket)
  ticket = nil
  return attached
end
function scenarios.spectra(v)
  return audio.spectrogram(v.a[1], { size = 4, hop = 2 }), v.a["1:2, 1:2"]:fft(1, { inverse = true })
end
function scenarios.specs() return tostring(kerf.concat(kerf.spec("f32[Rows, 2*Width]")["2::3"]:split(4)):flatten()) end
function scenarios.refusal(v) return select(2, pcall(v.a.split, v.a, 5)):find "split" or error "no memory" end
function scenarios.calling(v) return v.p(v.a, 2) end
function scenarios.into(v) return v.p:into(v.outputs, v.out, 2), v.out end
function scenarios.explaining(v) return v.p:explain(), tostring(v.p:infer(v.a, 1)) end
function scenarios.describing(v)
  local p = kerf.pipeline(
    { "f32[?, 6]" },
    function(x) return { v.p(x + v.b, 1):filter(x[":, 1"]:gt(2)), x:sum() * #x } end
  )
  return p(v.a)
end

for _, format in ipairs { "npy", "safetensors", "npz", "csv", "png", "jpg", "wav" } do
  local function round_trip(v)
    local t = (format == "png" or format == "jpg" or format == "wav") and v.a:cast "u8" or v.a
    local named = format == "npz" or format == "safetensors"
    local loaded =
      kerf.decode(kerf.encode(named and { t = t } or t, format, { rate = format == "wav" and 8000 or nil }), format)
    return named and loaded.t or loaded
  end
  local built, problem = pcall(round_trip, inputs())
  assert(built or problem:find " needs ", problem)
  scenarios[format] = built and round_trip or nil
end

local function add_if_built(name, format, scenario) scenarios[name] = kerf.features()[format] and scenario or nil end

add_if_built("named_columns", "csv", function(v)
  local text = kerf.encode({ at = v.a[1], sky = { "a", "b", "=c", "a", "", "b" } }, "txt", { dates = { "at" } })
  local columns = kerf.decode(text, "txt", { named = true, missing = { "?" } })
  return columns.at + kerf.codes(columns.sky)
end)
add_if_built("flac", "flac", function(v)
  return (kerf.decode(kerf.encode(v.a:cast "i16", "flac", { rate = 8000 }), { dtype = "f32" }))
end)
add_if_built("palette", "png", function(v)
  local bytes = kerf.encode(v.a:cast "u8" % 2, "png", { palette = kerf.ones({ 2, 4 }, "u8") })
  return kerf.decode(bytes, { indices = true }) + kerf.decode(bytes, { channels = 3 })
end)
add_if_built("float8", "safetensors", function(v)
  local bytes = kerf.encode({ t = v.a:cast "u8" }, "safetensors", { metadata = { k = "12345" } })
  return kerf.decode(bytes:gsub("12345", ""):gsub('"U8"', '"F8_E4M3"'), { float8 = "f32" }).t
end)

-- These make thousands of allocations or are slow, and some need files or a terminal.
local long, folder = {}, nil
local INDEX = '{"weight_map": {"a": "one.safetensors"}}'

function long.resampling(v) return audio.resample(v.a, 3, 2) end
long.ogg = kerf.features().ogg and function(v)
  return (kerf.decode(kerf.encode(v.a[1] / 8, "ogg", { rate = 8000 })))
end or nil
function long.summarising(v) return tostring(v.a:describe(1)) end
function long.plotting(v)
  local picture = require "kerf.picture"
  return picture.chart(v.a[1], { width = 12, height = 6 }), picture.histogram(v.a, { format = "svg", bins = 2 })
end
function long.showing(v) return require("kerf.picture").render(v.a, { width = 12, height = 6, color = "full" }) end
function long.streaming(v)
  local path, batches = folder .. "rows.npy", {}
  local writer = kerf.writer(path)
  writer:append(v.a):close()
  for batch in kerf.reader(path, { rows = 3 }) do batches[#batches + 1] = batch end
  return batches
end
long.reading_tables = kerf.features().csv and function(v)
  local path, batches = folder .. "rows.csv", {}
  kerf.save(path, { n = v.index, sky = { "sun", "fog" } })
  for batch in kerf.reader(path, { rows = 1, named = true }) do batches[#batches + 1] = batch.n + #batch.sky[1] end
  return batches
end or nil
long.shards = kerf.features().safetensors and function(v)
  local path = folder .. "model.safetensors.index.json"
  kerf.save(folder .. "one.safetensors", { a = v.a })
  kerf.save(path, kerf.frombytes(INDEX, { #INDEX }, "u8"), { format = "raw" })
  return kerf.load(path, { mmap = true }).a
end or nil

local function long_in(path)
  folder = path .. "/"
  return long
end

return { inputs = inputs, all = scenarios, long_in = long_in, use_ticket = use_ticket }
