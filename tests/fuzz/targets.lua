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
    local ok, value = attempt(kerf.decode, input, format, { float8 = format == "safetensors" and "f16" or nil })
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
  '"dtype": "shape": "data_offsets": "__metadata__": "BOOL" "BF16" "F8_E4M3" null 1e308 0.5 [] {} \\u0000'
)

targets.csv = format_target(
  "csv",
  { "a,b\n1,2.5\n,-3e4\n", '\239\187\191Title\r\n\r\n"x";"y"\r\n1,5;2\r\n', "1\t2\n3\tnan\n" },
  'nan inf NA e+ " "" ; , sep= true # % 1e999'
)

-- Columns that are read can be written, and read back with the same rows and the same text.
targets.columns = {
  seeds = { 'day,sky,n\n2024-02-29T12:00:00.5+01:00,"a ""b""",true\n2024-03,\'=1,\n', '# x y\n1 "a \\" b"\n' },
  words = '2024-01-01 T00:00 Z UTC " "" \\" \' # ; , | = true NA Total sep=',
  in_lua = true,
  run = function(input)
    local format = ({ "csv", "tsv", "txt" })[#input % 3 + 1]
    local options = { named = true, missing = { "?" }, empty_rows = #input % 2 == 0 and "keep" or nil }
    local ok, columns, details = attempt(kerf.decode, input, format, options)
    local written, bytes = attempt(kerf.encode, ok and details.columns and columns, format, details)
    if not written then return end
    for i, column in ipairs(kerf.decode(bytes, format, { named = true, header = 1 })) do
      assert(#column == #columns[i])
      assert(kerf.type(column) or table.concat(column, "\0") == table.concat(columns[i], "\0"))
    end
  end,
}

targets.npz = format_target(
  "npz",
  { kerf.encode({ a = small, b = kerf.zeros { 0 } }, "npz"), kerf.encode({ a = small }, "npz", { compress = true }) },
  ".npy __MACOSX/ / 'shape': 'descr':"
)

local function file_of(name, bytes)
  local path = ("%s/%s"):format(os.getenv "KERF_FUZZ_FOLDER", name)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  return path
end

-- A reader's batches hold what `load` gives. The first byte picks the format and the size of a batch.
targets.readers = {
  seeds = {
    "\0a,b\n1,2\n\n3,\n5,6.5\n",
    '\5a;b\r\n"1,5";2\r\n3;4\r\n',
    "\1# x y\n1 2\n3 4\n",
    "\2" .. kerf.encode(small, "npy"),
    "\3" .. kerf.encode(small, "wav", { rate = 8000 }),
    "\4" .. kerf.encode(small, "flac", { rate = 8000 }),
  },
  words = 'nan " ; , # Total True fortran_order data',
  in_lua = true,
  run = function(input)
    local choice = input:byte() or 0
    local path = file_of("read." .. ({ "csv", "txt", "npy", "wav", "flac" })[choice % 5 + 1], input:sub(2))
    local loaded, whole = attempt(kerf.load, path, { max_bytes = 2 ^ 20 })
    local batches = {}
    local read = attempt(function()
      for batch in kerf.reader(path, { rows = choice // 5 % 3 + 1 }) do
        if #batches == 1000 then error "too long" end
        batches[#batches + 1] = batch
      end
    end)
    local joined, all = pcall(kerf.concat, batches)
    assert(not (loaded and read and #batches > 0) or joined and all:equals(whole, { equal_nan = true }))
  end,
}

-- A checkpoint's index gives only tensors of the shard beside it.
targets.shards = {
  seeds = { '{"metadata": {"total_size": 12}, "weight_map": {"a": "shard", "b": "shard"}}' },
  words = '"weight_map": "shard" "a" "b" . / null [] {} \\u0000',
  in_lua = true,
  run = function(input)
    file_of("shard", kerf.encode({ a = small, b = small }, "safetensors"))
    local path = file_of("model.safetensors.index.json", input)
    local ok, tensors = attempt(kerf.load, path)
    local inspected, info = attempt(kerf.inspect, path)
    assert(not ok or inspected, info)
    for _, t in pairs(ok and tensors or {}) do
      assert(t:equals(small))
    end
  end,
}

-- Images and sounds: kerf's own walks over their chunks, and what it does round the libraries.
local pixels, sound = small:cast "u8" % 2, { rate = 8000 }
targets.media = {
  seeds = {
    kerf.encode(pixels, "png", { bits = 1 }),
    kerf.encode(pixels, "png", { palette = kerf.ones({ 2, 4 }, "u8") }),
    kerf.encode(pixels, "jpg"),
    kerf.encode(small, "wav", sound),
    kerf.encode(small, "wav", sound) .. "LIST\20\0\0\0INFOISFT\4\0\0\0kerfexif",
    kerf.encode(small, "flac", sound),
  },
  words = "RF64 RIFX ds64 data LIST OggS fLaC eXIf Exif tRNS PLTE",
  in_lua = true,
  run = function(input)
    for _, options in ipairs { {}, { channels = 4 }, { indices = true }, { dtype = "f32" } } do
      options.max_pixels, options.max_bytes = 2 ^ 16, 2 ^ 20
      local ok, value = attempt(kerf.decode, input, nil, options)
      assert(not ok or not options.channels or value:size(3) == 4)
    end
  end,
}

targets.calls = { run = function(input) hostile.run(draw.steered(input), 4 + #input // 8) end, in_lua = true }

-- The same on views of any size, with pictures, sound and files too. A call that its limits don't stop times out.
targets.mods = { run = function(input) hostile.run(draw.steered(input), 4 + #input // 8, true) end, in_lua = true }

targets.pipelines = {
  run = function(input)
    local case = random_pipeline.new(draw.steered(input), { steps = 4 + #input // 16 })
    local fused = { kerf.pipeline(case.specs, case.body)(table.unpack(case.arguments)) }
    expect.identical_but_for_nans({ case.body(table.unpack(case.arguments)) }, fused)
  end,
}

return targets
