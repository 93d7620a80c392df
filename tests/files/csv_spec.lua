local kerf = require "kerf"
local support = require "tests.files.support"

local NAN = "nan"

-- The rows, with NaN as a string so that it compares equal, and the names.
local function read(text, options, format)
  local tensor, details = kerf.decode(text, format or "csv", options)
  local rows = tensor:totable()
  for _, row in ipairs(rows) do
    for column, value in ipairs(row) do
      if value ~= value then row[column] = NAN end
    end
  end
  return rows, details.columns
end

local function refuses(reason, text, options) return support.refuses(reason, kerf.decode, text, "csv", options) end

local function utf16(text) return "\xFF\xFE" .. text:gsub(".", "%0\0") end

support.describe("reading CSV", "csv", function()
  local ROWS = { { 1.5, -2 }, { 30, 0.25 } }

  for name, text in pairs {
    ["commas"] = "x,y\n1.5,-2\n30,0.25\n",
    ["semicolons"] = "x;y\n1.5;-2\n30;0.25\n",
    ["tabs"] = "x\ty\n1.5\t-2\n30\t0.25\n",
    ["decimal commas"] = "x;y\n1,5;-2\n30;0,25\n",
    ["quoted decimal commas"] = 'x,y\n"1,5",-2\n30,"0,25"\n',
    ["a byte order mark"] = '\xEF\xBB\xBF"x",y\n1.5,-2\n30,0.25\n',
    ["UTF-16"] = utf16 "x\ty\r\n1.5\t-2\r\n30\t0.25\r\n",
    ["CRLF and no last line end"] = "x,y\r\n1.5,-2\r\n30,0.25",
    ["CR alone"] = "x,y\r1.5,-2\r30,0.25\r",
    ["quotes"] = '"x","y"\n"1.5","-2"\n"30","0.25"\n',
    ["spaces round cells"] = ' x , "y" \n 1.5,\t-2 \n" 30 ",\xC2\xA00.25\n',
    ["blank rows"] = '\n\nx,y\n\n1.5,-2\n,\n \n"",""\n30,0.25\n\n',
    ["a title"] = "Readings\n\nx,y\n1.5,-2\n30,0.25\n",
    ["titles as a spreadsheet pads them"] = '"Readings, 2024";\nSite 7;\n;\nx;y\n1,5;-2\n30;0,25\n',
    ["a title with a comma"] = "Readings, by site\n\nx,y\n1.5,-2\n30,0.25\n",
    ["empty columns at the end"] = "x,y,,\n1.5,-2,,\n30,0.25,,\n",
    ["comments"] = "# made by a logger\n# x,y\n1.5,-2\n# paused, then\n#resumed\n30,0.25\n",
    ["Excel's sep= line"] = "sep=;\nx;y\n1,5;-2\n30;0,25\n",
    ["other spellings of numbers"] = "x,y\n+15E-1,\xE2\x88\x922.\n030,.25\n",
  } do
    it("takes " .. name, function() assert.same({ ROWS, { "x", "y" } }, { read(text) }) end)
  end

  it("needs no header", function()
    assert.same({ ROWS }, { read "1.5,-2\n30,0.25\n" })
    assert.same({ ROWS }, { read "Readings\n\n1,5;-2\n30;0,25\n" })
    assert.same({ { { 7 } } }, { read "7" })
    assert.same({ { { 1.5 }, { 2.5 } } }, { read("1,5\n2,5\n", nil, "tsv") })
  end)

  it("reads a header alone as no rows", function()
    assert.equal("f64[0, 2]", tostring(kerf.decode("x,y\n", "csv"):spec()))
    refuses("it has no rows", "\n,\n")
  end)

  it("reads empty cells and NA as NaN", function()
    assert.same({ { NAN, 1, NAN }, { NAN, NAN, -math.huge } }, (read "a,b,c\n,1,NA\n#N/A,nan,-Inf\n"))
    assert.same({ { NAN, 1 }, { 2, 3 } }, (read "NA,1\n2,3\n"))
    assert.same({ { 1, NAN }, { 2, 3 }, { NAN, 4 } }, (read "1,\n2,3\n,4\n"))
  end)

  it("reads a single column, whose missing values are quoted", function()
    assert.same({ { { NAN }, { 1 }, { NAN } }, { "x" } }, { read 'x\n""\n\n1\n \n""\n' })
    assert.same({ { { 1 }, { 2 } }, { "x" } }, { read "x,\n1,\n,\n2,\n" })
  end)

  it("asks whether a last row of totals is data", function()
    local text = "town,n\nAyr,1\nEly,2\nTotal:,3\n\n"
    refuses('line 4, "Total:", may be a summary and not data; pass { lines = { 2, 3 } }', text, { columns = { 2 } })
    assert.same({ { 1 }, { 2 } }, (read(text, { columns = { 2 }, lines = { 2, 3 } })))
    assert.equal(3, #read(text, { columns = { 2 }, lines = { 2, 4 } }))
    assert.equal(4, #read("sex,n\nF,1\nTotal,2\nF,3\nTotal,4\n", { columns = { 2 } }))
  end)

  it("picks columns by name, in any case, or by position", function()
    local text = 'when,Note,t,rh\n2024-01-02,"a ""b"",\nc",20.5,40\n2024-01-03,,21,41\n'
    assert.same({ { { 40, 20.5 }, { 41, 21 } }, { "rh", "t" } }, { read(text, { columns = { "RH", 3 } }) })
    assert.same({ { 40 }, { 41 } }, (read(text, { columns = { -1 } })))
    refuses('no column "temp", only "when", "Note", "t", "rh"', text, { columns = { "temp" } })
    refuses("no column 5: there are 4", text, { columns = { 5 } })
    refuses('several columns are named "a"', "a,a\n1,2\n", { columns = { "a" } })
  end)

  it("gives the line and name of a text or date column, and mentions columns", function()
    local message = refuses('line 3, column 1 ("when"): "2024-01-02" is not a number', "T\nwhen,t\n2024-01-02,1\n")
    assert.matches("columns = ", message)
    refuses('line 4, column 2 ("t"): "broken"', 'note,t\n"two\r\nlines",1\nx,broken\n', { columns = { "t" } })
    refuses('"01.02.2024" is not a number', "day;t\n01.02.2024;1\n")
    refuses('"-" is not a number', "a,b\n-,2\n3,4\n")
    refuses('"#REF!" is not a number', "a\n1\n#REF!\n")
    refuses('"12%" is not a number', "a,b\n1,2\n3,12%\n")
  end)

  it("never drops a first row of data that has a fault", function()
    refuses("line 1", "1,oops,3\n4,5,6\n7,8,9\n")
    refuses('line 2, column 1 ("a"): "s"', "a,b\ns,m\n1,2\n")
    assert.same({ { { 1, 2 } }, { "a", "b" } }, { read("a,b\ns,m\n1,2\n", { lines = { 3 } }) })
  end)

  it("refuses rows of another length, and a quote left open", function()
    refuses("line 3 has 1 cell, but the table has 2", "a,b\n1,2\n3\n4,5\n")
    refuses("line 3 has 3 cells", "a,b\n1,2\n3,4,5\n6,7\n")
    refuses("line 3: a quote is never closed", 'a,b\n1,2\n3,"4\n5,6\n')
    assert.same({ { 1, 2 } }, (read("a,b\n1,2\nTotal\n", { lines = { 2, 2 } })))
  end)

  it("takes thousands marks where they can mean nothing else", function()
    assert.same({ { 1234.5, 1000 }, { 1234567, 2 } }, (read 'a,b\n"1,234.5","1,000"\n"1,234,567",2\n'))
    assert.same({ { 1234.5, 1000 } }, (read "a;b\n1.234,5;1.000\n"))
    assert.same({ { 1234.5, 12000 } }, (read "a;b\n1\xC2\xA0234,5;12'000\n"))
  end)

  it("asks rather than guess what a mark means", function()
    refuses('line 2, column 1 ("a"): "1,234" may be a fraction or a number of thousands', 'a,b\n"1,234",5\n')
    refuses('"1.234" may be a fraction', "a;b\n1.234;5\n")
    refuses('has "1.5", but line 3', "a;b\n1.5;5\n2,5;6\n")
    refuses("may name one column with decimal commas", "value\n1,5\n2,5\n")
    assert.same({ { 1234, 5 } }, (read("a;b\n1.234;5\n", { decimal = "," })))
    assert.same({ { 1.234, 5 } }, (read("a;b\n1.234;5\n", { decimal = "." })))
  end)

  it("asks whether a row of years or of column numbers is the header", function()
    refuses("numbers that pandas gives", "0,1,2\n0.5,1.0,2.5\n")
    assert.same({ { { 0, 0.5, 1 } }, { "", "0", "1" } }, { read ",0,1\n0,0.5,1.0\n" })
    assert.equal(2, #read "0,1,2\n3,4,5\n")
    local text = "2020,2021,2022\n1,2,3\n"
    refuses("looks like a list of years", text)
    assert.same({ { { 1, 2, 3 } }, { "2020", "2021", "2022" } }, { read(text, { header = true }) })
    assert.equal(2, #read(text, { header = false }))
  end)

  it("takes another delimiter when told", function()
    refuses('pass { delimiter = " " }', "1 2\n3 4\n")
    assert.same({ { 1, 2 }, { 3, 4 } }, (read("  1   2\n 3 4 \n", { delimiter = " " })))
  end)

  it("stores each dtype exactly, or says why it can't", function()
    assert.same({ { math.maxinteger, math.mininteger, 1200 } },
      (read("9223372036854775807,-9223372036854775808,1.2e3", { dtype = "i64" })))
    assert.same({ { -1 } }, (read("18446744073709551615", { dtype = "u64" })))
    assert.same({ { true, false, true } }, (read("TRUE,false,1", { dtype = "bool" })))
    assert.equal("f16[1, 1]", tostring(kerf.decode("0.5", "csv", { dtype = "float16" }):spec()))
    refuses('"256" is outside the range of u8', "255,256", { dtype = "u8" })
    refuses('"-1" is outside', "-1", { dtype = "u8" })
    refuses('"1.5" is not a whole number', "1.5", { dtype = "i32" })
    refuses("a missing value can't be stored in i32", "1,\n2,3", { dtype = "i32" })
    refuses("outside the range of f32", "1e39", { dtype = "f32" })
    refuses("outside the range of f16", "70000", { dtype = "f16" })
  end)

  it("rounds as strtod does", function()
    math.randomseed(6)
    local cells = { "9007199254740993", "9007199254740993." .. ("0"):rep(900) .. "1", "4.9e-324", "1e23", "2e-400" }
    for i = #cells + 1, 20000 do
      local value = math.random() * 10.0 ^ math.random(i % 4 == 0 and -300 or -20, i % 4 == 0 and 300 or 20)
      cells[i] = ("%." .. math.random(0, 20) .. (i % 3 == 0 and "f" or "e")):format(value)
    end
    local tensor = kerf.decode(table.concat(cells, "\n"), "csv")
    for i, cell in ipairs(cells) do
      local expected = tonumber(cell:find "[.e]" and cell or cell .. ".0")
      if tensor:get(i, 1) ~= expected then assert.equal(cell, ("%.17g"):format(tensor:get(i, 1))) end
    end
  end)

  it("takes lines from anywhere, under the header at the top or the one given", function()
    local text = "a,b\n" .. ("1,2\n"):rep(1000) .. "\nc,d\n" .. ("3,4\n"):rep(1000) .. "5,6\n"
    assert.same({ { { 1, 2 } }, { "a", "b" } }, { read(text, { lines = { 900, 900 } }) })
    assert.same({ { { 5, 6 } }, { "c", "d" } }, { read(text, { header = 1003, lines = { 2004 } }) })
    assert.equal(1001, #read(text, { header = 1003 }))
    assert.same({ { { 3, 4 } } }, { read("1,2\n3,4\n", { lines = { 2 } }) })
    assert.same({ { { 3, 4 } }, { "1", "2" } }, { read("1,2\n3,4\n", { header = true, lines = { 2 } }) })
  end)

  it("reads a very wide table", function()
    local tensor, details = kerf.decode(("c,"):rep(50000) .. "last\n" .. ("1,"):rep(50000) .. "2\n", "csv")
    assert.same({ 50001, 2, "last" }, { tensor:size(2), tensor:get(1, -1), details.columns[50001] })
  end)

  it("notices what changes far down the file", function()
    local start = "a,b,\n" .. ("1,2,\n"):rep(20000)
    assert.same({ 1, 2, 3 }, kerf.decode(start .. "1,2,3\n", "csv")[-1]:totable())
    refuses("line 20002, column 2", start .. "1,x,\n")
  end)

  it("refuses binary data, a cell or a row past the limit, and a table that the file can't fill", function()
    refuses("NUL bytes", "1\0,2")
    refuses("line 2 has a cell longer than the limit of 1000 bytes", 'a\n"' .. ("1"):rep(100000) .. '"',
      { max_header = 1000 })
    refuses("line 2 has more than the 2097152 columns", "a\n1" .. (","):rep(2097152))
    local before = kerf.memory().peak
    refuses("has 1 cell", ("a,"):rep(9999) .. "a\n" .. ("1\n"):rep(100000), { header = 1 })
    assert.equal(before, kerf.memory().peak)
  end)
end)

support.describe("writing CSV", "csv", function()
  it("writes short numbers, with the delimiter and mark asked for", function()
    local tensor = kerf.tensor({ { 0.1, -2 }, { 0 / 0, 1e20 } }, "f32")
    assert.equal("x,y\n0.1,-2\nnan,1e+20\n", kerf.encode(tensor, "csv", { columns = { "x", "y" } }))
    assert.equal("0,1;-2\nnan;1e+20\n", kerf.encode(tensor, "csv", { decimal = "," }))
    assert.equal("0.1\t-2\nnan\t1e+20\n", kerf.encode(tensor, "tsv"))
    assert.equal("0.1\n-2\n", kerf.encode(tensor[1], "csv"))
    local thirds = kerf.tensor { 1 / 3, -100 / 3, 1 / 3000, 1 / 30000, 0.1 + 0.2, 2.0 ^ 60, 5e-324, -1 / 0, -0.0 }
    local text = "0.3333333333333333 -33.333333333333336 0.0003333333333333333 3.3333333333333335e-05 "
      .. "0.30000000000000004 1.152921504606847e+18 4.94065645841247e-324 -inf -0\n"
    assert.equal(text, kerf.encode(thirds:unsqueeze(1), "csv", { delimiter = " " }))
    support.refuses("reshape it", kerf.encode, tensor:unsqueeze(1), "csv")
    support.refuses("1 names for 2 columns", kerf.encode, tensor, "csv", { columns = { "x" } })
  end)

  it("reads back the same elements in every dtype", function()
    math.randomseed(2)
    local bytes = {}
    for i = 1, 24000 do
      -- Without this bit, no float is infinite or NaN.
      bytes[i] = string.char(math.random(0, 255) & (i % 2 == 0 and 0xEF or 0xFF))
    end
    for _, dtype in ipairs(support.DTYPES) do
      local tensor = dtype == "bool" and support.sample({ 9, 3 }, dtype)
        or kerf.frombytes(table.concat(bytes), { 64000 // tonumber(dtype:match "%d+"), 3 }, dtype)
      support.assert_equal(tensor, kerf.decode(kerf.encode(tensor, "csv"), "csv", { dtype = dtype }))
    end
  end)

  it("writes floats of every usual size so that strtod reads them back", function()
    math.randomseed(3)
    local values = {}
    for i = 1, 20000 do
      local power = 10.0 ^ (i % 41 - 20)
      values[i] = i <= 123 and power * (1 + (i % 3 - 1) * 2 ^ -52) or (math.random() - 0.5) * power
    end
    local count = 0
    for cell in kerf.encode(kerf.tensor(values), "csv"):gmatch "[^\n]+" do
      count = count + 1
      if tonumber(cell) ~= values[count] then assert.equal(("%.17g"):format(values[count]), cell) end
    end
    assert.equal(#values, count)
  end)

  it("writes names that a spreadsheet keeps as text, and reads them back", function()
    local names = { "=1+1", "@x", "-a", "+b", "007", "1/2", "'q", 'a "b", c', "NA", "plain" }
    local text = kerf.encode(kerf.zeros { 1, #names }, "csv", { columns = names })
    assert.equal([['=1+1,'@x,'-a,'+b,'007,'1/2,''q,"a ""b"", c",'NA,plain]], text:match "[^\n]*")
    assert.same(names, select(2, read(text)))
    support.refuses("as a formula", kerf.encode, kerf.zeros { 1 }, "csv", { columns = { "a;=1+1" } })
  end)

  it("is the same under a locale with decimal commas and its own order of names #native", function()
    local _, made = support.shell(("localedef -i tr_TR -f ISO-8859-9 '%s'"):format(support.path "tr"))
    if not made then return pending "the locales package is not installed" end
    local code = [[
      assert(os.setlocale "tr" and ("%.1f"):format(0.5) == "0,5")
      local tensor = kerf.decode("ID,y\n0.12345678901234568,2.5e-30\n", "CSV", { columns = { "id", 2 } })
      local outputs = kerf.pipeline({ "f64[1]" }, function(x) return { a = x + 1, B = x + 2 } end)
      local first, second = kerf.zeros { 1 }, kerf.zeros { 1 }
      outputs:into({ first, second }, kerf.zeros { 1 })
      assert("a" < "B" and first[1] == 2 and second[1] == 1, "the locale ordered the outputs")
      io.write(kerf.encode(tensor, "csv"))]]
    local output = support.run(code, ("LOCPATH='%s'"):format(support.path()))
    assert.equal("0.12345678901234568,2.5e-30\n", output)
  end)
end)
