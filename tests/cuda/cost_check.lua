-- What each workload costs in the PTX that nvcc emitted. `make check-cuda` runs this, and docs/cuda.md has its table.
local emulated = require "tests.driver.emulated"
local shell = require "tests.support.shell"

local SETUP = [[
  local kerf, workloads = require "kerf", require "tests.cuda.workloads"
  local step, moved = workloads.start(workloads[%d], workloads[%d].sample)
  print(moved)]]

-- On an H100, or else on the last GPU that the fixed kernels were built for.
local function registers_of(launch, folder)
  if launch.module > 0 then
    local assembled = emulated.run(("ptxas -v -arch=sm_90 -o /dev/null %s/%d.ptx"):format(folder, launch.module))
    assert(assembled.ok and not assembled.output:find "[1-9]%d* bytes spill", assembled.output)
    return tonumber(assembled.output:match "Used (%d+) registers")
  end
  local listing = shell.read(emulated.build .. "/cuda/kernels/kernels.fatbin.txt")
  local pattern = "function 'kerf_" .. launch.kernel .. "' for 'sm_%s'.-Used (%%d+) registers"
  return tonumber(listing:match(pattern:format "90") or listing:match(".*" .. pattern:format "%d+"))
end

local function measure(number)
  local folder <close> = shell.folder()
  local settings = "KERF_TEST_SECTORS=1 KERF_TEST_MODULES=" .. folder.path
  local result = emulated.measure(SETUP:format(number, number), "step()", settings)
  local total = { kernels = {}, registers = 0, instructions = 0, useful = 0, moved = 0, turns = 0 }
  for _, launch in ipairs(result.events) do
    if launch.kernel then
      table.insert(total.kernels, launch.kernel)
      total.registers = math.max(total.registers, registers_of(launch, folder.path))
      for _, key in ipairs { "instructions", "useful", "moved", "turns" } do total[key] = total[key] + launch[key] end
    end
  end
  local bytes = tonumber(result.output)
  local turns = total.turns * 1024 / bytes
  return total.kernels, total.registers, total.instructions / bytes, total.useful / total.moved, turns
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
    local check = workload.goal == "none" and function() end or it
    check(workload.name .. " is within bounds", function()
      local kernels, registers, per_byte, useful, turns = measure(number)
      local row = "\n| %s | `%s` | %d | %d | %.1f | %.0f%% | %.0f | "
      io.write(row:format(workload.name, kernels[1], #kernels, registers, per_byte, 100 * useful, turns))
      assert.is_true(#kernels <= (workload.launches or 1))
      assert.is_true(registers <= 64)
      assert.is_true(per_byte <= (workload.instructions or 6))
      assert.is_true(useful >= 0.8 or workload.goal == "any")
      assert.is_true(turns <= 40)
    end)
  end
end)
