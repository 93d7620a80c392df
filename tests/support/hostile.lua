-- Random calls of everything in kerf but its files, with arguments that range from sensible to absurd.
local attempt = require "tests.support.attempt"
local audio = require "kerf.audio"
local compat = require "kerf.compat"
local draw = require "tests.support.draw"
local kerf = require "kerf"
local picture = require "kerf.picture"

local NUMBERS = {
  0,
  -1,
  -2,
  7,
  16,
  17,
  64,
  255,
  256,
  1000,
  1 << 31,
  1 << 32,
  1 << 61,
  (1 << 62) - 1,
  1 << 62,
  -1 << 62,
  (-1 << 62) - 1,
  math.maxinteger,
  math.mininteger,
  math.mininteger + 1,
  0.5,
  -0.0,
  2.0,
  1e300,
  1 / 0,
  -1 / 0,
  0 / 0,
}
local TEXTS = {
  "",
  "?",
  "N",
  "N-1",
  "2",
  "...",
  "new",
  ":",
  "::-1",
  "2:, ::2",
  "?:?",
  "1:0",
  "\0",
  "cpu",
  "cuda:99",
  "edge",
  "reflect",
  "wrap",
  "nearest",
  "cubic",
  "valid",
  "sum",
  "max",
  "f32[N, 3]",
  "f32[*]",
  "number",
  "integer",
  "a b -> b a",
  "(a b) ... -> ... b a",
  "%s%n",
  "shape",
  "constant",
  "mean",
  "right",
}
local DTYPES = require("tests.support.elements").DTYPES

-- The kinds of a call's arguments after the first: axis, Axes, number, list, pairs, tensor, dtype, string, Tensors.
local METHODS = {
  [""] = [[clone contiguous free shape rank count dtype strides is_contiguous item totable bytes spec device neg abs
           sqrt exp log sin cos tanh floor ceil round isnan bnot unique nonzero sign tan asin acos atan log2 log10
           log1p expm1 erf sigmoid isfinite]],
  a = "size unstack flip squeeze unsqueeze cumsum argsort sort diff softmax fft rfft",
  A = "permute sum mean min max std var argmin argmax any all prod norm median",
  aa = "transpose flatten",
  an = "select",
  ann = "narrow",
  d = "cast bitcast",
  l = "view reshape broadcast tile resize slice histogram searchsorted quantile",
  la = "split partition take gather filter",
  ll = "crop tiles slice",
  lta = "put scatter",
  n = "fill get pow blur bincount histogram searchsorted",
  nA = "quantile",
  na = "split partition batches roll topk irfft",
  nd = "onehot",
  nn = "clamp set get slice",
  nna = "windows",
  nsa = "rolling",
  p = "pad convolve sample",
  pl = "warp",
  s = "slice to rearrange",
  snn = "slice",
  t = [[add sub mul div idiv mod pow minimum maximum eq lt ge band bxor matmul assign shares equals allclose atan2 hypot
        shl shr]],
  tt = "lerp",
  ta = "take gather filter",
  tl = "warp crop",
  to = "convolve sample",
}
local OPTIONS = {
  { "out", "t" },
  { "out", "T" },
  { "copy", "b" },
  { "contiguous", "b" },
  { "keepdims", "b" },
  { "drop_last", "b" },
  { "wrap", "b" },
  { "mode", "s" },
  { "axes", "A" },
  { "antialias", "b" },
  { "value", "n" },
  { "names", "l" },
  { "ddof", "n" },
  { "dtype", "d" },
  { "skipnan", "b" },
  { "descending", "b" },
  { "border", "s" },
  { "reduce", "s" },
  { "range", "l" },
  { "weights", "t" },
  { "pad", "n" },
  { "a", "n" },
  { "step", "n" },
  { "smallest", "b" },
  { "inverse", "b" },
  { "side", "s" },
}

local CALLS = {
  { "Ta", kerf.concat },
  { "Ta", kerf.stack },
  { "ttt", kerf.where },
  { "ld", kerf.zeros },
  { "ld", kerf.zeros },
  { "lnd", kerf.full },
  { "pd", kerf.tensor },
  { "nnnd", kerf.range },
  { "nnnd", kerf.linspace },
  { "sld", kerf.frombytes },
  { "s", kerf.spec },
  { "ld", kerf.spec },
  { "tla", compat.tf.split },
  { "tlll", compat.xla.slice },
  { "ts", compat.numpy.index },
  { "t", tostring },
  { "tn", function(t, i) return t[i] end },
  { "tnt", function(t, i, x) t[i] = x end },
  { "tst", function(t, text, x) t[text] = x end },
  { "t", function(t) return #t end },
  { "nn", function(a, b) return a * b - a // b end },
  { "nld", function(seed, ...) return kerf.random(seed):normal(...) end },
  { "nnl", function(...) return kerf.random(1):integers(...) end },
  { "t", function(weights) return kerf.random(1):choice(weights) end },
  { "n", function(n) return kerf.random(1):permutation(n) end },
  { "ld", function(...) return kerf.random(1):uniform(...) end },
  { "tt", function(a, b) return kerf.scope(function() return (a + b):flip(), b:keep() end) end },
  { "t", function(t) return kerf.attach(t:share()) end },
}
do
  local methods, sample = {}, kerf.zeros {}
  for kinds, names in pairs(METHODS) do
    for name in names:gmatch "%S+" do
      methods[#methods + 1] = { "t" .. kinds, sample[name], name .. kinds }
    end
  end
  table.sort(methods, function(a, b) return a[3] < b[3] end)
  table.move(methods, 1, #methods, #CALLS + 1, CALLS)
end

-- What is written in Lua over the ops. These loop as long as their arguments ask, so they run only under limits.
local LIBRARY = {
  { "tnn", audio.resample },
  { "tnn", function(t, size, hop) return audio.spectrogram(t, { size = size, hop = hop }) end },
  { "nnn", function(rate, size, mels) return audio.melbank { rate = rate, size = size, mels = mels } end },
  { "t", function(...) return tostring(kerf.describe(...)) end },
  { "tA", function(...) return tostring(kerf.describe(...)) end },
  { "T", function(...) return tostring(kerf.describe(...)) end },
  { "tP", picture.render },
  { "TP", picture.render },
  { "tP", picture.histogram },
  { "tP", picture.chart },
  { "ttP", picture.chart },
  { "tTP", picture.chart },
  { "tfF", function(t, format, options) return kerf.decode(kerf.encode(t, format, options), format) end },
  { "ttfF", function(a, b, format, options) return kerf.encode({ a = a, b = b }, format, options) end },
  { "l", kerf.codes },
  { "tl", function(t, shape) return t:flatten():narrow(1, 1, 1):broadcast(shape) end },
  { "tnn", function(t, scale, shift) return t * scale + shift end },
}
local FORMATS = { "npy", "npz", "safetensors", "png", "jpg", "wav", "flac", "ogg", "csv", "tsv", "txt" }
local LIMITS = { work = 1e5, memory = 1 << 22 }

-- The values that each option may take: a kind, or a list.
local PICTURE_OPTIONS = {
  { "format", { "svg", "png" } },
  { "width", "n" },
  { "height", "n" },
  { "color", { "full", "256", false } },
  { "kind", { "image", "heat", "line", "scatter" } },
  { "low", "n" },
  { "high", "n" },
  { "rate", "n" },
  { "bins", "n" },
  { "log", { true, "x", "xy" } },
  { "dates", "b" },
  { "columns", "l" },
  { "title", "s" },
}
local FILE_OPTIONS = {
  { "rate", { 8000 } },
  { "rate", "n" },
  { "bits", "n" },
  { "quality", "n" },
  { "compress", "b" },
  { "palette", "t" },
  { "dates", { { "a" }, { 1 } } },
  { "columns", "l" },
  { "delimiter", "s" },
}

local Session = {}
Session.__index = Session

local KINDS = {}

function KINDS.a(_, d) return d:pick { 1, 1, 2, -1, 3 } end
function KINDS.A(_, d) return d:permutation(d:integer(0, 3)) end
function KINDS.b(_, d) return d:one_in(2) end
function KINDS.d(_, d) return d:pick(DTYPES) end
function KINDS.s(_, d) return d:pick(TEXTS) end
function KINDS.t(self, d) return self.tensors[#self.tensors + 1 - d:integer(1, #self.tensors)] end
function KINDS.n(self, d) return d:one_in(3) and d:pick(d:one_in(4) and self.numbers or NUMBERS) or d:integer(1, 4) end
function KINDS.l(self, d)
  return d:list(d:pick { 0, 1, 1, 2, 2, 2, 3, 17 }, function() return self:argument "n" end)
end
function KINDS.p(self, d)
  return d:list(d:integer(0, 3), function() return { self:argument "n", self:argument "n" } end)
end
function KINDS.T(self, d)
  return d:list(d:integer(0, 3), function() return self:argument "t" end)
end
function KINDS.o(self, d)
  local name, kind = table.unpack(d:pick(OPTIONS))
  return { [name] = self:argument(kind) }
end
function KINDS.f(_, d) return d:pick(FORMATS) end
function KINDS.F(self) return self:options(FILE_OPTIONS, 1) end
function KINDS.P(self) return self:options(PICTURE_OPTIONS, 3) end
function KINDS.x(_, d)
  local cycle = {}
  cycle[1] = cycle
  local function invent(_, key) return key ~= 100 and 1 or nil end
  local lying = setmetatable({}, { __len = function() return 1 << 40 end, __index = invent })
  return ({ cycle, lying, print, io.stdout, coroutine.running(), kerf.random(1), { 1, nil, 3 } })[d:integer(1, 8)]
end

function Session:argument(kind)
  local d = self.d
  return KINDS[d:one_in(24) and d:pick { "a", "b", "d", "l", "n", "o", "p", "s", "t", "x", "x" } or kind](self, d)
end

function Session:options(choices, most)
  local d, options = self.d, {}
  for _ = 1, d:integer(0, most) do
    local name, values = table.unpack(d:pick(choices))
    if type(values) == "table" then options[name] = d:pick(values) else options[name] = self:argument(values) end
  end
  return options
end

-- Work on a huge view is slow by right, so without limits only small or empty results are used again.
function Session:keep(value)
  if type(value) == "table" then value = rawget(value, self.d:integer(1, 2)) end
  if type(value) ~= "userdata" then return end
  local is_tensor, count = pcall(function() return value:count() end)
  local is_usable = is_tensor and (self.is_limited or math.type(count) == nil or count <= 4096)
  if is_usable then table.insert(self.tensors, value) end
  if not is_tensor then table.insert(self.numbers, value) end
end

function Session:call()
  local d, arguments = self.d, {}
  local kinds, call = table.unpack(d:pick(self.is_limited and d:one_in(3) and LIBRARY or CALLS))
  kinds = kinds .. (d:one_in(4) and "o" or "")
  if d:one_in(8) then kinds = kinds:sub(1, -2) end
  for i = 1, #kinds do
    arguments[i] = self:argument(kinds:sub(i, i))
  end
  local ok, result = attempt(call, table.unpack(arguments, 1, #kinds))
  if ok then self:keep(result) end
end

-- Describes a few calls as a pipeline, then uses it.
function Session:pipeline()
  local d, x = self.d, self:argument "t"
  local ok, p = attempt(function()
    local named = d:one_in(2) and x:spec() or kerf.spec(d:list(x:rank(), function(i) return "N" .. i end), x:dtype())
    return kerf.pipeline({ named, "integer", "number" }, function(input, ...)
      table.insert(self.tensors, input)
      table.move({ ... }, 1, 2, #self.numbers + 1, self.numbers)
      for _ = 1, d:integer(1, 5) do
        self:call()
      end
      return self.tensors[#self.tensors]
    end)
  end)
  if not ok then return end
  local index, number = self:argument "n", self:argument "n"
  attempt(p.explain, p, x, index, number)
  attempt(p.infer, p, self:argument "t", index, number)
  attempt(p.into, p, { self:argument "t" }, x, index, number)
  self:keep(select(2, attempt(p, x, index, number)))
end

local hostile = {}

-- Makes `count` calls, each on the results of those before. Under kerf.limit each must be quick, whatever its size.
function hostile.run(d, count, is_limited)
  local grid = kerf.range(1, 12, 1, "f32"):reshape { 3, 4 }
  local tensors =
    { kerf.spec "f32[N, 4]", kerf.zeros { 0, 2 }, kerf.tensor { true, false, true }, kerf.tensor { 2, 1, 3 }, grid }
  local session = setmetatable({ d = d, tensors = tensors, numbers = { tensors[1]:size(1) } }, Session)
  session.is_limited = is_limited
  for _ = 1, is_limited and 4 or 0 do
    local shape = d:list(d:integer(1, 3), function() return d:pick { 0, 1, 2, 3, 40, 1 << 15, (1 << 19) - 3 } end)
    local stored = d:list(#shape, function(i) return shape[i] <= 40 and shape[i] or 1 end)
    if #stored == 3 then stored[2] = 1 end
    table.insert(tensors, d:tensor(stored, d:dtype(), draw.wild):broadcast(shape))
  end
  for _ = 1, count do
    local step = session[d:one_in(12) and "pipeline" or "call"]
    if is_limited then kerf.limit(LIMITS, step, session) else step(session) end
  end
end

return hostile
