local shell = require "tests.support.shell"

describe("the Lua half in a sandbox", function()
  it("is given every global that it uses", function()
    local given, count = shell.read "lua/host/modules.c", 0
    local listing = shell.run('for f in lua/kerf/*.lua lua/kerf/io/*.lua; do luac5.4 -p -l "$f"; done')
    for name in listing:gmatch '_ENV (%b"")' do
      assert(given:find(name, 1, true), "lua/host/modules.c does not give the global " .. name)
      count = count + 1
    end
    assert.is_true(count > 0)
  end)
end)
