local draw = require "tests.support.draw"
local files = require "tests.files.support"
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

describe("plot", function()
  local function chart(x, y, options)
    local style = { width = 40, height = 12, color = false }
    for key, option in pairs(options or {}) do
      style[key] = option
    end
    if y then return picture.chart(x, y, style) end
    return picture.chart(x, style)
  end
  local function labels(drawn)
    local found = {}
    for label in drawn:gmatch "(%S+) ┤" do
      found[#found + 1] = label
    end
    return table.concat(found, " "), (drawn:match "└[^\n]*\n *([^\n]*)":gsub("  +", ", "))
  end

  it("puts points at their x, in any order", function()
    local drawn = lines("10 ┤       ⠈", "   │", " 5 ┤ ⠄", " 0 ┤⡀", "   └┬──────┬", "    0     10")
    assert.equal(drawn, chart({ 10, 0, 1.3 }, { 10, 0, 3.3 }, { kind = "scatter", width = 12, height = 6 }))
  end)

  it("draws named series and columns on shared axes, with a legend", function()
    local low, high = kerf.linspace(0, 1, 9), kerf.linspace(90, 100, 9)
    local drawn = chart { low = low, high = high }
    assert.matches("^100 ┤.*\n  0 ┤%++\n.*\n⠶⠶ high  %+%+ low$", drawn)
    assert.equal(drawn, chart(kerf.stack({ high, low }, 2), nil, { columns = { "high", "low" } }))
  end)

  it("labels a log scale by powers, and counts what it can't place", function()
    local drawn = chart({ 1, 10, 100, 1000, 1e4 }, { 1e-4, 0, 1, -5, 1e4 }, { log = "xy", height = 15, width = 60 })
    assert.same({ "10000 100 1 0.01 0.0001", "1, 10, 100, 1000, 10000" }, { labels(drawn) })
    assert.matches("\n2 values left out: not finite, or not above 0$", drawn)
  end)

  it("labels dates by year, month, day or hour", function()
    for span, want in pairs {
      [4 * 365] = "2024, 2025, 2026, 2027",
      [75] = "2024-01, 2024-02, 2024-03",
      [2] = "2024-01-01, 12:00, 2024-01-02, 12:00, 2024-01-03",
    } do
      local x = kerf.tensor { 0, span } * 86400 + 1704067200
      assert.equal(want, select(2, labels(chart(x, { 1, 2 }, { dates = true, width = span == 2 and 70 or 40 }))))
    end
  end)

  it("misses no spike or outlier among a million points", function()
    local x, y = kerf.range(1, 1000003) ^ 2, kerf.zeros { 1000003 }
    y[777777] = 5
    local shuffle = kerf.random(1):permutation(#x)
    local want = chart(x, y):match "^[^\n]*":gsub("\226[\160-\163].", "*")
    assert.equal("  │" .. (" "):rep(22) .. "*", want)
    local others = { chart(x:flip(), y:flip()), chart(x:take(shuffle), y:take(shuffle)) }
    others[3] = chart(x, y, { kind = "scatter" })
    for _, drawn in ipairs(others) do
      assert.equal(want, (drawn:match "^[^\n]*":gsub("\226[\160-\163].", "*")))
    end
  end)

  it("says what is wrong with its data", function()
    for message, arguments in pairs {
      ["x has 3 values, but y has 2"] = { { 1, 2, 3 }, { 1, 2 } },
      ["x is text; kerf.codes numbers it"] = { { "a" }, { 1 } },
      ["each column is a series, so transpose it"] = { kerf.zeros { 2, 100 } },
      ["y is f64[2, 2, 2]; it needs one axis, or columns"] = { kerf.zeros { 2, 2, 2 } },
      ['kind must be "line" or "scatter"'] = { { 1 }, { kind = "bar" } },
      ["every value is below low"] = { { 1, 2 }, { low = 5 } },
      ["low and high must be above 0"] = { { 1 }, { log = true, low = 0 } },
    } do
      assert.matches(message, select(2, pcall(picture.chart, table.unpack(arguments))), 1, true)
    end
  end)
end)

it("show draws a sound's waveform, and each pitch at its height and time", function()
  local seconds = kerf.range(0, 15999) / 8000
  local tones = (seconds * kerf.where(seconds:lt(1), 500, 3000) * 2 * math.pi):sin() * 16384
  local drawn = render(tones:cast("i16"):unsqueeze(2):tile { 1, 2 }, { rate = 8000, width = 49, height = 16 })
  assert.matches("^i16%[16000, 2%], 8000 Hz, 2.00 s\n +0.5 ┤⣿.*\n +%-0.5 ┤⣿", drawn)
  local function loudest_row(column)
    local row, best, loudest = 0, 0, nil
    for shades in drawn:match "%-0.5 ┤[^\n]*\n(.*)└":gmatch "\226\148.([^\n]*)\n" do
      local level = (" .:-=+*#%@"):find(shades:sub(column, column), 1, true)
      row = row + 1
      best, loudest = math.max(best, level), level > best and row or loudest
    end
    return loudest, row
  end
  -- Each of the 8 rows covers 500 Hz, from 4000 down, so both tones lie on an edge between two.
  assert.near(7.5, loudest_row(10), 0.5)
  assert.near(2.5, loudest_row(30), 0.5)
  assert.equal(8, select(2, loudest_row(1)))
  assert.matches(">kHz<.*>seconds<", picture.render(tones, { rate = 8000, format = "svg" }))
  assert.matches("^f64%[1%], 8 Hz", render(kerf.zeros { 1 }, { rate = 8 }))
end)

it("dates are those of the system's calendar #posix", function()
  local dates = require "kerf.dates"
  draw.property(300, function(d)
    local seconds = d:integer(-17000000000, 68000000000)
    seconds = d:one_in(2) and seconds - seconds % 86400 or seconds
    assert.equal(os.date("!%Y-%m-%d %H:%M:%S", seconds), dates.full(seconds))
  end)
  assert.same({ "2024-02-29", "1969-12-31 23:59:59.750" }, { dates.text(1709164800), dates.text(-0.25) })
end)

files.describe("a saved picture", "png", function()
  it("keeps names as text", function()
    local name = '</text><script a="&\27\u{FFFF}\255'
    picture.plot({ [name] = { 1, 2 } }, { title = name, xlabel = name, ylabel = name, save = files.path "a.SVG" })
    picture.show({ [name] = kerf.zeros { 2, 2 } }, { save = files.path "b.svg" })
    for _, svg in ipairs { files.read "a.SVG", files.read "b.svg" } do
      assert.matches("&lt;/text&gt;&lt;script a=&quot;&amp;\\x1B", svg, 1, true)
      assert.not_matches("<script", svg)
      assert.not_matches("[^\n -~]", svg)
    end
  end)

  it("holds an image's own pixels, with its axes", function()
    local image = files.sample({ 400, 500, 3 }, "u8")
    picture.show(image, { save = files.path "a.png" })
    local saved = kerf.load(files.path "a.png")
    files.assert_equal(image, saved["33:432, 73:572"])
    assert.is_true(saved["33:432, 1:64"]:min() < 100, "no labels")
    files.write("a.txt", picture.render(image, { format = "svg" }):match 'base64,([^"]*)')
    assert(files.in_folder "base64 -d a.txt >b.png" == "")
    files.assert_equal(image, kerf.load(files.path "b.png"))
  end)

  it("gives a heat map its scale, and marks what is not finite", function()
    local map = kerf.tensor { { -40, 0 / 0 }, { 0, 40 } }
    assert.matches(">%-40</text>.*>20</text>.*>40</text>", picture.render(map, { format = "svg" }))
    local pixels = kerf.decode(picture.render(map, { format = "png" }))["100:400:300, 100:400:300"]:totable()
    assert.same({ { 45, 20, 95 }, { 255, 60, 200 }, { 250, 235, 60 } }, { pixels[1][1], pixels[1][2], pixels[2][2] })
  end)

  it("has a bar for each bin, as tall as its count", function()
    local heights, svg = {}, picture.histogram(kerf.tensor { 1, 1, 2, 4, 4, 4, 4 }, { format = "svg" })
    for height in svg:gmatch 'height="(%d+)" fill="#1e82c8"' do
      heights[#heights + 1] = math.floor(height / 100 + 0.5)
    end
    assert.same({ 2, 1, 4 }, heights)
  end)

  it("is made of any tensor", function()
    draw.property(25, function(d)
      local t, style = d:tensor(nil, nil, draw.wild), { format = "svg" }
      local vector = t:flatten()
      style.format = d:one_in(4) and "png" or "svg"
      local drawn = { picture.histogram(t, style), picture.chart(vector, vector, style), picture.render(t, style) }
      for _, bytes in ipairs(drawn) do
        assert(style.format == "png" and kerf.decode(bytes) or bytes:find "</svg>\n$" and not bytes:find '="[^"/]*nan')
      end
    end)
  end)

  it("names a folder that is missing", function()
    files.refuses("plot: " .. files.path "no/a.svg", picture.plot, { 1 }, { save = files.path "no/a.svg" })
  end)
end)

it("every picture fits its page", function()
  draw.property(200, function(d)
    local value = d:tensor(d:one_in(4) and { d:integer(1, 150), d:integer(1, 9) } or nil, nil, draw.wild)
    local style = { width = d:integer(10, 90), height = d:integer(6, 30), color = d:pick { false, "256", "full" } }
    local drawn, vector = { picture.histogram(value, style) }, value:flatten()
    local plotted = { kind = d:pick { "line", "scatter" }, log = d:pick { false, "y" }, dates = d:one_in(3) }
    plotted.width, plotted.height, plotted.color = style.width, style.height, style.color
    drawn[3] = picture.chart(vector, { one = vector:flip(), another = vector }, plotted)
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
