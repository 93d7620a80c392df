local expect = require "tests.support.expect"
local kerf = require "kerf"

describe("arguments", function()
  local t = kerf.zeros({ 4, 6 }, "f32")

  -- Each uses its argument as a size, an axis or an index.
  local WHOLE_NUMBERS = {
    function(n) return kerf.zeros { n } end,
    function(n) return t:split(n) end,
    function(n) return t:split({ n, -1 }, 2) end,
    function(n) return t:sum(n) end,
    function(n) return t:permute { n, 1 } end,
    function(n) return t:narrow(1, n, 1) end,
    function(n) return t:slice { n, 3 } end,
    function(n) return t:pad { { n, 0 } } end,
    function(n) return t:rearrange("(a b) c -> a b c", { a = n }) end,
    function(n) return t:roll(n) end,
  }

  it("may be whole floats, but not fractions, strings or other values", function()
    for _, call in ipairs(WHOLE_NUMBERS) do
      expect.shaped(expect.describe(call(2)), call(4 / 2))
      expect.refusal("1.5", function() return call(1.5) end)
      expect.refusal('"2"', function() return call "2" end)
      expect.refusal("true", function() return call(true) end)
      for _, odd in ipairs { 0 / 0, 1 / 0, 2 ^ 63, print, io.stdout } do
        expect.refusal(": ", function() return call(odd) end)
      end
    end
  end)

  it("name an unknown option", function()
    expect.refusal("keepdim", function() t:sum(1, { keepdim = true }) end)
    expect.refusal("axis", function() t:split(2, 1, { axis = 2 }) end)
  end)

  it("refuse options in the place of an earlier argument", function()
    expect.refusal("keepdims", function() t:sum { keepdims = true } end)
    expect.refusal("out", function() t:add { out = t } end)
    expect.refusal("dtype", function() kerf.zeros { 2, 3, dtype = "f32" } end)
    expect.refusal("split", function() t:split(2, { copy = true }) end)
  end)

  it("refuse too few and too many", function()
    expect.refusal("split", function() t:split() end)
    expect.refusal("reshape", function() t:reshape(6, 4) end)
    expect.refusal("zeros", function() kerf.zeros(2, 3) end)
    expect.refusal("flip", function() t:flip(1, 2) end)
  end)

  it("list the dtypes after an unknown one", function()
    expect.refusal('unknown dtype "float"; use one of bool i8', function() t:cast "float" end)
  end)

  it("notice a dot in place of a colon", function()
    expect.refusal(":", function() t.split(2) end)
  end)

  it("name kerf's method for a foreign or mistyped one", function()
    for foreign, own in pairs { copy = "clone", chunk = "partition", astype = "cast", reshpe = "reshape" } do
      expect.refusal(own, function() t[foreign](t) end)
    end
  end)

  it("show the digits that keep a number from being whole", function()
    expect.refusal("not 3.0000000000000004", function() t:narrow(1, 1, 0.1 * 3 * 10) end)
  end)

  it("blame the caller's line", function()
    local script = assert(load("local t = ...\n\nlocal pieces = t:split(3)\nreturn pieces", "@script.lua"))
    assert.matches("^script%.lua:3: split: ", select(2, pcall(script, t)))
  end)
end)
