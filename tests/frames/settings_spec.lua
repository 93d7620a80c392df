local kerf = require "kerf"
local refusal = require("tests.frames.support").refusal

describe('with numbers = "float"', function()
  local pixels = kerf.tensor({ 100, 200 }, "u8")
  before_each(function() assert.same({ numbers = "default" }, kerf.settings { numbers = "float" }) end)
  after_each(function() kerf.settings { numbers = "default" } end)

  it("no dtype depends on whether a number is whole", function()
    for _, make in ipairs {
      function(k) return pixels * k end,
      function(k) return k - pixels end,
      function(k) return pixels + { k, k } end,
      function(k) return pixels:clamp(0, k) end,
      function(k) return kerf.where(pixels:gt(150), k, 0) end,
      function(k) return kerf.tensor { { k, 0 } } end,
      function(k) return kerf.tensor(k) end,
      function(k) return kerf.full({ 2 }, k) end,
      function(k) return kerf.range(0, k) end,
      function(k) return kerf.pipeline({ pixels }, function(x) return x * k end)(pixels) end,
      function(k) return kerf.pipeline({ pixels, "number" }, pixels.mul)(pixels, k) end,
    } do
      assert.equal(make(2.5):dtype(), make(2):dtype())
    end
    assert.same({ 200, 400 }, (pixels * 2):totable())
    assert.equal(0.25, kerf.tensor({ 0, 0 }):set(1, 0.25)[1])
  end)

  it("indices, sizes, bits and named dtypes are as before", function()
    local t = kerf.range(1, 6, 1, "i32")
    assert.same({ 3, 1 }, t:take({ 3, 1 }):totable())
    assert.same({ 1, 0, 1 }, t:reshape({ 2, 3 })[1]:band(1):totable())
    assert.same({ 9, 2 }, t:clone():put({ 1 }, 9):narrow(1, 1, 2):totable())
    assert.same({ "u8", "u8" }, { kerf.full({ 1 }, 3, "u8"):dtype(), pixels:pad({ { 1, 1 } }, { value = 7 }):dtype() })
    assert.same({ 4 }, kerf.random(1):integers(4, 4, { 1 }):totable())
    local p = kerf.pipeline({ "i32[N]", "integer" }, function(x, at) return x:narrow(1, at + 1, #x - 4) end)
    assert.same({ 3, 4 }, p(t, 2):totable())
  end)

  it("kerf's own Lua is not affected", function()
    for _, format in ipairs { "npy", "png", "jpg" } do
      local bytes = kerf.encode(pixels:reshape { 1, 2, 1 }, format)
      assert.equal("u8", kerf.decode(bytes, { channels = format ~= "npy" and 4 or nil }):dtype())
    end
    local deep = kerf.encode(kerf.tensor({ { { 65535, 0, 257 } } }, "u16"), "png")
    assert.same({ 76 }, kerf.decode(deep, { channels = 1 }):flatten():totable())
  end)

  it("a wrong setting changes nothing", function()
    refusal('"float" or "default"', kerf.settings, { numbers = "double" })
    refusal("unknown option", kerf.settings, { number = "default" })
    assert.same({ numbers = "float" }, kerf.settings())
  end)
end)
