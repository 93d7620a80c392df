-- What `make fuzz` runs. Each target takes any bytes, and raises only when kerf breaks a promise.
local attempt = require "tests.support.attempt"
local compat = require "kerf.compat"
local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local hostile = require "tests.support.hostile"
local kerf = require "kerf"
local random_pipeline = require "tests.support.random_pipeline"

local tensor = kerf.range(1, 72):reshape { 2, 6, 1, 6 }
local SPECS = { tensor:spec(), kerf.spec "i64[A, 2*B, ?, 6]", kerf.spec "i64[*]" }

-- Whatever a tensor accepts, the specs that it fits accept too, and the exact one gives its shape.
local function check_on_specs(apply)
  local ok, result = attempt(apply, tensor)
  if ok then assert(result:clone():equals(result)) end
  for i, spec in ipairs(SPECS) do
    local inferred, shape = attempt(apply, spec)
    assert(inferred or not ok, shape)
    assert(i > 1 or not ok or tostring(shape) == tostring(result:spec()))
  end
end

-- What is read can be written, and reads back the same.
local function format_target(format, seeds, words)
  local function same(a, b) return a:bytes() == b:bytes() or a:equals(b, { equal_nan = true }) end
  local function run(input)
    local ok, value = attempt(kerf.decode, input, format)
    local written, bytes = attempt(kerf.encode, ok and value, format)
    if not written or (format == "csv" and value:count() == 0) then return end
    local again = kerf.decode(bytes, format)
    for name, t in pairs(type(value) == "table" and value or { value }) do
      assert(same(t, type(again) == "table" and again[name] or again) or format == "csv" and t:isnan():any())
    end
  end
  return { run = run, seeds = seeds, words = words, in_lua = true }
end

local small = kerf.range(1, 6, 1, "i16"):reshape { 2, 3 }
local targets = {}

targets.slice = {
  seeds = { "1, 2:5, ..., new", "::-1, ?:?, -1", "0, None, 1:99:2" },
  words = ": :: , ... new None ? - .0 ()",
  run = function(text)
    local _, placeholders = text:gsub("%?", "")
    check_on_specs(function(x) return x:slice(text, table.unpack({ 1, -1, 2, 0 }, 1, placeholders)) end)
    check_on_specs(function(x) return compat.numpy.index(x, text) end)
    attempt(function() return tensor[text] end)
  end,
}

targets.spec = {
  seeds = { "f32[B, ?, 3]", "u8[*]", "i64[2*N+1, N//2, (N-1)/4, N*M]" },
  words = "f32 bf16 bool float64 [ ] , ? * // / + - ( ) N M",
  run = function(text)
    local ok, spec = attempt(kerf.spec, text)
    if not ok then return end
    attempt(kerf.spec, tostring(spec))
    for _, name in ipairs { "flatten", "squeeze", "count" } do
      attempt(spec[name], spec)
    end
    attempt(function() return kerf.concat(spec["2:-2:3"]:split(2)):windows(2, 3) end)
    attempt(function()
      local p = kerf.pipeline({ spec }, function(x) return x:flatten() end)
      return p:explain(), p(kerf.zeros({ 7, 3, 1, 3 }, spec:dtype()))
    end)
  end,
}

targets.rearrange = {
  seeds = { "a (b p) c d -> (d a) p (b c)", "... (p q) -> q (...) 1 p", "a b () c -> c b a" },
  words = "-> ... ( ) () p q a b",
  run = function(pattern)
    for _, sizes in ipairs { {}, { p = 2 }, { p = 2, q = 3 }, { p = 0 }, { p = 1 << 62, q = 4 } } do
      check_on_specs(function(x) return x:rearrange(pattern, sizes) end)
    end
  end,
}

targets.npy = format_target(
  "npy",
  { kerf.encode(small, "npy"), kerf.encode(kerf.tensor(true), "npy") },
  "'descr': 'fortran_order': 'shape': True False '>f8' '|b1' '<f2' (), (0, L"
)

targets.safetensors = format_target(
  "safetensors",
  { kerf.encode({ a = small, b = kerf.zeros { 0 } }, "safetensors", { metadata = { k = "v" } }) },
  '"dtype": "shape": "data_offsets": "__metadata__": "BOOL" "BF16" null 1e308 0.5 [] {} \\u0000'
)

targets.csv = format_target(
  "csv",
  { "a,b\n1,2.5\n,-3e4\n", '\239\187\191Title\r\n\r\n"x";"y"\r\n1,5;2\r\n', "1\t2\n3\tnan\n" },
  'nan inf NA e+ " "" ; , sep= true # % 1e999'
)

targets.calls = { run = function(input) hostile.run(draw.steered(input), 4 + #input // 8) end, in_lua = true }

targets.pipelines = {
  run = function(input)
    local case = random_pipeline.new(draw.steered(input), { steps = 4 + #input // 16 })
    local fused = { kerf.pipeline(case.specs, case.body)(table.unpack(case.arguments)) }
    expect.identical({ case.body(table.unpack(case.arguments)) }, fused)
  end,
}

return targets
