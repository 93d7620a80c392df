local kerf = require "kerf"
local support = require "tests.frames.support"

local used, MB = support.used, support.MB
local has_modes = _VERSION >= "Lua 5.4"

describe("beside a large heap", function()
  local world

  setup(function()
    world = {}
    for row = 1, 400 do
      world[row] = {}
      for i = 1, 400 do world[row][i] = { i } end
    end
  end)
  teardown(function()
    assert.equal(400, #world)
    world = nil
    if has_modes then collectgarbage "incremental" end
    support.settle()
  end)

  -- The most dead bytes, and the number of collections, as multiples of the heap, while the last `kept` tensors live.
  local function churn(kept)
    support.settle()
    local heap, before, ring, most, collections, going = collectgarbage "count" * 1024, used(), {}, 0, 0, true
    local function count()
      collections = collections + 1
      if going then support.finalized(count) end
    end
    support.finalized(count)
    local bytes = MB / 4
    for i = 1, 12 * heap / bytes do
      ring[i % kept] = kerf.zeros({ bytes }, "u8")
      most = math.max(most, used() - before - kept * bytes)
    end
    going = false
    assert.is_true(ring[0]:is_alive())
    return most / heap, collections / 12
  end

  for _, mode in ipairs(has_modes and { "incremental", "generational" } or { "incremental" }) do
    it("the " .. mode .. " collector runs seldom, and dead tensors stay in proportion", function()
      if has_modes then collectgarbage(mode) end
      local dead, collections = churn(2)
      assert.is_true(dead < 3 and collections < 2.5, dead .. " " .. collections)
      dead = churn(100)
      assert.is_true(dead < 8, dead)
    end)

    it("the " .. mode .. " collector keeps up with tiny tensors, whose finalizers Lua counts as live data", function()
      if has_modes then collectgarbage(mode) end
      support.settle()
      local heap, most, x = collectgarbage "count", 0, kerf.ones({ 3 }, "f32")
      for _ = 1, 1000 do
        for _ = 1, 1000 do x:neg() end
        most = math.max(most, collectgarbage "count")
      end
      assert.is_true(most < 7 * heap, most / heap)
    end)
  end

  it("one cycle is spread over many calls", function()
    if has_modes then collectgarbage "incremental" end
    local litter = {} -- luacheck: ignore 241
    for i = 1, 300000 do litter[i % 400] = { litter[i % 400] } end
    support.settle()
    assert.is_table(litter[0])
    for i = 0, 399 do litter[i] = nil end
    local start, most = collectgarbage "count", 0
    for _ = 1, 2000 do
      local before = collectgarbage "count"
      kerf.zeros({ MB / 4 }, "u8")
      most = math.max(most, before - collectgarbage "count")
    end
    local swept = start - collectgarbage "count"
    assert.is_true(swept > 8000 and most < swept / 4, swept .. " " .. most)
  end)
end)
