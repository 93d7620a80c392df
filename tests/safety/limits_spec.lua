local shell = require "tests.support.shell"

describe("large input", function()
  it(
    "is refused at each limit, under a cap on memory and processor time",
    function() assert.equal("done\n", shell.run("ulimit -t 60; " .. shell.host .. " tests/safety/limits.lua")) end
  )

  it("takes memory in proportion to its size", function()
    local jobs = 0
    for line, growth in shell.run(shell.host .. " tests/safety/growth.lua 0.2"):gmatch "([^\n]+ memory x([%d.]+))" do
      -- A table or list that doubles as it grows may be caught just after doing so.
      assert(tonumber(growth) < 20, line)
      jobs = jobs + 1
    end
    assert.is_true(jobs > 10)
  end)
end)
