local kerf = require "kerf"
local support = require "tests.repl.support"

local function start(line, ...)
  local terminal = support.terminal(line or "kerf", ...)
  terminal:wait "kerf>$"
  return terminal
end

support.describe("the REPL at a terminal", "npy", function()
  it("greets with the file, and leaves on Ctrl-D", function()
    kerf.save(support.path "data.npy", kerf.range(1, 6):reshape { 2, 3 })
    local terminal <close> = start "kerf data.npy"
    terminal:wait "t = i64%[2, 3%]\n  1  2  3\n  4  5  6\n"
    terminal:enter("error 'no'", "error: no")
    terminal:type "<C-d>"
    terminal:wait "\nstatus 0"
  end)

  it("stops a loop on Ctrl-C, every time, and keeps the session", function()
    local terminal <close> = start()
    terminal:enter("local kept = 41; function spin(n) print(-n) while true do end end return 0", "0")
    terminal:enter("endless = kerf.ones({ 2 }):broadcast { 1 << 50, 2 } return 1", "1")
    for n, loop in ipairs {
      "spin(1)",
      "while true do pcall(spin, 2) end",
      "coroutine.wrap(spin)(3)",
      "print(-4) while true do kerf.ones({ 1000 }):sum() end",
      "print(-5) endless:sum()",
      "print(-6) while true do pcall(endless.describe, endless) end",
      "print(-7) hist(endless)",
    } do
      terminal:type(loop .. "<Enter>")
      terminal:wait("\n%-" .. n .. "$")
      terminal:type "<C-c>"
      terminal:wait("\n%-" .. n .. "\n%^C[-%d\n]*interrupted\nkerf>$")
    end
    terminal:enter("coroutine.wrap(function(n) coroutine.yield(kept + n) end)(1)", "42")
  end)

  it("shows pictures in colour and within the window, unless NO_COLOR is set", function()
    for prefix, escapes in pairs { ["NO_COLOR=1 "] = false, [""] = "38;5;", ["COLORTERM=truecolor "] = "38;2;" } do
      local terminal <close> = support.terminal(prefix .. "kerf -e 'show(kerf.random(1):normal { 200, 900 })'", 40, 12)
      terminal:wait "^f64%[200, 900%]\n.*\nstatus 0$"
      assert.equal(escapes, terminal:screen(true):match "38;%d;" or false)
    end
  end)

  it("works without libedit, and says how to get it", function()
    local terminal <close> = start "LUA_INIT='package.preload[\"kerf.edit\"] = error' kerf"
    terminal:wait "line editing needs"
    terminal:enter("6 * 7", "42")
  end)

  if not pcall(require, "kerf.edit") then return pending "line editing needs libedit" end

  it("edits a line", function()
    local terminal <close> = start()
    terminal:enter("2 + 4<Left><Left><Left><Left>0<C-a>1<End>9<BSpace>0", "160")
    terminal:enter("junk<C-u>#'é€x'<Left><Left><BSpace><Home><DC>", "éx")
    terminal:enter("7 wrong<C-w>* 3", "21")
  end)

  it("recalls entries, whole and in later sessions too", function()
    do
      local terminal <close> = start()
      terminal:type "for i = 1, 2 do<Enter>"
      terminal:wait "\n  %.%.%.$"
      terminal:enter("<Tab>print(i * 11) end", "11\n22")
      terminal:enter("5 * 5", "25")
      terminal:enter("<Up>0", "250")
    end
    local terminal <close> = start()
    terminal:enter("<Up><Up><Up>", "kerf> for i = 1, 2 do print%(i %* 11%) end\n11\n22")
    terminal:enter("<C-r>50<C-e>0", "2500")
  end)

  it("runs a pasted block as one entry, and recalls it so", function()
    local terminal <close> = start()
    terminal:paste "local x = kerf.range(1, 4) -- four\r\n\t:reshape { 2, 2 }\n\t:sum(2)\nx\n\nx:max()\n  - 1\n"
    terminal:wait "%- 1$"
    terminal:enter("", "6")
    terminal:enter("x = 0 return 1", "1")
    terminal:enter("<Up><Up>", "6")
    terminal:paste "print 'never'\nx = = 1"
    terminal:enter("", "x = = 1\nerror: unexpected symbol near '='")
  end)

  it("keeps an entry with a comment as one item of history", function()
    do
      local terminal <close> = start()
      terminal:type "for i = 1, 2 do -- twice<Enter>"
      terminal:wait "\n  %.%.%.$"
      terminal:enter("print(i * 11) end", "11\n22")
    end
    local terminal <close> = start()
    terminal:enter("<Up>", "11\n22")
  end)

  it("takes any text in the C locale", function()
    local terminal <close> = start "LC_ALL=C kerf"
    terminal:enter("'é€', #'é€'", "é€%s+5")
  end)

  it("leaves alone a history that is not a regular file", function()
    local terminal <close> = start "mkfifo -m 644 pipe; KERF_HISTORY=pipe kerf"
    terminal:enter("1 + 1", "2")
    assert.equal("644\n", (support.command "stat -c %a pipe"))
  end)

  it("drops what was typed on Ctrl-C", function()
    local terminal <close> = start()
    terminal:type "if true then<Enter>"
    terminal:wait "\n  %.%.%.$"
    terminal:type "print 'never'"
    terminal:wait "never'$"
    terminal:type "<C-c>"
    terminal:wait "\nkerf>$"
    terminal:enter("1 + 1", "2")
  end)

  it("completes names, methods and paths", function()
    support.command "mkdir 'my data'"
    kerf.save(support.path "my data/weights.npy", kerf.range(1, 3))
    local terminal <close> = start()
    terminal:enter('local vector = ke<Tab>.loa<Tab> "my<Tab>w<Tab> print(1)', "1")
    terminal:enter("vec<Tab>:argma<Tab>()", "3")
    terminal:type "vector:uns<Tab>"
    terminal:wait "\nunsqueeze +unstack\nkerf> vector:uns$"
  end)
end)

support.describe("the command at a terminal", "npy", function()
  it("ends a script's op on Ctrl-C, and lets the script tidy up", function()
    support.write("job.lua", [[
      local _ <close> = setmetatable({}, { __close = function() print "tidy" end })
      local endless = kerf.ones({ 2 }):broadcast { 1 << 50, 2 }
      print "go"
      endless:sum()]])
    local terminal <close> = support.terminal "kerf job.lua"
    terminal:wait "^go$"
    terminal:type "<C-c>"
    terminal:wait "tidy\nkerf: job.lua:4: sum: cancelled\nstatus 130$"
  end)

  it("writes no binary file to it", function()
    local terminal <close> = support.terminal "kerf -e 'kerf.ones { 2 }' --to npy"
    terminal:wait "^kerf: npy would garble the terminal.*\nstatus 1$"
  end)

  it("shows progress, and leaves nothing behind on Ctrl-C", function()
    kerf.save(support.path "big.npy", kerf.zeros({ 4, 2 ^ 20 }, "u8"))
    -- A clock that makes the work look long, and stalls it at the second piece.
    support.write(
      "clock.lua",
      "local now = 0; require('kerf').clock = function() now = now + 1; while now > 3 do end; return now end"
    )
    local terminal <close> = support.terminal "LUA_INIT=@clock.lua kerf split big.npy 4 -o new/parts"
    terminal:wait "█░.* 50%%  2.1 MB of 4.2 MB"
    terminal:type "<C-c>"
    terminal:wait "^kerf: interrupted\nstatus 130$"
    assert.equal("big.npy clock.lua ", support.listing())
  end)
end)
