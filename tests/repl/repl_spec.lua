local complete = require "kerf.repl.complete"
local display = require "kerf.repl.display"
local kerf = require "kerf"
local support = require "tests.repl.support"

local function prints(output, input, status) assert.same({ output, status or 0 }, { support.pipe(input) }) end

support.describe("the REPL on a pipe", "npy", function()
  it("prints values, and keeps the last in _", function()
    prints("3\n30\n1\tnil\tx\ni64[2]\n  1  2\n", "1 + 2\n_ * 10\nx = 5\n1, nil, 'x'\nkerf.range(1, 2)")
  end)

  it("prints nothing after a semicolon", function() prints("", "kerf.zeros { 2 };\n1 + 1;\n") end)

  it("adds nothing to what io.write prints", function() prints("a", "io.write 'a'") end)

  it("joins the lines of an entry", function()
    prints("3\na\nb\n{ 1, 2 }\n", "1 +\n2\nf = function() -- a note\nreturn [[a\nb]]\nend\nf()\n{ 1,\n2 }\n")
  end)

  it("reads text from Windows", function() prints("2\n", "\u{FEFF}x = 1 +\r\n1\r\nx\r\n") end)

  it("keeps locals, as the very variables that closures hold", function()
    prints("2\tnil\n", "local n = 0; local function add() n = n + 1 end\nadd()\nadd()\nn, _G.n\n")
    prints("1\t2\n", "local x = 1\nfunction old() return x end\nlocal x = x + 1\nold(), x\n")
    prints("1\n2\n", "local a = 2; return (function() return 1 end)()\na\n")
    prints("5\tnil\tnil\n", "y = 3\nlocal k <const> = 5; local y\ndo local inner = 1 end\nk, y, inner\n")
  end)

  it("keeps more locals than one function can have", function()
    local lines = {}
    for i = 1, 300 do
      lines[i] = ("local v%d = %d\n"):format(i, i)
    end
    prints("301\n", table.concat(lines) .. "v1 + v300\n")
  end)

  it(
    "reports each error in one line, goes on, and fails at the end",
    function()
      prints(
        "stdin:1: unexpected symbol near '*'\nstdin:2: a b\nstdin:3: { code = 1 }\nstdin:4: module 'absent' not found\n"
          .. "stdin:5: unfinished string near <eof>\n7\nstdin:7: 'end' expected near <eof>\n",
        "1 + * 2\nerror 'a\\nb'\nerror { code = 1 }\nrequire 'absent'\nx = 'open\n7\nif x then",
        1
      )
    end
  )

  it("gives no place inside the REPL itself", function()
    prints("stdin:1: describe: needs a tensor with data, not a spec\n", "kerf.spec 'u8[2]':describe()", 1)
  end)

  it("prints after an equals sign", function() prints("2\n3\n", "=1+1\n = 1 +\n2\n") end)

  it("joins a chain of methods that goes on in the next lines", function()
    prints("i64[2]\n  3  7\n", "x = kerf.range(1, 4)\n  :reshape { 2, 2 }\n  -- by rows\n:sum(2)\nx\n")
    prints("6\n-2\n0.5\n", "2\n  * 3\n  -2\n.5\n")
    prints("-1 a\n", "line = io.read()\n-1 a\nline\n")
  end)

  it("answers a line before the next one comes", function()
    local output =
      support.command "mkfifo answers; { echo 6 \\* 7; head -n 1 answers >seen; } | kerf >answers; cat seen"
    assert.equal("42\n", output)
  end)

  it("shows the calls that led to an error in a function", function()
    local separator = package.config:sub(1, 1)
    support.write("tools.lua", "return function(f)\n  f()\nend")
    prints(
      ("stdin:7: no\n  in check: error 'no'\n  called from .%stools.lua:2\n  in run: tools(check)\n"):format(separator),
      "function check()\n  error 'no'\nend tools = require 'tools'\nrun = function()\n  tools(check)\nend\nrun()",
      1
    )
    prints("stdin:1: no\n  in line 2: error 'no'\n", "do\n  error 'no'\nend", 1)
    assert.matches("stack overflow\n  in f: function f%(%) f%(%) end\n$", (support.pipe "function f() f() end\nf()"))
  end)

  it("times a function, and gives its results", function()
    assert.matches(
      "^[%d.e+]+ %S*s, 1 allocation\n3.0\tx\n$",
      (support.pipe "time(function() return kerf.ones({ 3 }):sum(), 'x' end)")
    )
    assert.matches("%(median of 5; best .*\n5\n$", (support.pipe "n = 0; time(function() n = n + 1 end, 5)\nn"))
    prints("stdin:1: time: needs a function to call, as in time(function() return t:sum() end)\n", "time(5)", 1)
  end)

  it("abbreviates nothing", function()
    for _, shape in ipairs { "{ 40000 }", "{ 400, 100 }", "{ 2, 20000 }", "{ 50, 8, 100 }" } do
      local count = 0
      for number in support.pipe("kerf.range(1, 40000):reshape " .. shape):gsub("%w*%b[]", ""):gmatch "%S+" do
        count = count + 1
        assert(tonumber(number) == count, shape)
      end
      assert.equal(40000, count)
    end
    prints(("x"):rep(30000) .. "\n", "('x'):rep(30000)")
    assert.matches("\n  50 +50\n", (support.pipe "kerf.range(1, 100):totable()"))
    assert.matches("\n  50 +i64%[%]  50\n", (support.pipe "kerf.range(1, 100):unstack()"))
    prints("{ self = { ... } }\n", "x = {}; x.self = x\nx")
  end)

  it("leaves on exit", function() prints("1\n", "1\nexit\n2\n") end)

  it("has the file in t and its details in details", function()
    if not kerf.features().csv then return pending "needs CSV" end
    support.write("table.csv", "a,b\n1,2\n")
    assert.equal('3.0\t{ "a", "b" }\n', (support.pipe("t:sum(), details.columns", "table.csv")))
  end)
end)

describe("a value in the REPL", function()
  local function shown(value) return display.values { value, n = 1 } end

  it("is a listing, for a table of tensors", function()
    local layers = { ["w.10"] = kerf.ones({ 2, 2 }, "f32"), ["w.9"] = kerf.range(1, 1000) }
    assert.equal(
      "2 tensors, 8.0 kB\n  w.9   i64[1000]  1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 ...\n  w.10  f32[2, 2]  1 1 1 1",
      shown(layers)
    )
  end)

  it("is bounded", function()
    local cycle, long = {}, {}
    cycle.self, cycle[cycle] = cycle, cycle
    for i = 1, 10000 do
      long[i] = { ("x"):rep(100) }
    end
    for _, value in ipairs { cycle, long, ("line\n"):rep(1e5), ("x"):rep(1e6) } do
      assert.is_true(#shown(value) < 21000)
    end
  end)

  it(
    "is the ends of a long list",
    function()
      assert.matches("^a table of 5000 values\n  1 +1\n.*\n  5000  5000$", shown(kerf.range(1, 5000):totable()))
    end
  )

  it("never holds a terminal's escapes", function()
    local name = "\27]0;title\7\u{9B}2J\r"
    for _, value in ipairs { name, { name }, { [name] = 1 }, { [name] = kerf.zeros { 1 } } } do
      assert.matches("\\x1B]0;title\\x07\\xC2\\x9B2J\\x0D", shown(value), 1, true)
    end
  end)
end)

describe("completion", function()
  local trap = setmetatable({}, { __index = function() error "ran the user's code" end })
  local variables = { image = kerf.zeros { 2 }, model = { ["layer.1"] = kerf.zeros { 1 }, bias = 1 }, trap = trap }
  variables.name, variables.generator, variables.kerf = "text", kerf.random(1), kerf
  local locals = {}
  for name, value in pairs(variables) do
    locals[name] = function() return value end
  end

  for line, addition in pairs {
    ["x = ima"] = "ge",
    ["func"] = "tion",
    ["kerf.lins"] = "pace",
    ["kerf.insp"] = "ect",
    ["kerf.cuda.av"] = "ailable",
    ["image:resh"] = "ape",
    ["help(image.spl"] = "it",
    ["image:split(2)[1]:desc"] = "ribe",
    ['image["1:1"]:fla'] = "tten",
    ['model["la'] = 'yer.1"]',
    ['model["layer.1"]:desc'] = "ribe",
    ["model.b"] = "ias",
    ["name:upp"] = "er",
    ["'a'..ima"] = "ge",
    ["generator:perm"] = "utation",
    ['help "rearr'] = 'ange"',
    ["io.open('lua/bi"] = "n/",
    ["f('\\'', 'lua/bin/k"] = "erf'",
    ["image:sum(1, { keep"] = "dims = ",
    ["image:split({ 1, 1 }, 1, { copy = f(1), na"] = "mes = ",
    ["kerf.load('a{.npy', { mm"] = "ap = ",
    ["image:add(1, { o"] = "ut = ",
    ["plot(image, { kind = 'sc"] = "atter'",
    ["kerf.concat { ima"] = "ge",
    ["trap.anything.mo"] = "",
    ["nothing_here.x"] = "",
  } do
    it(line, function() assert.same({ addition }, { complete.line(line, locals, 80) }) end)
  end
end)
