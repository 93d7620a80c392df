-- Typical work, which `make gpu-check` times at `shape` and `make check-cuda` counts in emulation at `sample`.
-- `torch` is the same in PyTorch. `touched` is the share of the input that must be read, and `goal` names the speed
-- that is aimed at: see docs/cuda.md. A `fused` body runs as a pipeline, and beside torch.compile too.
-- `launches` and `instructions` replace the usual bounds of cost_check.lua.
local kerf = require "kerf"

local MEAN, DEVIATION = { 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 }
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
  instructions = 21,
})

add("any", "fill", "f32", { 64000000 }, { 64000 }, {
  run = function(x) return x:fill(1) end,
  torch = "x.fill_(1)",
  touched = 0,
})

add("any", "shuffle-rows", "f32", { 250000, 256 }, { 250, 256 }, {
  prepare = function(x) return { x, kerf.random(1):permutation(#x):to(x:device()) } end,
  run = function(given) return given[1]:take(given[2]) end,
  torch_prepare = "(x, torch.randperm(len(x), device=x.device))",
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
  instructions = 10,
})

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
  instructions = 33,
})

add("any", "row-max", "f32", { 64000, 1000 }, { 64, 1000 }, {
  run = function(x) return x:max(2) end,
  torch = "x.amax(1)",
  instructions = 12,
})

add("any", "image-prep", "u8", { 384, 256, 256, 3 }, { 1, 256, 256, 3 }, {
  fused = function(x) return ((x[":, 17:240, 17:240"]:cast "f32" / 255 - MEAN) / DEVIATION):permute { 1, 4, 2, 3 } end,
  torch_prepare = ("(x, torch.tensor([%s, %s], device=x.device))"):format(listed(MEAN, 0), listed(DEVIATION, 0)),
  torch = "((x[0][:, 16:240, 16:240].float() / 255 - x[1][0]) / x[1][1]).permute(0, 3, 1, 2).contiguous()",
  touched = (224 / 256) ^ 2,
  instructions = 15,
})

add("any", "particles", "f32", { 8000000, 8 }, { 8000, 8 }, {
  fused = function(x) return x[":, 1:3"] + x[":, 4:6"] * 0.0625 end,
  torch = "x[:, 0:3] + x[:, 3:6] * 0.0625",
})

add("any", "sum-of-squares", "f32", { 64000, 1000 }, { 64, 1000 }, {
  fused = function(x) return ((x - 0.5) * (x - 0.5)):sum(2) end,
  torch = "((x - 0.5) * (x - 0.5)).sum(1)",
  instructions = 9,
})

-- A million random elements repeat, which spares drawing and uploading them all.
local function random_input(shape, dtype)
  local count = kerf.spec(shape, dtype):count()
  local drawn = kerf.random(1):integers(0, 255, { math.min(count, 1000003) }):cast(dtype):to "cuda"
  return drawn:tile({ (count - 1) // #drawn + 1 }):narrow(1, 1, count):view(shape)
end

--- Gives a function that does the work once on random data and frees the results, the bytes that it must move, and
--- the bytes of its results.
function workloads.start(workload, shape)
  local x = random_input(shape, workload.dtype)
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
  step(function(result) written = written + result:nbytes() end)
  return step, written + x:nbytes() * (workload.touched or 1), written
end

return workloads
