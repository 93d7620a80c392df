-- Typical work, which the GPU check times at `shape` and `make check-cuda` counts in emulation at `sample`.
-- `torch` is the same in PyTorch. `touched` is the share of the input that must be read, and `goal` names the speed
-- that is aimed at: see docs/cuda.md. Work without one is not counted. A `fused` body runs as a pipeline, and beside
-- torch.compile too. `launches` and `instructions` replace the usual bounds of cost_check.lua. Results equal the CPU's
-- within the relative `tolerance`, and PyTorch's within the absolute `torch_tolerance`.
local kerf = require "kerf"

local MEAN, DEVIATION = { 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 }
local SEEDS = 1000003
local workloads = {}

local function add(goal, name, dtype, shape, sample, workload)
  workload.goal, workload.name, workload.dtype, workload.shape, workload.sample = goal, name, dtype, shape, sample
  workloads[#workloads + 1] = workload
end

local function listed(numbers, offset)
  local texts = {}
  for i, number in ipairs(numbers) do texts[i] = number + offset end
  return "[" .. table.concat(texts, ", ") .. "]"
end

local function split(sizes, launches)
  return {
    launches = launches,
    run = function(x) return x:split(sizes, -1, { copy = true }) end,
    torch = ("torch.split_with_sizes_copy(x, %s, -1)"):format(listed(sizes, 0)),
  }
end

local function concat(sizes)
  return {
    prepare = split(sizes).run,
    run = function(pieces) return kerf.concat(pieces, -1) end,
    torch_prepare = split(sizes).torch,
    torch = "torch.cat(x, -1)",
  }
end

local function permute(axes)
  return {
    run = function(x) return x:permute(axes):clone() end,
    torch = ("x.permute(%s).contiguous()"):format(listed(axes, -1)),
  }
end

local function repeated(size, count) return kerf.full({ count }, size, "i64"):totable() end

add("wide", "split-qkv", "f32", { 64, 512, 2304 }, { 1, 64, 2304 }, split { 768, 768, 768 })
add("wide", "split-unaligned", "u8", { 100000, 3001 }, { 64, 3001 }, split { 1001, 997, 1003 })
add("wide", "concat-heads", "f16", { 65536, 2048 }, { 64, 2048 }, concat(repeated(128, 16)))
add("narrow", "split-vertex", "f32", { 6000000, 12 }, { 6000, 12 }, split { 3, 3, 2, 4 })
add("narrow", "split-rgb", "u8", { 12, 2160, 3840, 3 }, { 1, 16, 3840, 3 }, split { 1, 1, 1 })
add("narrow", "split-stereo", "i16", { 72000000, 2 }, { 72000, 2 }, split { 1, 1 })
add("narrow", "split-256", "f32", { 16000, 4096 }, { 96, 4096 }, split(repeated(16, 256), 3))
add("narrow", "concat-vertex", "f32", { 6000000, 12 }, { 6000, 12 }, concat { 3, 3, 2, 4 })
add("narrow", "concat-rgb", "u8", { 12, 2160, 3840, 3 }, { 1, 16, 3840, 3 }, concat { 1, 1, 1 })
add("narrow", "transpose-f32", "f32", { 8000, 8000 }, { 400, 400 }, permute { 2, 1 })
add("narrow", "transpose-f16", "f16", { 12000, 12000 }, { 400, 400 }, permute { 2, 1 })
add("narrow", "transpose-u8", "u8", { 16000, 16000 }, { 512, 512 }, permute { 2, 1 })
add("narrow", "hwc-to-chw", "u8", { 1536, 256, 256, 3 }, { 2, 256, 256, 3 }, permute { 1, 4, 2, 3 })
add("narrow", "chw-to-hwc", "f32", { 384, 3, 256, 256 }, { 2, 3, 64, 256 }, permute { 1, 3, 4, 2 })
add("narrow", "patchify", "f32", { 480, 3, 14, 16, 14, 16 }, { 1, 3, 14, 16, 14, 16 }, permute { 1, 3, 5, 4, 6, 2 })

add("any", "crop", "u8", { 1536, 256, 256, 3 }, { 2, 256, 256, 3 }, {
  run = function(x) return x[":, 17:240, 17:240"]:clone() end,
  torch = "x[:, 16:240, 16:240].contiguous()",
  touched = (224 / 256) ^ 2,
})

add("any", "mirror", "u8", { 12, 2160, 3840, 3 }, { 1, 16, 3840, 3 }, {
  run = function(x) return x:flip(3):clone() end,
  torch = "x.flip(2)",
})

add("any", "fill", "f32", { 64000000 }, { 64000 }, {
  run = function(x) return x:fill(1) end,
  torch = "x.fill_(1)",
  touched = 0,
})

add("any", "shuffle-rows", "f32", { 250000, 256 }, { 250, 256 }, {
  prepare = function(x) return { x, (kerf.range(0, #x - 1) * 7919 % #x + 1):to(x:device()) } end,
  run = function(given) return given[1]:take(given[2]) end,
  torch_prepare = "(x, torch.arange(len(x), device=x.device) * 7919 % len(x))",
  torch = "x[0].index_select(0, x[1])",
})

add("any", "cast-u8", "u8", { 64000000 }, { 64000 }, {
  run = function(x) return x:cast "f32" end,
  torch = "x.float()",
})

add("any", "scale", "f32", { 64000000 }, { 64000 }, { run = function(x) return x * 2 end, torch = "x * 2" })

add("any", "scale-f16", "f16", { 128000000 }, { 64000 }, {
  run = function(x) return x * 2 end,
  torch = "x * 2",
})

local function of_two(name, dtype, shape, sample, run, torch)
  add("any", name, dtype, shape, sample, {
    prepare = function(x) return { x, x:flip(1):clone() } end,
    run = function(given) return run(given[1], given[2]) end,
    torch_prepare = "(x, x.flip(0))",
    torch = torch,
    touched = 2,
  })
end

of_two("add", "f32", { 64000000 }, { 64000 }, function(a, b) return a + b end, "x[0] + x[1]")
of_two("add-f16", "f16", { 128000000 }, { 64000 }, function(a, b) return a + b end, "x[0] + x[1]")
of_two("add-u8", "u8", { 256000000 }, { 64000 }, function(a, b) return a + b end, "x[0] + x[1]")
of_two("add-transposed", "f32", { 8000, 8000 }, { 256, 256 }, function(a, b) return a + b:transpose() end,
  "x[0] + x[1].T")

for _, name in ipairs { "exp", "log", "sin", "tanh" } do
  add("any", name, "f32", { 64000000 }, { 64000 }, {
    run = function(x) return x[name](x) end,
    torch = "x." .. name .. "()",
  })
end

for _, cast in ipairs { { "f16", "half" }, { "bf16", "bfloat16" }, { "u8", "byte" } } do
  add("any", "cast-to-" .. cast[1], "f32", { 64000000 }, { 64000 }, {
    run = function(x) return x:cast(cast[1]) end,
    torch = "x." .. cast[2] .. "()",
  })
end

add("any", "row-sum", "f32", { 64000, 1000 }, { 64, 1000 }, {
  run = function(x) return x:sum(2) end,
  torch = "x.sum(1)",
})

add("any", "channel-sum", "f32", { 24000000, 3 }, { 240000, 3 }, {
  run = function(x) return x:sum(1) end,
  torch = "x.sum(0)",
  launches = 2,
})

add("any", "point-sum", "f32", { 24000000, 3 }, { 24000, 3 }, {
  run = function(x) return x:sum(2) end,
  torch = "x.sum(1)",
})

add("any", "row-max", "f32", { 64000, 1000 }, { 64, 1000 }, {
  run = function(x) return x:max(2) end,
  torch = "x.amax(1)",
})

add("any", "row-argmax", "f32", { 64000, 1000 }, { 64, 1000 }, {
  run = function(x) return x:argmax(2) end,
  torch = "x.argmax(1) + 1",
})

add("any", "image-prep", "u8", { 384, 256, 256, 3 }, { 1, 256, 256, 3 }, {
  fused = function(x) return ((x[":, 17:240, 17:240"]:cast "f32" / 255 - MEAN) / DEVIATION):permute { 1, 4, 2, 3 } end,
  torch_prepare = ("(x, torch.tensor([%s, %s], device=x.device))"):format(listed(MEAN, 0), listed(DEVIATION, 0)),
  torch = "((x[0][:, 16:240, 16:240].float() / 255 - x[1][0]) / x[1][1]).permute(0, 3, 1, 2).contiguous()",
  touched = (224 / 256) ^ 2,
})

add("any", "particles", "f32", { 8000000, 8 }, { 8000, 8 }, {
  fused = function(x) return x[":, 1:3"] + x[":, 4:6"] * 0.0625 end,
  torch = "x[:, 0:3] + x[:, 3:6] * 0.0625",
})

add("any", "sum-of-squares", "f32", { 64000, 1000 }, { 64, 1000 }, {
  fused = function(x) return ((x - 0.5) * (x - 0.5)):sum(2) end,
  torch = "((x - 0.5) * (x - 0.5)).sum(1)",
})

add("any", "softmax", "f32", { 64000, 1000 }, { 64, 1000 }, {
  run = function(x) return x:softmax(2) end,
  torch = "x.softmax(1)",
  launches = 4,
  tolerance = 1e-6,
})

local function timed(name, dtype, shape, sample, run, torch, workload)
  workload = workload or {}
  workload.run, workload.torch = run, torch
  add("none", name, dtype, shape, sample, workload)
end

timed("small-add", "f32", { 1000 }, { 1000 }, function(x) return x + x end, "x + x")
timed("small-split", "f32", { 8, 4096 }, { 8, 4096 }, split(repeated(16, 256)).run, split(repeated(16, 256)).torch)
timed("small-download", "f32", { 1 }, { 1 }, function(x) return x:to "cpu" end, "x.cpu()")
timed("download", "f32", { 16000000 }, { 16000 }, function(x) return x:to "cpu" end, "x.cpu()")

timed("upload", "f32", { 16000000 }, { 16000 }, function(given) return given[1]:to(given[2]) end, "x[0].to(x[1])", {
  prepare = function(x) return { x:to "cpu", x:device() } end,
  torch_prepare = "(x.cpu(), x.device)",
})

timed("cumsum", "i16", { 32000000 }, { 5000 }, function(x) return x:cumsum() end, "x.cumsum(0)")
timed("argsort", "f32", { 8000000 }, { 3000 }, function(x) return x:argsort() end, "x.argsort(stable=True) + 1")
timed("sort-rows", "f32", { 16000, 1000 }, { 3, 1000 }, function(x) return x:sort(2) end, "x.sort(1).values")
timed("filter", "f32", { 32000000 }, { 5000 }, function(x) return x:filter(x:gt(127)) end, "x[x > 127]")
timed("bincount", "i16", { 32000000 }, { 5000 }, function(x) return (x + 1):bincount(256) end, "x.bincount(None, 256)")
timed("matmul", "f32", { 2048, 2048 }, { 40, 40 }, function(x) return x:matmul(x) end, "x @ x")

timed("resize", "f32", { 64, 3, 512, 512 }, { 1, 3, 40, 40 }, function(x)
  return x:resize({ x:size(3) * 7 // 16, x:size(4) * 7 // 16 }, { axes = { 3, 4 } })
end, "torch.nn.functional.interpolate(x, [n * 7 // 16 for n in x.shape[2:]], mode='bilinear', antialias=True)",
  { torch_tolerance = 0.01 })

local BOX = kerf.full({ 3, 3 }, 0.125, "f32")

timed("convolve", "f32", { 4096, 4096 }, { 40, 40 }, function(x) return x:convolve(BOX:to(x:device())) end,
  "torch.nn.functional.conv2d(x[None], x.new_full((1, 1, 3, 3), 0.125), padding=1)")

timed("normal", "f32", { 32000000 }, { 3000 }, function(x) return kerf.random(1):normal({ #x }, "f32", { out = x }) end,
  "x.normal_()", { torch_tolerance = 20, touched = 0 })

--- A million random bytes, which repeat to fill each input.
function workloads.seeds(count)
  return kerf.random(1):integers(0, 255, { math.min(count or SEEDS, SEEDS) }, "u8")
end

local function random_input(shape, dtype, device)
  local count = kerf.spec(shape, dtype):count()
  local drawn = workloads.seeds(count):cast(dtype):to(device)
  return drawn:tile({ (count - 1) // #drawn + 1 }):narrow(1, 1, count):view(shape)
end

--- Does the work once on random data, and shows each result to `visit`. Gives a function that does it again and frees
--- the results, and the bytes that it must move.
function workloads.start(workload, shape, device, visit)
  local x = random_input(shape, workload.dtype, device or "cuda")
  local given = workload.prepare and workload.prepare(x) or x
  local run = workload.run or kerf.pipeline({ x:spec() }, workload.fused)
  local function step(measure)
    local results = run(given)
    for _, result in ipairs(type(results) == "table" and results or { results }) do
      if measure then measure(result) end
      if result ~= x then result:free() end
    end
  end
  local written = 0
  step(function(result)
    written = written + result:nbytes()
    if visit then visit(result) end
  end)
  return step, written + x:nbytes() * (workload.touched or 1)
end

return workloads
