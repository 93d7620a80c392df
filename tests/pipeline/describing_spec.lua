local expect = require "tests.support.expect"
local kerf = require "kerf"

describe("describing a pipeline", function()
  it("calls the body once", function()
    local calls = 0
    local p = kerf.pipeline({ "f64[N]" }, function(x)
      calls = calls + 1
      return x * 2
    end)
    expect.values({ { 2 }, { 2, 2 } }, { p(kerf.ones { 1 }), p(kerf.ones { 2 }) })
    assert.equal(1, calls)
  end)

  it("infers for the declared inputs, or for specs, strings or tensors", function()
    local p = kerf.pipeline({ kerf.spec "u8[B, H, 6]" }, function(x) return x[":, 2:"]:cast "f32", x:flatten(2) end)
    expect.shaped("f32[B, H-1, 6] u8[B, 6*H]", { p:infer() })
    expect.shaped("f32[8, T-1, 6] u8[8, 6*T]", { p:infer "u8[8, T, 6]" })
    expect.shaped("f32[2, 2, 6] u8[2, 18]", { p:infer(kerf.zeros({ 2, 3, 6 }, "u8")) })
    expect.refusal("argument 1 must be u8[B, H, 6]", function() p:infer "u8[8, 2, 7]" end)
  end)

  it("raises a shape error there and then, at the body's line", function()
    local body = assert(load("local x = ...\nlocal pieces = x:split(3, 2)\nreturn pieces", "@body.lua"))
    assert.matches(
      "^body%.lua:2: split: ",
      expect.refusal("f32[B, 10]", function() kerf.pipeline({ "f32[B, 10]" }, body) end)
    )
    expect.values({ 2 }, kerf.ones { 1 } + 1)
  end)

  it("copies the tensors that it captures", function()
    local weights = kerf.tensor { 1, 10 }
    local p = kerf.pipeline({ "i64[2]" }, function(x) return x * weights end)
    weights:fill(0):free()
    expect.values({ 3, 40 }, p(kerf.tensor { 3, 4 }))
  end)

  it("returns a table where the body does", function()
    local p = kerf.pipeline({ "i64[N]" }, function(x) return x:split(2, 1, { names = { "low", "high" } }) end)
    local pieces = p(kerf.range(1, 4))
    expect.values({ { 1, 2 }, { 3, 4 } }, pieces)
    expect.values({ 3, 4 }, pieces.high)
    local named = kerf.pipeline({ "i64[N]" }, function(x) return { total = x:sum(), back = x:flip() } end)(
      kerf.range(1, 3)
    )
    expect.values({ 6, { 3, 2, 1 } }, { named.total, named.back })
  end)

  it("computes with sizes", function()
    local p = kerf.pipeline(
      { "f64[N, M]" },
      function(x) return x:reshape { x:size(2), #x } / x:count(), x:slice("?:", #x // 2 + 1), kerf.ones { #x + 1 } end
    )
    expect.values({ { { 1, 1 } }, { { 2 } }, { 1, 1, 1 } }, { p(kerf.full({ 2, 1 }, 2)) })
  end)

  it("refuses to read or write a stand-in", function()
    for _, misuse in ipairs {
      function(x) return x:item() end,
      function(x) return x:get(1) end,
      function(x) return x:totable() end,
      function(x) return x:bytes() end,
      function(x) return x:set(1, 0) end,
      function(x) return x:fill(0) end,
      function(x) return x:add(1, { out = x }) end,
    } do
      expect.refusal("stand-in", function()
        kerf.pipeline({ "f64[1]" }, function(x) return (misuse(x)) end)
      end)
    end
    expect.refusal("into", function()
      kerf.pipeline({ "f64[1]" }, function(x) kerf.zeros({ 1 }):assign(x) end)
    end)
  end)

  it("refuses a stand-in outside its own trace", function()
    local leaked
    kerf.pipeline({ "f64[2]" }, function(x)
      leaked = x
      return x
    end)
    expect.refusal("stand-in", function() return leaked + 1 end)
    expect.refusal("stand-in", function()
      kerf.pipeline({ "f64[2]" }, function(x) return x + leaked end)
    end)
    expect.refusal("stand-in", function()
      kerf.pipeline({ "f64[2]" }, function() return leaked end)
    end)
  end)

  it("refuses inputs and results that make no sense", function()
    expect.refusal("pipeline", function() kerf.pipeline("f32[2]", print) end)
    expect.refusal("pipeline", function() kerf.pipeline { "f32[2]" } end)
    expect.refusal("pipeline", function()
      kerf.pipeline({ "f32[2]" }, function() end)
    end)
    expect.refusal("pipeline", function()
      kerf.pipeline({ "f32[2]" }, function() return "text" end)
    end)
    expect.refusal("declare it as an input", function()
      kerf.pipeline({ "f32[2]" }, function(x) return x + kerf.spec "f32[2]" end)
    end)
  end)
end)

describe("pipelines in pipelines", function()
  local double = kerf.pipeline({ "f64[N, 2]", "number" }, function(x, gain) return x * 2 * gain end)

  it("fuse into one", function()
    local p = kerf.pipeline({ "f64[B, 4]" }, function(x) return double(double(x[":, ::2"], 1), 0.5) + 1 end)
    local x = kerf.ones { 1, 4 }
    local before = kerf.memory().allocations
    expect.values({ { 3, 3 } }, p(x))
    assert.equal(before + 1, kerf.memory().allocations)
  end)

  it("keep the inner one's checks", function()
    expect.refusal("f64[N, 2]", function()
      kerf.pipeline({ "f64[B, 3]" }, function(x) return double(x, 1) + 1 end)
    end)
    local p = kerf.pipeline({ "f64[B, C]" }, function(x) return double(x, 1) end)
    expect.refusal("an inner pipeline takes f64[1, 2], not f64[1, 3]", function() p(kerf.ones { 1, 3 }) end)
  end)
end)

describe("explain", function()
  local p = kerf.pipeline({ "u8[B, 8, 3]" }, function(x)
    local _ = x:exp()
    return (x[":, ::2"]:cast "f32" / 255):permute { 1, 3, 2 }
  end)

  it("lists each step with its shape, and how it runs", function()
    local text = p:explain "u8[10, 8, 3]"
    assert.matches("exp[^\n]+unused", text)
    assert.matches("slice[^\n]+u8%[10, 4, 3%]%s+view", text)
    assert.matches("cast[^\n]+f32%[10, 4, 3%]%s+fused", text)
    assert.matches("1 pass on cpu; bytes moved: 120 bytes read, 480 bytes written; scratch memory: 0 bytes", text)
  end)

  it("does not refuse steps that suit only what a filter will keep", function()
    local pairs_of = kerf.pipeline({ "f64[N]" }, function(x) return x:filter(x:gt(0)):split(2) end)
    assert.matches("depend on how much each filter keeps", pairs_of:explain "f64[5]")
  end)

  it("keeps the names when it has no sizes", function() assert.matches("f32[B, 3, 4]", p:explain(), 1, true) end)
end)
