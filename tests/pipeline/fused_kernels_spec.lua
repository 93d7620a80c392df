-- Patterns that have kernels of their own, against the same arithmetic done a step at a time.
local draw = require "tests.support.draw"
local kerf = require "kerf"

describe("fused kernels", function()
  it("give a variance the bits of its separate steps, along any axes of any layout", function()
    draw.property(150, function(d)
      local sizes, shape = { 1, 2, 3, 4, 5, 31, 33, 70, 600, 1100, 9000 }, {}
      repeat
        for i = 1, 3 do shape[i] = d:pick(sizes) end
      until shape[1] * shape[2] * shape[3] < 200000
      local x = kerf.random(d:integer(1, 1000)):normal(shape, "f32") + 100
      if d:one_in(3) then x = x:permute { 3, 1, 2 } end
      if d:one_in(4) then x = x:flip(d:integer(1, 3)) end
      local axes = d:pick { { 1 }, { 2 }, { 3 }, { 1, 2 }, { 2, 3 }, { 1, 3 }, { 1, 2, 3 } }
      local keep = { keepdims = true }
      local means = x:cast("f64"):mean(axes, keep)
      local distances = x:cast "f64" - means
      local want = (distances * distances):mean(axes, keep)
      assert.is_true(x:var(axes, keep):bytes() == want:cast("f32"):bytes())
      assert.is_true(x:std(axes, keep):bytes() == want:sqrt():cast("f32"):bytes())
    end)
  end)

  it("give the dot products of rows the bits of a product and then a sum", function()
    draw.property(80, function(d)
      local count, random = d:pick { 5, 31, 32, 33, 47, 64, 500, 8191, 8192, 9000 }, kerf.random(d:integer(1, 1000))
      local rows = d:integer(1, 100000 // count // 2)
      local x = random:normal({ 2, rows, count + 1 }, "f32"):narrow(3, 2, count)
      if d:one_in(4) then x = x:flip(d:integer(2, 3)) end
      local y = d:one_in(4) and x or random:normal(d:pick { { count }, { 2, 1, count }, { 2, rows, count } }, "f32")
      local dots = kerf.pipeline({ x:spec(), y:spec() }, function(a, b) return (a * b):sum(3), (a * a):sum(3) end)
      local products, squares = dots(x, y)
      assert.is_true(products:bytes() == (x * y):sum(3):bytes())
      assert.is_true(squares:bytes() == (x * x):sum(3):bytes())
    end)
  end)

  it("give chains on rolled tensors the values of separate steps, in place too", function()
    local STEPS = {
      function(a, b) return a + b end,
      function(a, b) return a * b - 3 end,
      function(a, b) return kerf.where(a:gt(b), a, b + 1) end,
      function(a, b) return a + b:sum(1, { keepdims = true }):cast(a:dtype()) end,
      function(a, b) return a:flip(2) - b end,
      function(a, b) return a + (b:cast "f32" * 0.01):sin():cast(a:dtype()) end,
      function(a, b) return (a - b):flatten():reshape(a:shape()) end,
      function(a, b) return a:maximum(b:cumsum(2):cast(a:dtype())) end,
    }
    draw.property(150, function(d)
      local shape, plan = d:pick { { 130, 140 }, { 100, 65, 3 }, { 33, 34, 35 } }, {}
      local x = kerf.random(d:integer(1, 1000)):integers(0, 9, shape):cast(d:pick { "u8", "i32", "f32" })
      for i = 1, d:integer(1, 12) do
        local step = STEPS[d:integer(1, d:pick { 3, #STEPS })]
        plan[i] = { step, d:integer(math.max(1, i - 1), i), d:pick { 1, i }, d:integer(-3, 3), d:integer(1, #shape) }
      end
      local function body(t)
        local values = { t }
        for i, s in ipairs(plan) do values[i + 1] = s[1](values[s[2]], values[s[3]]:roll(s[4], s[5])) end
        return values[#values]
      end
      local want, pipeline = body(x):bytes(), kerf.pipeline({ x:spec() }, body)
      assert.is_true(want == pipeline(x):bytes())
      pipeline:into({ x }, x)
      assert.is_true(want == x:bytes())
    end)
  end)

  it("need no scratch memory for a stencil that wraps", function()
    local laplacian = kerf.pipeline(
      { "f32[200, 300]" },
      function(u) return u:roll(1, 1) + u:roll(-1, 1) + u:roll(1, 2) + u:roll(-1, 2) - 4 * u end
    )
    assert.matches("scratch memory: 0 bytes", laplacian:explain())
  end)

  it("round and narrow at the end of a chain as Lua would, at any length", function()
    local function byte_of(value)
      if value ~= value or value <= 0 then return 0 end
      local low = math.floor(math.min(value, 255))
      return math.min(255, (value - low > 0.5 or value - low == 0.5 and low % 2 == 1) and low + 1 or low)
    end
    local narrow = kerf.pipeline({ "f32[N]" }, function(t) return (t * 0.5):round():cast "u8" end)
    draw.property(100, function(d)
      local count = d:integer(1, d:pick { 20, 300, 3000 })
      local x = kerf.random(d:integer(1, 1000)):integers(-40, 560, { count }):cast "f32"
      for _ = 1, 4 do x[d:integer(1, count)] = d:pick { 0 / 0, math.huge, -math.huge, 1e20, -1e20, 70000, 2.5 } end
      local want = x:totable()
      for i, value in ipairs(want) do want[i] = byte_of(value * 0.5) end
      assert.same(want, narrow(x):totable())
    end)
  end)
end)
