local expect = require "tests.support.expect"
local kerf = require "kerf"

local function refuses(message, ...)
  local ok, raised = pcall(...)
  assert.is_false(ok)
  assert.matches(message, raised, 1, true)
end

describe("kerf.random", function()
  it("starts with Philox's published first block", function()
    local words = kerf.random(0):integers(math.mininteger, math.maxinteger, { 1 })
    assert.equal(0xe169c58d6627e8d5, words[1] - math.mininteger)
    local scaled = kerf.random(0):uniform { 2 } * 2 ^ 53
    assert.same({ 0xe169c58d6627e8d5 >> 11, 0x9b00dbd8bc57ac4c >> 11 }, scaled:totable())
  end)

  it("gives the same values on every machine", function()
    local g = kerf.random(2024)
    assert.same({ -0.62764489112287836, -0.48119751525783389, -0.060600211516783603 }, g:normal({ 3 }):totable())
    assert.same({ 4, 1, 3, 1, 2, 1, 5, 1 }, g:integers(1, 6, { 8 }):totable())
    assert.same({ 8, 5, 3, 1, 2, 6, 7, 4 }, g:permutation(8):totable())
  end)

  it("ignores the thread count, the shape and the sizes of earlier draws", function()
    local threads = kerf.threads()
    finally(function() kerf.threads(threads) end)
    for _, kind in ipairs { "uniform", "normal" } do
      local one, other = kerf.random(5), kerf.random(5)
      one:uniform { 0 }
      other:permutation(1000)
      kerf.threads(1)
      local flat = one[kind](one, { 200001 }, "f32")
      kerf.threads(3)
      assert.is_true(other[kind](other, { 400, 500 }, "f32"):flatten():equals(flat["1:-2"]))
    end
  end)

  it("differs between seeds and between draws", function()
    local g = kerf.random(1)
    local first = g:uniform { 1000 }
    assert.is_false(first:eq(g:uniform { 1000 }):any())
    assert.is_false(first:eq(kerf.random(1 + (1 << 32)):uniform { 1000 }):any())
    assert.equal("random(1) after 2 draws", tostring(g))
  end)

  it("keeps uniform values under 1 in every float dtype", function()
    for _, dtype in ipairs { "f16", "bf16", "f32", "f64" } do
      local x = kerf.random(3):uniform({ 100000 }, dtype)
      assert.equal(dtype, x:dtype())
      assert.is_true(x:min() >= 0 and x:max() < 1)
      assert.near(0.5, x:mean(), 0.008)
    end
  end)

  it("draws uncorrelated values that follow the normal distribution", function()
    local x = kerf.random(4):normal { 500000, 2 }
    for bound, share in pairs { [-3] = 0.00135, [-1] = 0.158655, [0] = 0.5, [0.5] = 0.691462, [2] = 0.97725 } do
      assert.near(share, x:lt(bound):mean(), 4 * math.sqrt(share * (1 - share) / 1e6))
    end
    assert.near(1, x:std(), 0.003)
    assert.near(0, (x[":, 1"] * x[":, 2"]):mean(), 0.006)
  end)

  it("draws integers evenly, with both ends included", function()
    local x = kerf.random(5):integers(-2, 3, { 60000 }, "i8")
    for value = -2, 3 do assert.near(10000, x:eq(value):sum(), 400) end
    assert.same({ -2, 3 }, { x:min(), x:max() })
    assert.same({ 7, 7 }, kerf.random(5):integers(7, 7, { 2 }):totable())
  end)

  it("makes every permutation equally often", function()
    local g, seen = kerf.random(6), {}
    for _ = 1, 6000 do
      local order = table.concat(g:permutation(3):totable())
      seen[order] = (seen[order] or 0) + 1
    end
    for _, order in ipairs { "123", "132", "213", "231", "312", "321" } do assert.near(1000, seen[order], 120) end
    local long = g:permutation(1001)
    assert.is_true(long:take(long:argsort()):equals(kerf.range(1, 1001)))
    assert.equal(0, #g:permutation(0))
  end)

  it("writes to `out` on any strides, without allocating when it is contiguous", function()
    local expected, dense = kerf.random(8):normal({ 3, 5 }, "f32"), kerf.zeros({ 3, 5 }, "f32")
    local allocations = kerf.memory().allocations
    assert.equal(dense, kerf.random(8):normal({ 3, 5 }, "f32", { out = dense }))
    assert.equal(allocations, kerf.memory().allocations)
    local strided = kerf.zeros({ 5, 3 }, "f32"):transpose()
    assert.equal(strided, kerf.random(8):normal({ 3, 5 }, "f32", { out = strided }))
    assert.is_true(dense:equals(expected) and strided:equals(expected))
  end)

  it("chooses in proportion to the weights, and never a weight of 0", function()
    local weights = kerf.tensor({ 0, 1, 0, 3, 0 }, "u8"):broadcast { 200, 100, 5 }
    local chosen = kerf.random(10):choice(weights)
    local drawn = kerf.random(10):uniform { 200, 100 }
    expect.identical({ kerf.where(drawn:lt(0.25), 2, 4) }, { chosen })
    assert.equal(2, kerf.random(1):choice { 0, 5e-324, 0 })
    expect.shaped("i64[0]", kerf.random(1):choice(kerf.ones { 0, 3 }))
    expect.shaped("i64[B]", kerf.random(1):choice(kerf.spec "f32[B, V]"))
    local g = kerf.random(1)
    refuses("a weight is -1", g.choice, g, { 2, -1 })
    refuses("nan", g.choice, g, { 2, 0 / 0 })
    refuses("infinity", g.choice, g, { 2, 1 / 0 })
    refuses("all 0", g.choice, g, { { 1, 1 }, { 0, 0 } })
    refuses("nothing to choose from", g.choice, g, kerf.ones { 3, 0 })
    assert.equal("random(1) after 0 draws", tostring(g))
  end)

  it("clones its state", function()
    local g = kerf.random(11)
    g:uniform { 1 }
    local twin = g:clone()
    expect.identical({ g:normal { 5 }, g:permutation(5) }, { twin:normal { 5 }, twin:permutation(5) })
  end)

  it("draws in a pipeline what the body would, call after call", function()
    local function body(g, other, x, top)
      g:uniform { 7 } -- unused, but a draw all the same
      local kept = x:filter(g:uniform({ #x }):lt(0.5))
      local noise = g:normal { 3 } - g:normal { 3 }
      local own = kerf.random(3)
      return kept + other:normal { #kept }, noise, own:uniform { #x }, own:uniform { 2 }, own:permutation(#x),
        g:integers(1, #x, { 4 }), g:integers(0, top, { 4 }, "u8"), x:take(other:permutation(#x)), g:choice(x)
    end
    local g, other, twin, other_twin = kerf.random(1), kerf.random(2), kerf.random(1), kerf.random(2)
    local inner = kerf.pipeline({ "f64[N]", "integer" }, function(...) return body(g, other, ...) end)
    local outer = kerf.pipeline({ "f64[M]", "integer" }, function(...) return inner(...) end)
    inner:explain()
    for _, size in ipairs { 9, 9, 200, 9 } do
      local x = kerf.linspace(1, 2, size)
      for _, p in ipairs { inner, outer } do
        expect.identical({ body(twin, other_twin, x, size) }, { p(x, size) })
        refuses("do not all fit in u8", p, x, 256)
      end
    end
    assert.equal(tostring(twin), tostring(g))
  end)

  it("lives as long as a pipeline that captured it", function()
    local p = (function(g) return kerf.pipeline({}, function() return g:uniform { 2 } end) end)(kerf.random(4))
    local twice, twin = kerf.pipeline({}, function() return p(), p() end), kerf.random(4)
    p:free()
    collectgarbage()
    for _ = 1, 2 do expect.identical({ twin:uniform { 2 }, twin:uniform { 2 } }, { twice() }) end
    refuses("clone it outside the body", kerf.pipeline, {}, function() return twin:clone():uniform { 1 } end)
  end)

  it("refuses bad arguments, and then has not moved on", function()
    local g = kerf.random(9)
    refuses("the seed is missing", kerf.random)
    refuses("the seed", kerf.random, 1.5)
    refuses("generator:uniform", g.uniform, { 3 })
    refuses("use a float dtype", g.normal, g, { 3 }, "i32")
    refuses("-1", g.uniform, g, { -1 })
    refuses("no integer lies from 2 to 1", g.integers, g, 2, 1, { 3 })
    refuses("do not all fit in u8", g.integers, g, 0, 256, { 3 }, "u8")
    refuses("do not all fit in u64", g.integers, g, -1, 1, { 3 }, "u64")
    refuses("f32 is not an integer dtype", g.integers, g, 0, 1, { 3 }, "f32")
    refuses("the count -1 is negative", g.permutation, g, -1)
    refuses("too large", g.permutation, g, math.maxinteger)
    refuses("no use for", g.permutation, g, 3, "i32")
    refuses('unknown option "low"', g.uniform, g, { 3 }, nil, { low = 1 })
    refuses("must be exactly f64[3]", g.uniform, g, { 3 }, nil, { out = kerf.zeros { 4 } })
    refuses("read-only", g.uniform, g, { 3 }, nil, { out = kerf.zeros({ 1 }):broadcast { 3 } })
    assert.equal("random(9) after 0 draws", tostring(g))
  end)
end)
