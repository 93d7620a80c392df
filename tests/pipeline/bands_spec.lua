-- Large maps and reductions that keep to their own rows run band by band. Single ops, pass by pass, are the reference.
local draw = require "tests.support.draw"
local kerf = require "kerf"

local KEEP = { keepdims = true }

-- Each says whether it should go by bands.
local BODIES = {
  { true, function(x)
    local e = (x - x:max(-1, KEEP)):exp()
    return e / e:sum(-1, KEEP)
  end },
  { true, function(x, w) return (x - x:mean(-1, KEEP)) / (x:var(-1, KEEP) + 1e-5):sqrt() * w end },
  { true, function(x, w) return ((x * w):sum(-1) * 9):round():cast "u8", x:argmax(-1) end },
  { true, function(x)
    local e = x:exp()
    return e:sum(-1), (e * e:min(-1, KEEP)):cumsum(), e:flip(-1)
  end },
  { true, function(x)
    local earlier = x:cumsum(-1)
    local low = (earlier * earlier:max(-1, KEEP)):tanh()
    local high = (low * low:sum(-1, KEEP)):tanh()
    return high / high:sum(-1, KEEP)
  end },
  { false, function(x) return x - x:mean(1) end },
  { false, function(x) return x - x:max(-1, KEEP):flip() end },
  { false, function(x) return x["2:"] - x:max(-1, KEEP)[":-2"] end },
}

describe("passes over the same rows", function()
  local threads = kerf.threads()
  teardown(function() kerf.threads(threads) end)

  it("give the bits of separate ops, at any width, layout and thread count", function()
    draw.property(12, function(d)
      local width = d:pick { 2, 3, d:integer(4, 40), d:integer(200, 3000) }
      local rows = math.floor(d:integer(300000, 400000) / width)
      local shape = d:one_in(3) and { 3, math.floor(rows / 3), width } or { rows, width }
      local random, dtype = kerf.random(d:integer(1, 1000)), d:pick { "f32", "f64" }
      local x, w = random:normal(shape, dtype), random:uniform({ width }, dtype)
      local is_plain = d:one_in(2)
      if not is_plain then x = d:one_in(2) and x:flip() or x:pad({ { 0, 0 }, { 1, 2 } }):narrow(2, 2, shape[2]) end
      kerf.threads(d:integer(1, 3))
      for _, case in ipairs(BODIES) do
        local p = kerf.pipeline({ x:spec(), w:spec() }, case[2])
        if is_plain and (case[1] or #shape == 2) then
          assert.equal(case[1], p:explain(x, w):find "band by band" ~= nil)
        end
        local want, got = { case[2](x, w) }, { p(x, w) }
        for i = 1, #want do assert.is_true(want[i]:bytes() == got[i]:bytes()) end
      end
    end)
  end)

  it("read all of an input before they write over it", function()
    local whole = kerf.random(1):normal({ 1400, 500 }, "f32")
    local x, out = whole[":1000"], whole["401:"]
    local want = BODIES[1][2](x)
    kerf.pipeline({ x:spec() }, BODIES[1][2]):into({ out }, x)
    assert.is_true(want:equals(out))
    local peaks = x:max(2, KEEP)
    want = peaks:broadcast(x:shape()) * 2
    kerf.pipeline({ x:spec() }, function(t) return t:max(2, KEEP):broadcast(t:shape()) * 2 end):into({ out }, x)
    assert.is_true(want:equals(out))
  end)
end)
