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
