local expect = require "tests.support.expect"
local kerf = require "kerf"

local MB = 1 << 20

local function used() return kerf.memory().used end

describe("memory", function()
  before_each(function()
    collectgarbage()
    collectgarbage()
  end)
  after_each(function()
    collectgarbage "restart"
    collectgarbage "incremental"
  end)

  it("is counted, and comes back on free", function()
    local before = kerf.memory()
    local t = kerf.zeros({ MB }, "u8")
    assert.equal(before.used + MB, used())
    assert.equal(before.allocations + 1, kerf.memory().allocations)
    assert.is_true(kerf.memory().peak >= used())
    t:free()
    t:free()
    assert.equal(before.used, used())
  end)

  it("comes back at the end of a <close> variable's block", function()
    local before = used()
    do
      local t <close> = kerf.zeros { MB }
      assert.equal(MB, #t)
    end
    assert.equal(before, used())
  end)

  it("lives as long as any view of it", function()
    local before = used()
    local views = { kerf.range(1, 1000):split(2)[2]["1:2"] }
    collectgarbage()
    expect.values({ 501, 502 }, views[1])
    views[1] = nil
    collectgarbage()
    assert.equal(before, used())
  end)

  it("is not released through a view", function()
    local t = kerf.ones { 4 }
    for _, view in ipairs {
      t["2:"],
      t:contiguous(),
      t:reshape { 4 },
      t:to "cpu",
      t:split(1, 1, { contiguous = true })[1],
    } do
      view:free()
    end
    assert.equal(4, t:sum())
  end)

  it("is released piece by piece after a copying split", function()
    local pieces = kerf.ones({ 4 }):split(2, 1, { copy = true })
    pieces[1]:free()
    assert.equal(2, pieces[2]:sum())
  end)

  it("makes every use of a freed tensor or its views an error", function()
    local t, live = kerf.zeros { 2, 2 }, kerf.zeros { 2 }
    local view, p = t[1], kerf.pipeline({ "f64[2]" }, function(x) return x + 1 end)
    t:free()
    for _, use in ipairs {
      function() return view[1] end,
      function() view[1] = 0 end,
      function() return view:get(1) end,
      function() return t:totable() end,
      function() return t:bytes() end,
      function() return t:split(2) end,
      function() return t["1:1"] end,
      function() return live + view end,
      function() return live:assign(view) end,
      function() return live:neg { out = view } end,
      function() return kerf.concat { live, view } end,
      function() return p(view) end,
      function() return p:into({ view }, live) end,
    } do
      expect.refusal("freed", use)
    end
    assert.matches("freed", tostring(t))
  end)

  for _, mode in ipairs { "incremental", "generational" } do
    it("paces the " .. mode .. " collector, so that dropped tensors do not pile up", function()
      collectgarbage(mode)
      local before, most, ring = used(), 0, {}
      for i = 1, 100 do
        ring[i % 3 + 1] = kerf.zeros({ 8 * MB }, "u8")
        most = math.max(most, used() - before)
      end
      assert.is_true(most < 20 * #ring[1], most)
    end)
  end

  it("leaves a stopped collector stopped", function()
    collectgarbage "stop"
    local before = used()
    for _ = 1, 10 do
      kerf.zeros({ 8 * MB }, "u8")
    end
    assert.is_false(collectgarbage "isrunning")
    assert.equal(before + 80 * MB, used())
  end)

  it("is not touched by get and set", function()
    local t = kerf.zeros { 3, 3 }
    local function visit()
      for i = 1, 3 do
        t:set(i, i, t:get(i, 1) + 1)
      end
    end
    collectgarbage "stop"
    visit()
    local heap = collectgarbage "count"
    visit()
    heap = collectgarbage "count" - heap
    assert.equal(0, heap)
  end)

  it("is an ordinary error to run out of", function()
    expect.refusal("out of memory", function() kerf.zeros({ 1 << 56 }, "u8") end)
    assert.equal(3, kerf.ones({ 3 }):sum())
  end)
end)
