local kerf = require "kerf"
local support = require "tests.files.support"

local function plain(value)
  local list = kerf.type(value) and value:flatten():totable() or value
  local copy = {}
  for i, item in ipairs(list) do
    copy[i] = item ~= item and "nan" or item
  end
  return copy
end

local function cells(text, options, format) return plain((kerf.decode(text, format or "csv", options))) end

local function named(text, options, format)
  options = options or {}
  options.named = true
  local columns, details = kerf.decode(text, format or "csv", options)
  local lists = {}
  for i, column in ipairs(columns) do
    lists[i] = plain(column)
  end
  return lists, details.columns, details
end

local function refuses(reason, text, options, format)
  return support.refuses(reason, kerf.decode, text, format or "csv", options)
end

support.describe("a table's layout", "csv", function()
  it("never has its header below a row of data", function()
    local text = "ticket,cabin,fare\nA5,,7\nPC1,C85,71\n113803,,53\n373450,,8\n330877,,9\n"
    for _, options in ipairs { { columns = { "fare" } }, { columns = { 3 } }, { columns = { 3 }, header = true } } do
      assert.same({ 7, 71, 53, 8, 9 }, cells(text, options))
    end
    refuses('line 2, column 1: "x"', "1,2,\nx,y,z\n3,4,5\n6,7,8\n")
    assert.same({ "nan", 2 }, cells("name,score,\nAyr,,note\nEly,2,\n", { columns = { 2 } }))
  end)

  it("passes over titles, and asks about one that may be data", function()
    assert.same({ 1, 2 }, cells("Sample rate,100,\nname,v,w\na,1,2\n", { columns = { 2, 3 } }))
    assert.same({ 1, 2 }, cells "Rate,100\n\nt,v\n1,2\n")
    refuses("pass { header = 2 } if line 2 names", "Rate,100\nt,v\n1,2\n")
    refuses("may be a title", "Ayr,\nEly,2\n", { columns = { 2 } })
    refuses("may be a title", "note\na;b\nc;d\n", { named = true })
    assert.same({ 1, 2 }, cells(("# note\n"):rep(300) .. "a,b\n1,2\n"))
  end)

  it("takes no list for cells", function()
    assert.same({ 5, 6 }, cells("file\tbox\tscore\na\t10,20,30\t5\nb\t11,21,31\t6\n", { columns = { 3 } }, "tsv"))
    assert.same({ 5, 6 }, cells("box,score\n1;2;3,5\n4;5;6,6\n", { columns = { 2 } }))
    assert.same({ { "1,2,3", "4,5,6" } }, (named("box\n1,2,3\n4,5,6\n", nil, "tsv")))
    assert.same({ 1, 2, 3 }, cells("a,b,c\n1,2,3\n", nil, "tsv"))
  end)

  it("lets no stray quote merge rows", function()
    local titles = { '"Big" day', "Low", 'The "End"' }
    assert.same({ titles, { 1, 2, 3 } }, (named('title\tn\n"Big" day\t1\nLow\t2\nThe "End"\t3\n', nil, "tsv")))
    local text = 'title\tn\n"Big\t1\nEnd"\t2\n'
    refuses("line 2 starts a quoted cell with tabs and line ends", text, { named = true }, "tsv")
    assert.same({ { '"Big', 'End"' }, { 1, 2 } }, (named(text, { quotes = false }, "tsv")))
    assert.same({ { "Big\t1\nEnd" }, { 2 } }, (named(text, { quotes = true }, "tsv")))
    refuses("line 2: a quote is never closed", 'title,n\n"Big,1\nThe "End",2\n', { named = true })
  end)

  it("tells comments from cells that start with a hash", function()
    assert.same({ 10, 30 }, cells("t,v\n1,10\n# 2,999\n#2,999\n3,30\n", { columns = { "v" } }))
    assert.same({ { "#F00", "#00F" }, { 1, 2 } }, (named "colour,n\n#F00,1\n#00F,2\n"))
    local text = "song,n\nHelp,1\n# 9 Dream,2\n"
    refuses("line 3 may be a comment or a row", text, { columns = { 2 } })
    assert.same({ 1 }, cells(text, { columns = { 2 }, comments = true }))
    assert.same({ 1, 2 }, cells(text, { columns = { 2 }, comments = false }))
  end)

  it("asks whether numbers are names", function()
    for _, top in ipairs { "land,2000,2005,2007", "land,400,410,420", "0,1,2,3" } do
      local text = top .. "\nxyz,1.5,2.5,3.5\nabc,4,5,6\n"
      refuses("pass { header = 1 }", text, { columns = { 2 } })
      assert.same({ 1.5, 4 }, cells(text, { columns = { 2 }, header = 1 }))
      assert.equal(3, #cells(text, { columns = { 2 }, lines = { 1 } }))
    end
    refuses("numbers that pandas gives", ",0\n0,0.5\n1,1.5\n")
    assert.same({ { 1 }, { 2 } }, (named("land,2020-01-01,2020-01-02\nx,1,2\n", { columns = { 2, 3 } })))
  end)

  it("names R's column of row names, and takes NumPy's header from its remark", function()
    local columns, names = named("a\tb\ng1\t1.5\t2\n", nil, "tsv")
    assert.same({ { { "g1" }, { 1.5 }, { 2 } }, { "", "a", "b" } }, { columns, names })
    assert.same({ { 'a "b"' } }, (named('"n" "say"\n"1" 5 "a \\"b\\""\n', { columns = { "say" } }, "txt")))
    assert.same({ "x", "y" }, (select(2, named("# made today\n# x y\n1.0e+00 2.0e+00\n", nil, "txt"))))
  end)

  it("cuts .txt and .dat at runs of spaces and tabs", function()
    assert.same({ 1, 2, 3, 4 }, cells("  1 \t 2\n3\t\t4 \n", nil, "dat"))
    assert.same({ 1, 2, 3 }, cells("a,b,c\n1,2,3\n", nil, "txt"))
    assert.same({ { "New York" }, { 5 } }, (named("city\tn\nNew York\t5\n", nil, "txt")))
    refuses("one column with decimal commas", "1,2\n3,4\n", nil, "txt")
    assert.equal("1 2\n", kerf.encode(kerf.tensor { { 1, 2 } }, "txt"))
  end)
end)

support.describe("a table's values", "csv", function()
  it("may be booleans, thousands, or the script's own marks for a gap", function()
    assert.same({ 1.5, 1, 2, 0 }, cells "a,c\n1.5,True\n2,fALSE\n")
    assert.same({ 20.5, 1250 }, cells 'a,b\n20.5,"1,250"\n')
    assert.same({ "nan", 2, 3, "nan" }, cells("?,2\n3,-999\n", { missing = { "?", -999 } }))
    refuses('pass { missing = { "?" } }', "1,2\n3,?\n")
  end)

  it("are the same bits on the short road for plain numbers, which any `missing` closes", function()
    math.randomseed(5)
    local lines = {}
    for i = 1, 12000 do
      local number = ("%." .. math.random(0, 9) .. "f"):format((math.random() - 0.5) * 10 ^ math.random(-2, 9))
      lines[i] = number .. (i % 3 > 0 and "," or i % 2 == 0 and "\r\n" or "\n")
    end
    for _, dtype in ipairs { "f64", "f32" } do
      local text = table.concat(lines)
      local plain_road = kerf.decode(text, "csv", { dtype = dtype })
      support.assert_equal(kerf.decode(text, "csv", { dtype = dtype, missing = { "?" } }), plain_road)
    end
  end)

  it("count the empty rows, or keep them", function()
    local text = "a,b\n1,2\n,\n\n5,6\n"
    assert.equal(2, select(2, kerf.decode(text, "csv")).empty_rows)
    assert.same({ 1, 2, "nan", "nan", "nan", "nan", 5, 6 }, cells(text, { empty_rows = "keep" }))
    assert.same({ { "x", "", "y" }, { 1, "nan", 2 } }, (named("a,b\nx,1\n\ny,2\n", { empty_rows = "keep" })))
    refuses("over the limit", ("a,"):rep(999) .. "a\n" .. ("\n"):rep(1000), { empty_rows = "keep", max_bytes = 1e6 })
  end)

  it("come by name and position, each column in its own kind", function()
    local text = 'day,sky,rain,wet,late\n1970-01-02,NA,0,TRUE,true\n1970-01-03,"a ""b"",\nc",,false,\n'
    local columns, details = kerf.decode(text, "csv", { named = true })
    assert.is_true(rawequal(columns.rain, columns[3]))
    assert.equal("bool[2]", tostring(columns.wet:spec()))
    assert.same({ "day" }, details.dates)
    local lists = { { 86400, 172800 }, { "NA", 'a "b",\nc' }, { 0, "nan" }, { true, false }, { 1, "nan" } }
    assert.same(lists, (named(text)))
    assert.equal("i32", kerf.decode("t,n\n2020-01-01,7\n", "csv", { named = true, dtype = "i32" }).n:dtype())
    assert.same({ { "007" }, { 7 } }, (named("zip,n\n007,007\n", { text = { "zip" } })))
    assert.same({ {}, {} }, (named "a,b\n"))
  end)

  it("turn a column to text for a word far down", function()
    local columns = named("a,b\n" .. ("1.50,\n"):rep(3000) .. "x,2020-01-01\n")
    assert.same({ "1.50", "x", 1577836800 }, { columns[1][1], columns[1][3001], columns[2][3001] })
  end)

  it("may be ISO 8601 dates", function()
    for text, seconds in pairs {
      ["2024-02-29"] = 1709164800,
      ["1949-03"] = -657590400,
      ["0001-01-01"] = -62135596800,
      ["2000-01-01T12:30"] = 946729800,
      ["2000-01-01 12:30:05.25"] = 946729805.25,
      ["2000-01-01T00:00:00Z"] = 946684800,
      ["2000-01-01 01:30:00+01:30"] = 946684800,
      ["1999-12-31T19:00:00-0500"] = 946684800,
      ["2000-01-01 00:00:00 UTC"] = 946684800,
    } do
      assert.same({ { seconds } }, (named("t\n" .. text)))
    end
    for _, text in ipairs { "2023-02-29", "1900-02-29", "2024-13", "2024-01-01T25:00", "01/02/2024", "2024-01-01x" } do
      assert.same({ { text } }, (named("t\n" .. text)))
    end
  end)

  it("number their categories", function()
    local codes, distinct = kerf.codes { "b", "a", "b" }
    assert.same({ "i64", { 1, 2, 1 }, { "b", "a" } }, { codes:dtype(), codes:totable(), distinct })
    assert.equal("i64[0]", tostring(kerf.codes({}):spec()))
    support.refuses("item 2 is 5, not a string", kerf.codes, { "a", 5 })
    support.refuses("use t:unique()", kerf.codes, codes)
  end)
end)

support.describe("a saved table", "csv", function()
  it("has its dates, text and booleans back", function()
    local text = 'day,at,sky,wet,n\n2024-02-29,1969-12-31T23:59:59.500Z,"a, b",true,1.5\nnan,nan,,false,nan\n'
    assert.equal(text, kerf.encode(kerf.decode(text, "csv", { named = true }), "csv", { dates = { 1, "at" } }))
    kerf.save(support.path "t.csv", kerf.decode(text, "csv", { named = true }))
    assert.equal(text, support.read "t.csv")
    assert.equal("a,b\n1,x\n", kerf.encode({ b = { "x" }, a = { 1 } }, "csv"))
    support.refuses('column "b" has 2 rows, but the first has 1', kerf.encode, { a = { 1 }, b = { "x", "y" } }, "csv")
    support.refuses('row 2 of column "a" must be text', kerf.encode, { a = { "x", 2 } }, "csv")
  end)

  it("has each day of four centuries as os.date does #posix", function()
    local days = kerf.range(-70000, 76097, 97) * 86400.0
    local lines = { "t" }
    for i, seconds in ipairs(days:totable()) do
      lines[i + 1] = os.date("!%Y-%m-%d", math.floor(seconds))
    end
    local text = kerf.encode({ t = days }, "csv", { dates = { "t" } })
    assert.equal(table.concat(lines, "\n") .. "\n", text)
    assert.is_true(days:equals(kerf.decode(text, "csv", { named = true }).t))
  end)

  it("keeps text as text in a spreadsheet, even behind an invisible prefix", function()
    for _, prefix in ipairs { "", "\u{feff}", "\u{200b}", "\u{a0}", "\u{202e}", "\t", "\1", "\u{e0020}" } do
      local risky = prefix .. "=1+1"
      local text = prefix ~= "\t" and kerf.encode({ [risky] = { risky } }, "csv")
      if text then assert.matches("^\"?'.*\n\"?'", text) end
      if text then assert.same({ { { risky } }, { risky } }, { table.unpack({ named(text) }, 1, 2) }) end
      support.refuses("as a formula", kerf.encode, { a = { "x;" .. risky } }, "csv")
    end
    assert.equal('a\n"Hi, @bob (again)"\n', kerf.encode({ a = { "Hi, @bob (again)" } }, "csv"))
    assert.equal("a\n=1\n", kerf.encode({ a = { "=1" } }, "csv", { guard = false }))
    assert.equal(",a\n1,1\n", kerf.encode(kerf.ones { 1, 2 }, "csv", { columns = { "", "a" } }))
  end)

  it("reads back the same, however it starts and whatever its marks", function()
    local tables = { { { 1.5 }, { 2.5 } }, { { 1.234 }, { -5.678 } }, { { 1.234, 5 } }, { { 2020, 2021 }, { 1, 2 } },
      { { 0, 1, 2 }, { 0.5, 1.5, 2.5 } }, { { 1, 5 }, { 2, 5 } } }
    local styles = { {}, { decimal = "," }, { delimiter = ";" }, { delimiter = "\t" },
      { delimiter = "\t", decimal = "," } }
    for _, rows in ipairs(tables) do
      for _, format in ipairs { "csv", "tsv", "txt" } do
        for _, options in ipairs(styles) do
          local tensor = kerf.tensor(rows, "f64")
          support.assert_equal(tensor, kerf.decode(kerf.encode(tensor, format, options), format))
        end
      end
    end
  end)

  it("takes a long name in linear time", function()
    local name = (",-"):rep(200000)
    assert.same({ name }, (select(2, named(kerf.encode(kerf.ones { 1 }, "csv", { columns = { name } })))))
  end)
end)
