local interpreter = rawget(_G, "jit") and "luajit" or "lua" .. _VERSION:match "%d%.%d"

it("runs the kerf command on " .. interpreter, function()
  local entries = "local t = kerf.range(1, 2)\nt *\n1.5\nshow(t:unsqueeze(1))\nhelp(t.abs)"
  local pipe = assert(io.popen(("echo '%s' | %s lua/bin/kerf 2>&1"):format(entries, interpreter)))
  local output = pipe:read "*a"
  pipe:close()
  assert.matches("^f64%[2%]\n  1.5  3.0\ni64%[1, 2%]\n    @@@@\n.*\nt:abs%(%[options%]%)\n", output)
end)
