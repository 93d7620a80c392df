local shell = require "tests.support.shell"

it("refuses to build for a big-endian processor", function()
  local pretence = "-U__BYTE_ORDER__ -D__BYTE_ORDER__=__ORDER_BIG_ENDIAN__"
  local output = shell.run("! cc -fsyntax-only -Icore -Icore/include " .. pretence .. " core/api/context.c 2>&1")
  assert.matches("kerf needs a little-endian processor", output, 1, true)
end)
