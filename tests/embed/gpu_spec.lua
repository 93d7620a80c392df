local emulated = require "tests.driver.emulated"

describe("a host with a GPU #cuda", function()
  it("lends its memory and its stream", function()
    local result = emulated.run(emulated.build .. "/tests/embed/lua5.4/gpu_host")
    assert(result.ok and not result.output:find "test driver:", result.output)
  end)
end)
