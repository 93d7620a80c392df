-- kerf's side of the benchmark. Each line of standard input calls one of `requests`, and gets one line in answer.
local kerf = require "kerf"
local numpy = require("kerf.compat").numpy

local path, threads, filler = arg[1], tonumber(arg[2]), tonumber(arg[3])
if threads > 0 then kerf.threads(threads) end

-- Each op gives its steps: "into" reuses the results, and "fresh" allocates them. Both return the results.
local ops = {}

function ops.read(_, view)
  local out = kerf.zeros(view:shape(), view:dtype())
  return { into = function() return out:assign(view) end, fresh = function() return view:clone() end }
end

function ops.write(x, view)
  local packed = x:flatten():narrow(1, 1, view:count()):reshape(view:shape()):clone()
  return { into = function() return view:assign(packed) and x end }
end

function ops.fill(x, view)
  return { into = function() return view:fill(filler) and x end }
end

function ops.split(x, _, sizes)
  local fresh, into = { copy = true }, { out = {} }
  for i, piece in ipairs(x:split(sizes, -1)) do into.out[i] = kerf.zeros(piece:shape(), x:dtype()) end
  return {
    into = function() return x:split(sizes, -1, into) end,
    fresh = function() return x:split(sizes, -1, fresh) end,
  }
end

function ops.concat(x, _, sizes)
  local pieces, into = x:split(sizes, -1, { copy = true }), { out = x:fill(0) }
  return {
    into = function() return kerf.concat(pieces, -1, into) end,
    fresh = function() return kerf.concat(pieces, -1) end,
  }
end

local requests, steps = {}, nil

function requests.prepare(op, index, axes, sizes)
  steps = nil
  collectgarbage()
  local x = kerf.load(path)
  local view = numpy.index(x, index)
  for i = 1, #axes do axes[i] = axes[i] + 1 end
  steps = ops[op](x, #axes > 0 and view:permute(axes) or view, sizes)
  local ones = kerf.ones({ #sizes }, "i64"):totable()
  local least = kerf.zeros({ 1, math.max(#sizes, 1) }, x:dtype())
  steps.bare = ops[op](least, least, ones).into
end

function requests.save(mode)
  local file <close> = assert(io.open(path, "wb"))
  local results = steps[mode]()
  for _, result in ipairs(type(results) == "table" and results or { results }) do assert(file:write(result:bytes())) end
end

function requests.time(mode, calls)
  local step = steps[mode]
  step() -- as in time_calls
  local start = kerf.clock()
  for _ = 1, calls do step() end
  return kerf.clock() - start
end

for line in io.lines() do
  print(assert(load("return " .. line, "request", "t", requests))() or "done")
  io.flush()
end
