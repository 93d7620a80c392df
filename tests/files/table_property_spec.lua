-- Random tables, written as other programs write them, load right or are refused with advice that works.
local kerf = require "kerf"
local support = require "tests.files.support"

local CASES, SEED = tonumber(os.getenv "KERF_CASES") or 600, tonumber(os.getenv "KERF_SEED") or 12
local NAN = "nan"

local WORDS = { "Ayr", "New York", "x, y", "a;b", '5" nail', '"Big" day', 'The "End"', "two\nlines", "10,20,30",
  "1;2;3", "[1, 2]", "#F00", "é", "it's", "a|b", "tab\there", "C85", "113803", "" }
local AWKWARD = { "=1+1", "'", "''x", " pad ", "007", "NA", "true", "2020-01-01", "# x", "Total",
  "-", "\u{feff}x", "", "1,5" }
local NAMES = { "id", "name", "mass, kg", "x y", "2nd", "Größe", 'the "z"', "a.b", "n;m" }
local TITLES = { "Readings", "Readings, by site", "Export of 2024-01-05", "Table 3" }

local function pick(list) return list[math.random(#list)] end
local function chance(odds) return math.random() < odds end

local MAKERS = {
  number = function() return chance(0.15) and NAN or math.random(-4000, 4000) / pick { 1, 4, 100 } end,
  whole = function() return math.random(0, 500) end,
  date = function() return math.random(0, 20000) * 86400 end,
  bool = function() return chance(0.5) end,
}

-- Each column has a value of its kind in its first two rows, which is what tells a reader that kind.
local function random_table(words)
  local model, count, start = { names = {}, kinds = {} }, math.random(2, 9), math.random(#NAMES)
  for i = 1, math.random(5) do
    local kind, column = pick { "number", "number", "whole", "text", "text", "date", "bool" }, {}
    for row = 1, count do
      column[row] = kind == "text" and pick(words) or kind ~= "text" and MAKERS[kind]()
    end
    if kind == "number" then column[math.random(2)] = 0.25 end
    if kind == "text" and words == WORDS then column[math.random(2)] = "Ely" end
    model[i], model.kinds[i], model.names[i] = column, kind, NAMES[(start + i) % #NAMES + 1]
  end
  return model
end

local function quote(text, escape) return '"' .. text:gsub('"', escape or '""') .. '"' end

local function spell(value, kind, style, delimiter)
  if kind == "text" then
    local is_special = value:find '["\n]' or value:find(delimiter, 1, true)
    return (style.quotes_all or is_special) and quote(value, style.escape) or value
  end
  if value == NAN then return style.missing or "" end
  if kind == "date" then return os.date("!%Y-%m-%d", value) end
  if kind == "bool" then return (style.booleans or { "TRUE", "FALSE" })[value and 1 or 2] end
  return (("%.15g"):format(value):gsub("%.", delimiter == ";" and style.decimal or "."))
end

local STYLES = {
  { name = "pandas", booleans = { "True", "False" }, index = { true, false } },
  { name = "write.csv", quotes_all = true, missing = "NA", decimal = ",", index = { true, false } },
  { name = "write.table", quotes_all = true, missing = "NA", escape = '\\"', index = { true }, short_header = true },
  { name = "Excel", decimal = ",", index = { false }, pads = true, line_end = "\r\n" },
}

-- Returns the model, its text and format, the line of its header, the columns before its own, and the delimiter.
local function write(model, style)
  local delimiter, has_index, lines = pick { ",", ",", ";", "\t" }, pick(style.index), {}
  -- In one column no delimiter shows, so only the extension can tell it.
  local is_single = #model == 1 and not has_index
  if is_single and delimiter == ";" then delimiter = "," end
  local padding = style.pads and delimiter:rep(#model - 1) or ""
  if chance(0.3) then
    lines[1] = (style.pads and spell(pick(TITLES), "text", style, delimiter) or pick(TITLES)) .. padding
    -- Directly above nothing but text, a title can't be told from a header.
    lines[2] = (chance(0.6) or not table.concat(model.kinds):gsub("text", ""):find ".") and padding or nil
  end
  local header = #lines + 1
  for row = 0, #model[1] do
    local cells = {}
    if has_index and row > 0 then cells[1] = style.quotes_all and quote(tostring(row)) or tostring(row - 1) end
    if has_index and row == 0 and not style.short_header then cells[1] = spell("", "text", style, delimiter) end
    for i, column in ipairs(model) do
      local value = row == 0 and model.names[i] or column[row]
      cells[#cells + 1] = spell(value, row == 0 and "text" or model.kinds[i], style, delimiter)
    end
    lines[#lines + 1] = table.concat(cells, delimiter)
    if lines[#lines]:find '^[,;\t"]*$' then return write(random_table(WORDS), style) end
    if row > 0 and chance(0.05) then lines[#lines + 1] = padding end
  end
  local ending = style.line_end or "\n"
  local text = (style.pads and "\u{feff}" or "") .. table.concat(lines, ending) .. ending
  local format = delimiter == "\t" and (is_single or chance(0.5)) and "tsv" or "csv"
  return model, text, format, header, has_index and 1 or 0, delimiter
end

local function check_columns(model, columns, details, shift, text)
  local got = { names = { table.unpack(details.columns or {}, shift + 1) }, kinds = model.kinds }
  for i = 1, #columns - shift do
    got[i] = kerf.type(columns[i + shift]) and columns[i + shift]:totable() or columns[i + shift]
    for row, value in ipairs(got[i]) do
      if value ~= value then got[i][row] = NAN end
    end
  end
  assert.same(model, got, "the table is:\n" .. text)
end

support.describe("random tables", "csv", function()
  it("load right as pandas, R and Excel write them, or are refused with advice that works", function()
    math.randomseed(SEED)
    local refused = 0
    for _ = 1, CASES do
      local model, text, format, header, shift, delimiter = write(random_table(WORDS), pick(STYLES))
      local options = { named = true }
      local ok, columns, details = pcall(kerf.decode, text, format, options)
      refused = refused + (ok and 0 or 1)
      for _ = 1, ok and 0 or 2 do
        if not ok then
          assert.matches("line %d+", columns)
          if columns:find("{ header = " .. header .. " }", 1, true) then options.header = header end
          if columns:find "delimiter" then options.delimiter = delimiter end
          ok, columns, details = pcall(kerf.decode, text, format, options)
        end
      end
      assert(ok, tostring(columns) .. "\n" .. text)
      check_columns(model, columns, details, shift, text)
    end
    assert(refused < CASES * 0.05, refused .. " were refused")
  end)

  it("read back the same once saved, whole or in batches", function()
    math.randomseed(SEED)
    for case = 1, CASES / 2 do
      local model, columns, dates = random_table(chance(0.5) and WORDS or AWKWARD), {}, {}
      for i, kind in ipairs(model.kinds) do
        local values = {}
        for row, value in ipairs(model[i]) do
          values[row] = value == NAN and kind ~= "text" and 0 / 0 or value
        end
        columns[i], dates[#dates + 1] = values, kind == "date" and i or nil
        if chance(0.2) then model.names[i] = pick(AWKWARD) end
      end
      local format = pick { "csv", "tsv", "txt" }
      local options = { columns = model.names, dates = dates, decimal = pick { ".", ".", "," } }
      local text = kerf.encode(columns, format, options)
      local loaded, details = kerf.decode(text, format, { named = true })
      check_columns(model, loaded, details, 0, text)
      if case % 5 == 0 then
        local joined = {}
        for batch in kerf.reader(support.write("t." .. format, text), { named = true, rows = math.random(3) }) do
          for i, part in ipairs(batch) do
            local list = kerf.type(part) and part:totable() or part
            joined[i] = table.move(list, 1, #list, #(joined[i] or {}) + 1, joined[i] or {})
          end
        end
        check_columns(model, joined, details, 0, text)
      end
    end
  end)
end)
