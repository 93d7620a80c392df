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
