local kerf = require "kerf"
local picture = require "kerf.picture"
local support = require "tests.repl.support"

local function lines(...) return table.concat({ ... }, "\n") end

local WEATHER = lines(
  "day,sky,rain,dry",
  "2024-02-28,sun,0,true",
  '2024-02-29,"fog, é",2.5,false',
  "2024-03-01,NA,,true",
  "2024-03-04,sun,10,false",
  "2024-03-05,hail,1.5,true\n"
)

local function weather() return (kerf.decode(WEATHER, "csv", { named = true })) end

local function succeeds(line)
  local output, status = support.command(line)
  assert.equal(0, status, output)
  return output
end

support.describe("named columns", "csv", function()
  it("print under their headers", function()
    local want = lines(
      "5 rows, 4 columns",
      "          day  sky     rain    dry",
      "1  2024-02-28  sun      0.0   true",
      "2  2024-02-29  fog, é   2.5  false",
      "3  2024-03-01  NA       nan   true",
      "4  2024-03-04  sun     10.0  false",
      "5  2024-03-05  hail     1.5   true"
    )
    assert.equal(want, tostring(weather()))
  end)

  it("print the ends of many rows, and the names of columns that don't fit", function()
    local names = {}
    for i = 1, 30 do
      names[i] = "\27column" .. i
    end
    local csv = kerf.encode(kerf.range(1, 3000):reshape { 100, 30 }, "csv", { columns = names })
    local printed = tostring(kerf.decode(csv, "csv", { named = true }))
    assert.matches("\n  5 +121 .*\n%.%.%. +%.%.%. .*\n 96 +2851 .*\nand 25 more: \\x1Bcolumn6, .*column30$", printed)
    support.write("t.csv", csv)
    assert.matches("\n 50 +1471 [^\n]* 1500\n", succeeds "kerf t.csv --load named=true -e t")
  end)

  it("take a column that is stored under a name, old or new", function()
    local columns = weather():take { 4 }
    columns.rain, columns.wet = columns.rain * 2, { "yes" }
    assert.equal("day,sky,rain,dry,wet\n2024-03-04,sun,20,false,yes\n", kerf.encode(columns, "csv"))
    columns.wet = { "yes", "no" }
    support.refuses("column wet has 2 rows, but the first has 1", tostring, columns)
  end)

  it("choose rows as tensors do", function()
    local columns = weather()
    local wet = columns:filter(columns.rain:gt(2))
    assert.same({ { "fog, é", "sun" }, { 2.5, 10 } }, { wet.sky, wet.rain:totable() })
    assert.same({ "hail", "sun" }, columns:take({ -1, 1 }).sky)
    assert.matches("^0 rows, 4 columns\n  day", tostring(columns:filter(columns.rain:gt(99))))
    support.refuses("take: index 6 is out of range", columns.take, columns, { 6 })
  end)

  it("are described a row each", function()
    local found = weather():describe()
    local want = lines(
      "5 rows",
      "column  type  missing  mean  min    25%  50%    75%  max",
      "day     date        0  2024-02-28 to 2024-03-05, median 2024-03-01",
      "sky     text        1  sun (2), fog, é (1), hail (1)",
      "rain    f64         1   3.5    0  1.125    2  4.375   10",
      "dry     bool        0  true (3), false (2)"
    )
    assert.equal(want, tostring(found))
    assert.same({ { 1.125, 2, 4.375 }, 3 }, { found.rain.quartiles, found[2].distinct })
    assert.matches("\nrain +f64 +0\n", tostring(weather():take({}):describe()))
    assert.matches("\nmin +2024%-02%-28\n", tostring(weather().day:describe()))
    support.refuses("describe: a table takes no axis", kerf.describe, weather(), 1)
  end)

  it("are drawn over their dates", function()
    local columns, style = weather(), { width = 40, color = false }
    assert.matches("^5 rows\n +rain\n.* dry\n.*\n +2024%-02%-28 +2024%-03%-05", picture.render(columns, style))
    assert.matches(" 2024%-03%-0.*\n⠶⠶ rain  %+%+ dry\n", picture.chart(columns, style))
    assert.matches(" 2024%-03%-0", picture.chart(columns:take({ 1, 5 }).day, { 1, 2 }, style))
    assert.matches("\n2024%-02%-28  to  2024%-03%-02  3", picture.histogram(columns.day, { bins = 2 }))
  end)
end)

support.describe("kerf, on a table with text", "csv", function()
  before_each(function() support.write("w.csv", WEATHER) end)

  it("opens it as named columns, however late the text comes", function()
    assert.equal("hail\t14.0\n", succeeds "kerf w.csv -e 't.sky[5], t.rain:sum(nil, { skipnan = true })'")
    support.write("late.csv", "a,b\n" .. ("1,2\n"):rep(3000) .. "1,x\n")
    assert.equal("x\n", succeeds "kerf - -e 't.b[3001]' <late.csv")
    assert.matches(", 3001 rows, 2 columns\n  a  f64\n  b  text\n$", succeeds "kerf info late.csv")
  end)

  it("tells each column's type", function()
    local listing, json = succeeds "kerf info w.csv", succeeds "kerf info --json w.csv"
    assert.matches("5 rows, 4 columns\n  day   date\n  sky   text\n  rain  f64\n  dry   bool\n$", listing)
    assert.matches('"rows":5,.*"tensors":%[%],"types":%["date","text","f64","bool"%]', json)
    support.write("ragged.csv", "a,b\n" .. ("1,2\n"):rep(3000) .. "1\n")
    assert.matches("f64%[%?, 2%].*note: .*line 3002", succeeds "kerf info ragged.csv")
  end)

  it("converts, slices and splits it", function()
    assert.equal("w.tsv  5 rows, 4 columns\n", succeeds "kerf convert w.csv w.tsv")
    assert.equal(succeeds "kerf w.csv -e t", succeeds "kerf convert w.tsv - --to csv | kerf -")
    assert.matches("\n2024%-02%-29\t[^\t]*fog, é[^\t]*\t2.5\tfalse\n", support.read "w.tsv")
    assert.equal("sky,day\nhail,2024-03-05\n", succeeds "kerf slice w.csv -1,2:1:-1 -o -")
    assert.equal("sky\nsun\nsun\n", succeeds "kerf slice w.csv ::3,2 -o -")
    succeeds "kerf split w.csv 4,0,1 -o ."
    assert.equal("day,sky,rain,dry\n", support.read "w_2.csv")
    assert.equal("day,sky,rain,dry\n2024-03-05,hail,1.5,true\n", support.read "w_3.csv")
  end)

  it("describes the columns of a table of numbers by their names", function()
    support.write("n.csv", "a,b\n1,2\n3,6\n")
    assert.matches("\nb +f64 +0 +4 +2 +3 +4 +5 +6\n$", succeeds "kerf n.csv -e 't:describe(1)'")
  end)
end)
