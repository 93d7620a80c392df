-- The programs that compare the kernels with the CPU.
local emulated = require "tests.driver.emulated"

describe("the CUDA device #cuda", function()
  local function run(name, settings)
    local result = name:find "%.lua" and emulated.lua("tests/cuda/" .. name, "KERF_CUDA_CACHE=0 " .. (settings or ""))
      or emulated.run(("%s/tests/cuda/%s_test"):format(emulated.build, name), settings)
    assert(result.ok and not result.output:find "test driver:", result.output)
    return result.launches
  end

  it("transfers, orders and releases", function()
    run "device"
    run("device", "KERF_CUDA_CACHE=1")
  end)

  it("agrees with the CPU on random plans that reach every kernel", function()
    local unused = {}
    for line in io.lines "cuda/kernels/kernels.def" do unused[line:match "^KERNEL%(([%w_]+)" or "fill"] = true end
    for _, name in ipairs { "moves", "programs", "random_ops.lua 14" } do
      for _, launch in ipairs(run(name)) do unused[launch.kernel] = nil end
    end
    assert.same({}, unused)
  end)

  it("runs on a stack of 48 KB #unsanitized", function()
    local result = emulated.lua("tests/cuda/random_ops.lua 2", "prlimit --stack=49152")
    assert.equal("The GPU agrees.", result.output)
  end)

  -- The limit that cuts tensors of over 2^30 items into several launches is the grid's, where that is lower.
  it("agrees when every plan is too large for one launch", function()
    for name, grid in pairs { moves = 500, programs = 50 } do
      assert.is_true(#run(name, "KERF_TEST_PERCENT=15 KERF_TEST_GRID=" .. grid) > 2000)
    end
    run("random_ops.lua 3", "KERF_TEST_GRID=100")
  end)
end)
