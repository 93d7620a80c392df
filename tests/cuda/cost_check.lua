-- What each workload costs in the PTX that nvcc emitted. `make check-cuda` runs this, and docs/cuda.md has its table.
local emulated = require "tests.driver.emulated"

-- Each workload runs in a process of its own, after a launch that marks where its preparation ends.
local SCRIPT = [[-e '
  local kerf, workloads = require "kerf", require "tests.cuda.workloads"
  local step, moved = workloads.start(workloads[%d], workloads[%d].sample)
  local mark = kerf.zeros { 2 }:to "cuda"
  mark:put({ 1 }, 1)
  step()
  kerf.cuda.synchronize()
  print(moved)']]

local function measure(number)
  local result = emulated.lua(SCRIPT:format(number, number), "KERF_TEST_SECTORS=1")
  assert(result.ok, result.output)
  local total, first = { kernels = {}, instructions = 0, useful = 0, moved = 0, turns = 0 }, #result.launches
  while result.launches[first - 1].kernel ~= "claim" do first = first - 1 end
  for _, launch in ipairs { table.unpack(result.launches, first + 1) } do
    table.insert(total.kernels, launch.kernel)
    for _, key in ipairs { "instructions", "useful", "moved", "turns" } do total[key] = total[key] + launch[key] end
  end
  local bytes = tonumber(result.output)
  return total.kernels, total.instructions / bytes, total.useful / total.moved, total.turns * 1024 / bytes
end

describe("the cost of", function()
  it("a strided read is seen", function()
    local function useful_share(mistake)
      local command = emulated.build .. "/tests/driver/planted " .. mistake
      local launch = emulated.run(command, "KERF_TEST_SECTORS=1").launches[1]
      return launch.useful / launch.moved
    end
    assert.equal(1, useful_share "nothing")
    assert.equal(2 / 9, useful_share "strided-read")
  end)

  for number, workload in ipairs(require "tests.cuda.workloads") do
    it(workload.name .. " is within bounds", function()
      local kernels, per_byte, useful, turns = measure(number)
      local row = "\n| %s | `%s` | %d | %.1f | %.0f%% | %.0f | "
      io.write(row:format(workload.name, kernels[1], #kernels, per_byte, 100 * useful, turns))
      assert.is_true(#kernels <= (workload.launches or 1))
      assert.is_true(per_byte <= (workload.instructions or 6.6))
      assert.is_true(useful >= 0.8 or workload.goal == "any")
      assert.is_true(turns <= 40)
    end)
  end
end)
