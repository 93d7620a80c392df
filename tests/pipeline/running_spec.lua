local expect = require "tests.support.expect"
local kerf = require "kerf"

-- The data buffers and kilobytes of Lua heap that `action` takes.
local function cost(action)
  collectgarbage "stop"
  local buffers, heap = kerf.memory().allocations, collectgarbage "count"
  action()
  heap = collectgarbage "count" - heap
  collectgarbage "restart"
  return kerf.memory().allocations - buffers, heap
end

describe("calling a pipeline", function()
  local add = kerf.pipeline({ "f32[N, 3]", "f32[N, 1]" }, function(a, b) return a + b end)
  local a, b = kerf.ones({ 2, 3 }, "f32"), kerf.ones({ 2, 1 }, "f32")

  it("checks the arguments against the specs", function()
    expect.refusal("argument 1 must be f32[N, 3], not f64[2, 3]; cast it first", function() add(a:cast "f64", b) end)
    expect.refusal("axis 2 has size 1", function() add(b, b) end)
    expect.refusal("axis 1 has size 1, but N is already 2", function() add(a, b["1:1"]) end)
    expect.refusal("argument 2 must be f32[N, 1], not 1", function() add(a, 1) end)
    expect.refusal("it takes 2 inputs", function() add(a) end)
    expect.refusal("it takes 2 inputs", function() add(a, b, b) end)
  end)

  it("solves a formula in an input for its name", function()
    local p = kerf.pipeline({ "f64[2*N+1]" }, function(x) return kerf.ones { (#x - 1) // 2 } end)
    expect.shaped("f64[3]", p(kerf.zeros { 7 }))
    expect.refusal("argument 1", function() p(kerf.zeros { 6 }) end)
  end)

  it("names the step, and the line that described it, in a late error", function()
    local body = assert(load("local x = ...\nx = x:flip()\nx = x:split(2)[1]\nreturn x", "@body.lua"))
    local p = kerf.pipeline({ "f64[N]" }, body)
    expect.refusal(
      "step 2, described at body.lua:3: split: can't split axis 1 of f64[5]",
      function() p(kerf.zeros { 5 }) end
    )
    expect.shaped("f64[3]", p(kerf.zeros { 6 }))
  end)

  it("gives new results, even of views, inputs and repeats", function()
    local x = kerf.range(1, 4)
    local first, second, view = kerf.pipeline({ "i64[N]" }, function(v) return v, v, v["2:"] end)(x)
    assert.is_false(first:shares(x) or first:shares(second) or view:shares(x))
  end)

  it("gives a Lua value for a reduction without axes", function()
    local p = kerf.pipeline({ "i32[N]" }, function(x) return x:mean() * 3, x:any(), x - x:min() end)
    expect.values({ 6, true, { 0, 1, 2 } }, { p(kerf.range(1, 3, 1, "i32")) })
  end)

  it("takes numbers as Lua floats, and integers as positions", function()
    local p = kerf.pipeline(
      { "i16[N]", "number", "integer" },
      function(x, gain, i) return x * gain, x * i, x:narrow(1, i + 1, 2), x:select(1, -i), x:crop({ i * 2 }, { 2 }) end
    )
    local x = kerf.range(1, 4, 1, "i16")
    expect.shaped("f64[4] i16[4] i16[2] i16[] i16[2]", { p(x, 2, 1) })
    expect.values({ { 2, 3 }, 4, { 2, 3 } }, { select(3, p(x, 0, 1)) })
    expect.values({ { 3, 4 }, 3, { 4, 0 } }, { select(3, p(x, 0, 2.0)) })
    expect.refusal("narrow: a length of 2 from index 4 does not fit", function() p(x, 0, 3) end)
    expect.refusal("argument 3 must be a whole number, not 1.5", function() p(x, 0, 1.5) end)
  end)

  it("allocates only the results of views, casts, arithmetic, joins and reductions", function()
    local p = kerf.pipeline({ "u8[H, W, 3]" }, function(x)
      local red, green, blue = table.unpack((x["::-1"]:cast "f32" / 255):unstack(3))
      return kerf.stack { red - green, blue }, (red * blue):sum(1)
    end)
    local image = kerf.ones({ 64, 64, 3 }, "u8")
    assert.equal(2, (cost(function() p(image) end)))
  end)

  it("stays right when more shapes come than plans are kept", function()
    local p = kerf.pipeline({ "i64[N]" }, function(x) return (x * 2):sum() end)
    for _ = 1, 2 do
      for n = 0, 40 do
        assert.equal(n * (n + 1), p(kerf.range(1, n)))
      end
    end
  end)
end)

describe("into", function()
  it("allocates nothing in a steady loop, while its numbers change", function()
    local p = kerf.pipeline({ "f32[N, 4]", "number", "integer" }, function(state, dt, row)
      local speed = state[":, 3:4"] - state:select(1, row)["3:4"]:cast("f64"):sum(1):cast "f32" * 0
      return state[":, 1:2"] + speed * dt
    end)
    local state = kerf.tensor({ { 0, 0, 1, 2 }, { 0, 0, 3, 4 } }, "f32")
    local outputs = { kerf.zeros({ 2, 2 }, "f32") }
    local function frames()
      for frame = 1, 50 do
        p:into(outputs, state, frame / 2, frame % 2 + 1)
      end
    end
    frames()
    assert.same({ 0, 0 }, { cost(frames) })
    expect.values({ { 25, 50 }, { 75, 100 } }, outputs[1])
  end)

  it("updates its inputs in place without allocating", function()
    local p = kerf.pipeline({ "f64[N]", "f64[N]" }, function(x, v) return x + v, v - x end)
    local state = { kerf.tensor { 1.0, 2 }, kerf.tensor { 10.0, 20 } }
    p:into(state, state[1], state[2])
    assert.equal(0, (cost(function() p:into(state, state[1], state[2]) end)))
    expect.values({ { 20, 40 }, { -2, -4 } }, state)
  end)

  it("reads all of its inputs before it overwrites any", function()
    local p = kerf.pipeline({ "i64[N]", "i64[N]" }, function(x, y) return y:flip(), x + x:sum() end)
    local x, y = kerf.range(1, 3), kerf.range(4, 6)
    p:into({ x, y }, x, y)
    expect.values({ { 6, 5, 4 }, { 7, 8, 9 } }, { x, y })
  end)

  it("checks the outputs and the data before it writes", function()
    local p = kerf.pipeline({ "i64[N]" }, function(x) return x + 1, x:take(x) end)
    local x, first = kerf.tensor { 1, 2 }, kerf.tensor { 0, 0 }
    expect.refusal("into", function() p:into({ first }, x) end)
    expect.refusal("f64[2]", function() p:into({ first, kerf.zeros { 2 } }, x) end)
    expect.refusal("read-only", function() p:into({ first, x["1:1"]:broadcast { 2 } }, x) end)
    expect.refusal("index 3", function() p:into({ first, x:clone() }, x + 1) end)
    expect.values({ 0, 0 }, first)
  end)
end)

describe("a pipeline and its body", function()
  local function agree(inputs, body, ...) expect.identical({ body(...) }, { kerf.pipeline(inputs, body)(...) }) end

  it("agree on bounds that count back by an unknown size", function()
    agree({ "i64[N]", "i64[M]" }, function(x, y)
      local n, m = #x, #y
      local halves = { x:slice { -(n // 2), -1 }, x:slice { 1, -(n // 2) - 1 } }
      local ranges = { x:slice { -m, -1 }, x:slice { 1, 1 - m }, x:slice { step = -m } }
      return halves, ranges, x:select(1, -m), x:narrow(1, -m, 2)
    end, kerf.range(1, 7), kerf.range(1, 3))
  end)

  it("agree that a choice between tables is a tensor", function()
    agree({ "f32[2]" }, function(x) return x * kerf.where(x:any(), { 1.5, 2 }, { 3, 4 }) end, kerf.ones({ 2 }, "f32"))
  end)

  it("agree on bounds of clamp that lie beyond the dtype", function()
    local inputs = { "u8[N]", "i16[N]", "integer", "integer" }
    local function body(x, y, low, high) return x:clamp(low, high), y:clamp(low, high) end
    local x, y = kerf.tensor({ 0, 9, 255 }, "u8"), kerf.tensor({ -32768, 9, 32767 }, "i16")
    agree(inputs, body, x, y, -40000, 40000)
    agree(inputs, body, x, y, 1, 254)
    expect.refusal("300 does not fit in u8", function() kerf.pipeline(inputs, body)(x, y, 300, 400) end)
  end)

  it("agree on the sign of a remainder of zero", function()
    agree({ "number", "number" }, function(a, b) return a % b, -a % -b, a % 3 end, -4.0, 2.0)
  end)

  it("agree with many intermediates alive at once", function()
    agree({ "i64[N]" }, function(x)
      local kept = {}
      for i = 1, 200 do
        local sums = (x:tile { i % 7 + 1 } + i):cumsum():flip():cumsum()
        kept[i] = sums["1:3"]
      end
      return kerf.concat(kept)
    end, kerf.range(1, 20))
  end)

  it("both take memory in proportion to an intermediate that grows at each step", function()
    local x = kerf.ones { 1000 }
    local p <close> = kerf.pipeline({ "f64[N]" }, function(row)
      local all = row
      for _ = 1, 100 do
        all = kerf.concat({ all, row }):flip()
      end
      return all
    end)
    collectgarbage()
    local before = kerf.memory().used
    local result = p(x)
    assert.is_true(kerf.memory().used - before < 6 * result:nbytes())
  end)
end)
