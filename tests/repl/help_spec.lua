local entries = require "kerf.help.entries"
local help = require "kerf.help"
local kerf = require "kerf"
local support = require "tests.repl.support"

describe("help", function()
  it("finds an entry by its function or by its name", function()
    local text = help.text(kerf.zeros({ 1 }).split)
    assert.matches("^t:split%(sizes %[, axis %[, options%]%]%)\n.*%.names .*kerf%.range%(1, 6%):split%(3%)", text)
    assert.equal(text, help.text "t:split")
    assert.equal(text, help.text("Split()"):sub(1, #text))
  end)

  it("searches for any other word", function()
    assert.matches("views +tiles", help.text "sprite")
    assert.matches("^Nothing mentions", help.text "%[")
    assert.matches("not part of kerf", help.text(print))
  end)

  it("lists a value's methods, a section's, and the sections", function()
    assert.matches("^making +random:uniform random:normal", help.text(kerf.random(1)))
    assert.matches("^Files\n.*kerf%.load", help.text "files")
    assert.matches('help "views"', tostring(help), 1, true)
  end)
end)

describe("the definitions", function()
  local documented = {}
  for _, entry in ipairs(entries.all()) do
    documented[entry.name] = entry
  end

  it("cover every public function and method", function()
    local missing = {}
    local function expect(prefix, functions)
      for name, value in pairs(functions) do
        if type(value) == "function" and not name:find "^_" and not documented[prefix .. name] then
          missing[#missing + 1] = prefix .. name
        end
      end
    end
    for _, name in ipairs(kerf.methods()) do
      expect("t:", { [name] = kerf.zeros({})[name] })
    end
    expect("kerf.", kerf)
    expect("kerf.", require "kerf.io")
    expect("kerf.cuda.", kerf.cuda)
    expect("audio.", require "kerf.audio")
    expect("picture.", require "kerf.picture")
    for name, functions in pairs(require "kerf.compat") do
      expect(name .. ".", functions)
    end
    assert.same({}, missing)
  end)

  it("describe only functions that exist, each with an example", function()
    for name, entry in pairs(documented) do
      assert.is_function(help.function_named(name), name)
      assert.is_true(#entry.prose > 0 and #entry.example > 0, name)
    end
  end)

  -- Every call names the options that it takes when it is given another.
  local function accepted(...)
    local ok, message = pcall(...)
    local listed = not ok and tostring(message):match "unknown option.*" or ""
    listed = listed:match "it takes (.*)" or listed:match "there are (.*)"
    return listed and listed:gsub(" and ", ", "):gmatch "[%w_]+"
  end

  it("have every option that a call takes", function()
    local missing, probed, patched = {}, {}, {}
    local function expect(name, keys)
      for key in keys or function() end do
        probed[name] = true
        missing[name .. " " .. key] = not documented[name].options[key] or nil
      end
    end
    -- The examples supply valid arguments, and the unknown option is tried in each place after them.
    local function spy_on(name, owner)
      local word, first = documented[name].word, name:find ":" and 2 or 1
      local original = owner[word]
      patched[#patched + 1] = { owner, word, original }
      owner[word] = function(...)
        for place = first + 1, probed[name] == nil and 7 or 0 do
          local arguments = { ... }
          arguments[place], probed[name] = { no_such_option = true }, probed[name] or false
          if not probed[name] then expect(name, accepted(original, table.unpack(arguments, 1, place))) end
        end
        return original(...)
      end
    end
    local owners = { t = require("kerf.core").methods, random = debug.getmetatable(kerf.random(1)).__index }
    owners.kerf, owners.audio, owners.picture = kerf, require "kerf.audio", require "kerf.picture"
    -- These sections' examples would change the files, screen or Lua state that other tests use.
    local examples, skipped = {}, { files = true, memory = true, frames = true, pictures = true }
    for _, section in ipairs(entries.sections()) do
      for _, entry in ipairs(not skipped[section.word] and section.entries or {}) do
        local owner = owners[entry.name:match "^(%w+)[.:][%w_]+$"]
        if owner then spy_on(entry.name, owner) end
        examples[#examples + 1] = owner and entry.example or nil
      end
    end
    local globals = setmetatable({ kerf = kerf, audio = owners.audio, print = function() end }, { __index = _G })
    for _, example in ipairs(examples) do
      for _, line in ipairs(example) do
        pcall(load("return " .. line, "=example", "t", globals) or load(line, "=example", "t", globals) or error)
      end
    end
    for _, patch in ipairs(patched) do
      patch[1][patch[2]] = patch[3]
    end

    local formats, unknown = require "kerf.io.formats", { no_such_option = true }
    for format in pairs(formats.ALL) do
      for name, action in pairs { ["kerf.load"] = "load", ["kerf.save"] = "save", ["kerf.reader"] = "batch" } do
        expect(name, accepted(formats.open, format, action, unknown))
      end
    end
    for _, word in ipairs { "show", "hist", "plot", "render", "histogram", "chart" } do
      expect("picture." .. word, accepted(owners.picture[word], kerf.ones { 2 }, unknown))
    end
    expect("kerf.limit", accepted(kerf.limit, unknown, print))
    expect("kerf.settings", accepted(kerf.settings, unknown))
    assert.same({}, missing)
    for _, name in ipairs { "t:sum", "t:split", "random:normal", "kerf.concat", "kerf.save", "picture.chart" } do
      assert.is_true(probed[name], name)
    end
  end)

  it("are what docs/reference.md says", function()
    local file <close> = assert(io.open "docs/reference.md")
    assert(file:read "a" == require "kerf.help.reference", "docs/reference.md is out of date: run `make reference`")
  end)
end)

-- Defines `check`, which accepts a tensor's spec or its values, to 4 digits.
local CHECK = [[
function brief(value, specs)
  if kerf.type(value) == "tensor" then return specs and tostring(value:spec()) or brief(value:totable()) end
  if type(value) ~= "table" then return type(value) == "number" and ("%.4g"):format(value) or tostring(value) end
  local parts = {}
  for i, item in ipairs(value) do parts[i] = brief(item, specs) end
  return "{" .. table.concat(parts, ", ") .. "}"
end
function check(want, value)
  if brief(value) ~= want and brief(value, true) ~= want then error(("got %s, want %s"):format(brief(value), want)) end
end
]]

support.describe("the examples in help", "csv", function()
  it("run, and give the results that they show", function()
    local script = { CHECK }
    for _, entry in ipairs(entries.all()) do
      for _, line in ipairs(entry.example) do
        local code, result = line:match "^(.*) %-%-> (.*)$"
        script[#script + 1] = code and ("check(%q, %s)"):format(result, code) or line
      end
    end
    support.write("examples", table.concat(script, "\n"))
    assert.same({ "", 0 }, { support.command "kerf <examples >/dev/null" })
  end)
end)
