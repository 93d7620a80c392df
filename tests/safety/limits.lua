-- Each limit of docs/limits.md is refused at once, in little memory. Runs in the host.
local expect = require "tests.support.expect"
local kerf = require "kerf"

local function repeated(item, count)
  local list = {}
  for i = 1, count do
    list[i] = item
  end
  return list
end

local function nested(depth, width)
  local value = 1
  for _ = 1, depth do
    value = repeated(value, width)
  end
  return value
end

local function identity(...) return ... end

local function describe_within(depth)
  return kerf.pipeline({ "f64[]" }, function(x) return depth == 1 and x or describe_within(depth - 1)(x) end)
end

local function filters(count)
  return kerf.pipeline({ "f64[N]" }, function(x)
    for _ = 1, count do
      x = x:filter(x:lt(1))
    end
    return x
  end)
end

local one, empty = kerf.zeros { 1 }, kerf.zeros { 1 << 40, 0 }
local endless = one:broadcast { 1 << 40 }

-- The message, a call at the limit if that is cheap, and calls past it.
local LIMITS = {
  {
    "16",
    function() return kerf.zeros(repeated(1, 16)):transpose():clone(), kerf.tensor(nested(16, 1)) end,
    function() return kerf.zeros(repeated(1, 17)) end,
    function() return kerf.zeros(repeated(1, 16)):unsqueeze(1) end,
    function() return kerf.spec("f32[" .. ("1,"):rep(100000) .. "1]") end,
    function() return kerf.tensor(nested(100000, 1)) end,
  },
  {
    "fewer than 2^62 bytes",
    function() return one:broadcast { (1 << 59) - 1 } end,
    function() return one:broadcast { 1 << 59 } end,
    function() return kerf.zeros { 1 << 32, 1 << 32 } end,
    function() return kerf.zeros { 1 << 32, 0, 1 << 32 } end,
    function() return endless + endless:unsqueeze(2) end,
    function() return endless:tile { 1 << 20 } end,
    function() return kerf.range(1, 1 << 60) end,
  },
  {
    "out of memory",
    identity,
    function() return endless:clone() end,
    function() return endless:cumsum() end,
    function() return one:pad { { 0, 1 << 40 } } end,
    function() return one:resize({ 1 << 40 }, { mode = "nearest" }) end,
    function() return kerf.tensor(1):onehot(1 << 40) end,
    function() return kerf.random(1):permutation(1 << 40) end,
  },
  {
    "the limit is 16777216",
    identity,
    function() return endless:split(1 << 25) end,
    function() return endless:partition((1 << 24) + 1) end,
    function() return endless:batches(2) end,
    function() return empty:unstack() end,
  },
  {
    "more than 268435456 elements",
    identity,
    function() return kerf.tensor(nested(10, 100)) end,
    function() return one + nested(10, 100) end,
    function() return endless:totable() end,
    function() return empty:totable() end,
  },
  {
    "33 items",
    function() return kerf.zeros(repeated(1, 16)):slice(("1, new, "):rep(16) .. "...") end,
    function() return one[("new,"):rep(100000)] end,
    function() return one:slice(table.unpack(repeated(1, 34))) end,
  },
  {
    "at most 64 letters",
    function() return kerf.spec("f32[" .. ("N"):rep(64) .. "]") end,
    function() return kerf.spec("f32[" .. ("N"):rep(65) .. "]") end,
  },
  {
    "more than 32 deep",
    function() return kerf.spec("f32[" .. ("("):rep(32) .. "N" .. (")"):rep(32) .. "]"), describe_within(32) end,
    function() return kerf.spec("f32[" .. ("("):rep(100000)) end,
    function() return describe_within(100000) end,
  },
  {
    "the limit of 4096",
    function() return kerf.pipeline(repeated("number", 4096), identity) end,
    function() return kerf.pipeline(repeated("number", 4097), identity) end,
  },
  { "at most 256 filters", function() return filters(256)(one) end, function() return filters(257) end },
  {
    "nest more than 16 deep",
    function()
      return kerf.pipeline({}, function() return nested(16, 1) end)
    end,
    function()
      return kerf.pipeline({}, function() return nested(17, 1) end)
    end,
  },
  { "at most 1073741824 values", identity, function() return kerf.range(0, 1, 1e-12) end },
  { "up to cuda:31", identity, function() return one:to "cuda:32" end },
  {
    "from 1 to 1024",
    function() return kerf.threads(1024), kerf.threads(2) end,
    function() return kerf.threads(1025) end,
  },
}

host.cap(32 << 20)
for _, limit in ipairs(LIMITS) do
  limit[2]()
  for i = 3, #limit do
    expect.refusal(limit[1], function() return (limit[i]()) end)
  end
end

-- No work is done for elements that are not there.
local wide = kerf.zeros { 1 << 20, 0, 1 << 20 }
for _, t in ipairs { empty, wide } do
  assert(t:clone():sum() == 0 and #t:bytes() == 0 and #tostring(t) < 1000)
  assert(kerf.concat({ t:roll(1), t:flip():exp():cumsum() }):pad({ { 1, 1 } }):argsort():count() == 0)
end
assert(#tostring(endless) < 1000)

-- A formula that outgrows its limits becomes ?.
local size = kerf.spec("f32[A+B+C]"):size(1)
for _ = 1, 1000 do
  size = (size * size + 1) // 3
end
assert(tostring(size) == "?")

host.cap(256 << 20)
expect.refusal("at most 262144 steps", function()
  kerf.pipeline({ "f64[]" }, function(x)
    while true do
      x = -x
    end
  end)
end)
expect.refusal("more than 262144 results", function() kerf.pipeline({}, function() return nested(10, 100) end) end)
local rest = kerf.pipeline({ "f64[?]" }, function(x) return x["2:"]:sum() end)
expect.refusal("the limit of 1048576 names", function()
  for i = 1, math.huge do
    kerf.spec("f32[N" .. i .. "]")
  end
end)
expect.refusal("the limit of 1048576 names", function() return kerf.spec("f32[N1]")["77:"] end)
expect.refusal("the limit of 1048576 names", function() return #kerf.spec "f32[N1]" + 77 end)
assert(rest(kerf.ones { 3 }) == 2)
print "done"
