-- A last axis of 2 to 4 has kernels of its own. A reversed layout of the same values takes the general ones.
local draw = require "tests.support.draw"
local kerf = require "kerf"

local function scattered(t) return t:flip(-1):clone():flip(-1) end

describe("short rows", function()
  it("sum to the same bits as rows of any other layout", function()
    draw.property(300, function(d)
      local count, random = d:integer(2, 4), kerf.random(d:integer(1, 1000))
      local shape = { d:integer(1, 3), d:pick { 2, 63, 64, 65, 68, 300, 9000 }, count }
      local x = d:one_in(2) and random:integers(0, 255, shape, "u8") or (random:normal(shape, "f32") * 9):exp() - 1
      if x:dtype() == "f32" then x:set(1, 1, 1, d:pick { math.huge, -0.0, 1e-42 }) end
      local w = random:normal(d:pick { { count }, { shape[1], 1, count }, { 1 }, shape }, "f32")
      if d:one_in(2) then w = w * (random:normal(w:shape(), "f32") * d:pick { 1, 4, 20 }):exp() end
      local p = kerf.pipeline({ x:spec(), w:spec() }, function(t, weights)
        t = t:cast "f32"
        return t:sum(3), (t * t):sum(3), (t * weights):sum(3), (weights * t):sum(3), (t * (weights + 1)):sum(3)
      end)
      local want, got = { p(scattered(x), w) }, { p(x, w) }
      for i = 1, #want do assert.is_true(want[i]:bytes() == got[i]:bytes()) end
    end)
  end)

  it("multiply to the same bits as the columns of a wide matrix", function()
    draw.property(60, function(d)
      local inner, columns, dtype = d:integer(2, 4), d:integer(2, 4), d:pick { "f32", "f64" }
      local batch, random = d:pick { 1, 3, 700 }, kerf.random(d:integer(1, 1000))
      local left = random:normal({ batch, batch < 9 and d:pick { 1, 5, 5000 } or 4, inner }, dtype)
      local wide = random:normal({ d:pick { 1, batch }, inner, 70 }, dtype)
      local right = wide:narrow(3, 1, columns)
      local want = left:matmul(wide):narrow(3, 1, columns)
      assert.is_true(want:bytes() == left:matmul(d:one_in(2) and right or scattered(right)):bytes())
    end)
  end)
end)
