-- Runs each job at its size and at ten times that, and prints how much its peak memory and its time grow.
-- Runs in the host. The argument scales every size.
local kerf = require "kerf"

local function chain(step)
  return function(n)
    local p = kerf.pipeline({ "f64[N]" }, function(x)
      for i = 1, n do
        x = step(x, i)
      end
      return x
    end)
    return p(kerf.ones { 8 }), p:infer(), p:explain()
  end
end

local function pieces_of(n) return kerf.ones({ 4, n }):split(n, 2) end

local JOBS = {
  {
    "elements",
    100000,
    function(n) return (kerf.range(1, n):reshape({ 100, -1 }):transpose() * 2):argsort():sum() end,
  },
  { "table cells", 20000, function(n) return kerf.tensor(kerf.ones({ n, 2 }):totable()) end },
  { "pieces", 2000, function(n) return kerf.ones({ 4, n }):split(n, 2, { copy = true }) end },
  { "pieces into out", 2000, function(n) return kerf.ones({ 4, n }):split(n, 2, { out = pieces_of(n) }) end },
  {
    "named pieces",
    2000,
    function(n)
      local names = {}
      for i = 1, n do
        names[i] = "piece " .. i
      end
      return kerf.ones({ n }):unstack(1, { names = names })
    end,
  },
  { "joined parts", 2000, function(n) return kerf.concat(pieces_of(n)) end },
  {
    "parts joined in place",
    2000,
    function(n)
      local t = kerf.ones { 4, n }
      return kerf.concat(t:split(n, 2), 2, { out = t })
    end,
  },
  { "tile repeats", 20000, function(n) return kerf.ones({ 2, 3 }):tile { n, 1 } end },
  { "reflected padding", 20000, function(n) return kerf.ones({ 3 }):pad({ { n, n } }, { mode = "reflect" }) end },
  { "arithmetic steps", 1000, chain(function(x, i) return x * 0.5 + i end) },
  { "steps used twice", 1000, chain(function(x) return x:flip() + x end) },
  { "copying steps", 1000, chain(function(x) return x:roll(1) end) },
  { "joining steps", 1000, chain(function(x) return kerf.concat { x["2:"], x["1:1"] } end) },
  { "reducing steps", 1000, chain(function(x) return x - x:mean() end) },
  {
    "pipeline results",
    1000,
    function(n)
      local p = kerf.pipeline({ "f64[4, N]" }, function(x) return (x * 2):split(n, 2) end)
      return p:into(pieces_of(n), kerf.ones { 4, n })
    end,
  },
  {
    "tensors in a file",
    300,
    function(n)
      local named = {}
      for i, piece in ipairs(pieces_of(n)) do
        named["t" .. i] = piece
      end
      return kerf.decode(kerf.encode(named, "safetensors"))
    end,
  },
}

local function cost(job, n)
  collectgarbage()
  collectgarbage()
  host.trim() -- or the smaller job would find its plan cached, and seem to need no memory for it
  local kerf_bytes, lua_bytes = host.memory()
  local started = os.clock()
  job(n)
  return select(3, host.memory()) - kerf_bytes - lua_bytes, os.clock() - started
end

kerf.threads(1)
for _, entry in ipairs(JOBS) do
  local name, n, job = entry[1], math.floor(entry[2] * tonumber((...))), entry[3]
  cost(job, n)
  local bytes, seconds = cost(job, n)
  local more_bytes, more_seconds = cost(job, 10 * n)
  print(
    ("%-22s %8d to %-9d memory x%-5.1f time x%.1f"):format(name, n, 10 * n, more_bytes / bytes, more_seconds / seconds)
  )
end
