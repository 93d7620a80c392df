local emulated = require "tests.driver.emulated"

describe("the test driver #cuda", function()
  local function plant(mistake) return emulated.run(emulated.build .. "/tests/driver/planted " .. mistake) end

  for _, mistake in ipairs(require "tests.driver.mistakes") do
    it(("answers %s with %s"):format(mistake[1], mistake[2]), function()
      local output = plant(mistake[1]).output
      assert.equal(mistake[2], output:match "[^\n]*$")
      assert.matches(mistake[3] or "^[^\n]*$", output)
    end)
  end

  it("hides device memory from the host", function()
    local result = plant "host-reads-device"
    assert.is_false(result.ok)
    assert.equal(1, #result.launches)
  end)
end)
