local kerf = require "kerf"
local support = require "tests.frames.support"

local refusal, used, MB = support.refusal, support.used, support.MB

describe("a scope", function()
  before_each(support.settle)
  after_each(function() collectgarbage "restart" end)

  it("passes arguments and results, nils too", function()
    assert.equal(3, select("#", kerf.scope(function(...) return ... end, nil, 2, nil)))
    assert.equal(0, select("#", kerf.scope(function() end)))
    assert.matches("scope_spec.lua:%d+: scope", refusal("takes a function", function() kerf.scope(3) end))
  end)

  it("frees what every kind of call makes, and nothing older", function()
    local x, made = kerf.ones { 4, 4 }, nil
    local p, bytes = kerf.pipeline({ x }, function(a) return { a + 1, a * 2 } end), kerf.encode(x, "npy")
    collectgarbage "stop"
    local before = used()
    kerf.scope(function()
      made = {
        x + 1, kerf.tensor { 1 }, kerf.zeros { 1, 1, 1, 1, 1 }, kerf.random(1):normal { 3 }, kerf.range(1, 2),
        x:split(2, 1, { copy = true })[2], p(x)[2], kerf.decode(bytes), (x * 2)[1], kerf.attach(x:share()),
      }
      x[1]:add(1, { out = x[2] })
    end)
    for i, t in ipairs(made) do assert.is_false(t:is_alive(), i) end
    assert.same({ 20, before }, { x:sum(), used() })
  end)

  it("is named by the error for a tensor that it freed", function()
    local lost, freed
    kerf.scope(function()
      lost, freed = kerf.ones { 2 }["1:1"], kerf.ones { 2 }
      freed:free()
    end)
    support.refusal("freed by the kerf.scope", lost.sum, lost)
    assert.matches("freed$", support.refusal("freed", freed.sum, freed))
  end)

  it("spares results, in any table or through a view", function()
    local function one() return kerf.ones { 2, 8 } end
    local view, nested, records = kerf.scope(function()
      local deep = { one() }
      for _ = 1, 5000 do deep = { inner = deep } end
      local top = setmetatable({ deep = deep, [one()] = true }, { __index = error, __pairs = error })
      top.again = top
      return one()[1], top, one():cast("u8"):structs { { "byte", "u8" } }
    end)
    local deep = nested.deep
    while deep.inner do deep = deep.inner end
    assert.same({ 8, 16, 2 }, { view:sum(), deep[1]:sum(), records.byte:sum() })
    for key in next, nested do assert.is_true(type(key) == "string" or key:is_alive()) end
  end)

  it("hands its results to the scope round it, but not what is kept", function()
    local passed, kept
    kerf.scope(function()
      passed = kerf.scope(function()
        kept = kerf.ones({ 2, 2 })[1]:keep()
        return kerf.ones { 2 }
      end)
      assert.is_true(passed:is_alive())
      kerf.scope(function() return passed end)
      kerf.scope(function() passed:fill(2) end)
      assert.equal(4, passed:sum())
    end)
    assert.same({ false, true }, { passed:is_alive(), kept:is_alive() })
  end)

  it("frees on an error, which passes through as it is", function()
    local raised, made = {}, nil
    local _, caught = pcall(kerf.scope, function()
      made = kerf.ones { 2 }
      error(raised)
    end)
    assert.is_true(caught == raised and not made:is_alive())
    local later = kerf.ones { 2 }
    kerf.scope(function() end)
    assert.is_true(later:is_alive())
  end)

  it("spares the owner of borrowed memory, and leaves pipelines working", function()
    local borrowed, p = kerf.scope(function()
      local owner, offset = kerf.full({ 2 }, 3.5), kerf.ones { 2 }
      return kerf.borrow(owner:pointer(), { 2 }, "f64", { owner = owner }),
        kerf.pipeline({ "f64[2]" }, function(x) return x + offset end)
    end)
    kerf.zeros { 2 }
    assert.same({ 4.5, 4.5 }, p(borrowed):totable())
  end)

  it("leaves alone what another coroutine makes", function()
    local made = {}
    kerf.scope(function() coroutine.wrap(function() made.inside = kerf.ones { 1 } end)() end)
    assert.is_true(made.inside:is_alive())
  end)

  if support.can_yield then
    it("may yield, and end in any order with other coroutines' scopes", function()
      local made = {}
      local function job(name)
        kerf.scope(function()
          coroutine.yield()
          made[name] = kerf.ones { 1 }
          coroutine.yield()
        end)
      end
      local a, b = coroutine.wrap(job), coroutine.wrap(job)
      a "a"; b "b"; a(); b()
      made.main = kerf.ones { 1 }
      a()
      assert.same({ false, true }, { made.a:is_alive(), made.b:is_alive() })
      b()
      assert.same({ false, true }, { made.b:is_alive(), made.main:is_alive() })
    end)

    it("leaves the tensors of an abandoned coroutine to the collector", function()
      local before = used()
      coroutine.wrap(function() kerf.scope(function() coroutine.yield(kerf.zeros { MB }) end) end)()
      support.settle()
      assert.equal(before, used())
    end)
  end

  it("never runs the collector for what it frees", function()
    local x, collections, going = kerf.ones({ MB }, "u8"), 0, true
    local function frame() for _ = 1, 8 do x:clone() end end
    local function count()
      collections = collections + 1
      if going then support.finalized(count) end
    end
    support.finalized(count)
    for _ = 1, 16 do kerf.scope(frame) end
    going = false
    -- One may be for x, and one for Lua's own garbage. Without the scope there are dozens.
    assert.is_true(collections <= 2, collections)
  end)

  it("doesn't keep the collector from its dead tensors", function()
    kerf.scope(function()
      local before = used()
      for _ = 1, 4 do kerf.zeros { MB } end
      support.settle()
      assert.equal(before, used())
    end)
  end)
end)
