local interpreter = rawget(_G, "jit") and "luajit" or "lua" .. _VERSION:match "%d%.%d"

it("runs the kerf command on " .. interpreter, function()
  local entries = "local t = kerf.range(1, 2)\nt *\n1.5\nshow(t:unsqueeze(1))\nhelp(t.abs)"
  local pipe = assert(io.popen(("echo '%s' | %s lua/bin/kerf 2>&1"):format(entries, interpreter)))
  local output = pipe:read "*a"
  pipe:close()
  assert.matches("^f64%[2%]\n  1.5  3.0\ni64%[1, 2%]\n    @@@@\n.*\nt:abs%(%[options%]%)\n", output)
end)

it("describes and plots a table on " .. interpreter, function()
  local entries = "-e t -e 't:describe()' -e 'plot(t)' -e 'show(t, { format = \"svg\" })' -e 'time(print)'"
  local command = "printf 'day,sky,rain\\n2024-01-01,sun,1\\n2024-03-01,fog,2.5\\n' | %s lua/bin/kerf - %s 2>&1"
  local pipe = assert(io.popen(command:format(interpreter, entries)))
  local output = pipe:read "*a"
  pipe:close()
  assert.matches("\n2  2024%-03%-01  fog   2.5\n.*\nrain +f64 +0 +1.75 .*2024%-02.*</svg>\n.* 0 allocations\n$", output)
end)
