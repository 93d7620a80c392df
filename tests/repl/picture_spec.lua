local draw = require "tests.support.draw"
local kerf = require "kerf"
local picture = require "kerf.picture"

local function lines(...) return table.concat({ ... }, "\n") end

local function render(value, options, draw_it)
  local style = { width = 40, height = 12, color = false }
  for key, option in pairs(options or {}) do
    style[key] = option
  end
  return (draw_it or picture.render)(value, style)
end

local function histogram(t, options) return render(t, options, picture.histogram) end

describe("show", function()
  it("draws an image's own colours, whichever way its channels lie", function()
    local image = kerf.zeros({ 8, 10, 3 }, "u8"):fill { 255, 128, 0 }
    image["2::2"] = { 0, 0, 255 }
    local row = ("\27[38;2;255;128;0m\27[48;2;0;0;255m▀"):rep(10) .. "\27[0m"
    for _, same in ipairs { image, image:permute { 3, 1, 2 }, image:cast "f32", image / 255, image:unsqueeze(1) } do
      assert.equal(lines(row, row, row, row), render(same, { width = 10, color = "full" }):match "\n(.*)")
    end
    assert.matches("\27[38;5;208m\27[48;5;21m", render(image, { width = 10, color = "256" }), 1, true)
  end)

  it("averages the pixels that it shrinks", function()
    local stripes = kerf.tensor({ 0, 200 }, "u8"):tile({ 20 }):broadcast { 40, 40 }
    assert.matches("^[^\n]*\n\27%[38;2;100;100;100m", render(stripes, { width = 10, color = "full" }))
  end)

  it("stretches a mask that would look black", function()
    local mask = kerf.tensor({ { 0, 3 } }, "u8")
    assert.equal(lines("u8[1, 2]", "    @@@@", "    @@@@", "black is 0, white is 3"), render(mask))
  end)

  it("draws a heat map with its scale, and marks what is not finite", function()
    local row = "    ++++????@@@@"
    assert.equal(
      lines("f64[1, 4]", row, row, "-1   ..::--==++**##%%@@ 1  ? nan or inf"),
      render(kerf.tensor { { -1, 0, 0 / 0, 1 } })
    )
  end)

  it("sets pieces side by side, on one scale", function()
    local pieces = kerf.tensor({ { 0.0, 4.5, 9 } }):split({ 2, 1 }, 2, { names = { "a", "b" } })
    local row = "    ++++     @@@@"
    assert.equal(lines("a f64[1, 2]  b f64[1, 1]", row, row, "0   ..::--==++**##%%@@ 9"), render(pieces))
  end)

  it(
    "plots a line from its least value to its greatest",
    function()
      assert.equal(
        lines("i64[12]", "12 ┤    ⡠⠊", "   │  ⡠⠊", " 1 ┤⡠⠊", "   └──────", "    1   12"),
        render(kerf.range(1, 12), { width = 10, height = 7 })
      )
    end
  )

  it("misses no spike in a long line", function()
    local signal = kerf.zeros({ 1000003 }, "f32")
    signal[777777] = 5
    assert.matches("\n5 ┤ +\226[^\n ]*\n", render(signal))
  end)

  it("says how many pictures it left out", function()
    assert.matches("\nand 999998 more$", render(kerf.zeros({ 9, 9 }):broadcast { 1000, 1000, 9, 9 }))
  end)

  it("refuses what it can't draw, at the caller's line", function()
    local function refuses(message, ...)
      local ok, problem = pcall(function(...) picture.render(...) end, ...)
      assert.is_false(ok)
      assert.matches("picture_spec.lua:%d+: render: " .. message, problem)
    end
    refuses("needs a tensor or a table of them, not a spec", kerf.spec "f32[3]")
    refuses("2 is a number, not a tensor", { kerf.zeros { 1 }, 5 })
    refuses("unknown option colour", kerf.zeros { 1 }, { colour = false })
    refuses("width must be", kerf.zeros { 1 }, { width = 1e9 })
  end)
end)

describe("hist", function()
  it(
    "gives whole numbers whole bins",
    function()
      assert.equal(
        lines("i64[4]", "1      2 ██████", "2      0", "3      2 ██████"),
        histogram(kerf.tensor { 1, 1, 3, 3 }, { width = 15 })
      )
    end
  )

  it("puts a value on an edge in the bin that starts there", function()
    local drawn = histogram(kerf.tensor { 0.1, 0.3, 0.3, 0.5, 0 / 0 }, { height = 6 })
    assert.matches("0.1  to  0.2  1 .*0.2  to  0.3  0\n0.3  to  0.4  2 .*0.4  to  0.5  1 .*\nand 1 nan, 0 inf$", drawn)
  end)

  it("counts every finite value once", function()
    draw.property(60, function(d)
      local t, total = d:tensor(nil, nil, draw.wild), 0
      local drawn = histogram(t, { width = 100, bins = d:one_in(2) and d:integer(1, 9) or nil })
      for count in (drawn:gsub(" [\128-\255]+", "") .. "\n"):gmatch "  (%d+)\n" do
        total = total + tonumber(count)
      end
      local found = t:describe()
      assert.equal(found.count - found.nans - found.infinities, total)
    end)
  end)
end)

it("every picture fits its page", function()
  draw.property(200, function(d)
    local value = d:tensor(d:one_in(4) and { d:integer(1, 150), d:integer(1, 9) } or nil, nil, draw.wild)
    local style = { width = d:integer(10, 90), height = d:integer(6, 30), color = d:pick { false, "256", "full" } }
    local drawn = { picture.histogram(value, style) }
    if value:rank() > 0 and d:one_in(2) then value = value:partition(d:integer(1, 5), d:integer(1, value:rank())) end
    style.kind = d:one_in(3) and d:pick { "image", "heat", "line" } or nil
    drawn[2] = picture.render(value, style)
    for _, page in ipairs(drawn) do
      local count = 0
      for line in (page:gsub("\27%[[%d;]*m", "") .. "\n"):gmatch "(.-)\n" do
        count = count + 1
        assert(utf8.len(line) <= style.width and count <= style.height, page)
      end
    end
  end)
end)
