-- What nvcc made of the kernels, for every GPU in the build. `make check-cuda` runs this.
local emulated = require "tests.driver.emulated"
local KERNELS = emulated.build .. "/cuda/kernels/kernels"

local function output_of(command)
  local result = emulated.run(command)
  assert(result.ok, result.output)
  return result.output
end

describe("the kernels' machine code", function()
  -- The name of each kernel on each GPU, with what follows it in a listing.
  local function each_kernel(listing, heading, visit)
    local count = 0
    for name, text in listing:gsub(heading, "\1%1\2"):gmatch "\1([^\2]*)\2([^\1]*)" do
      visit(name, text)
      count = count + 1
    end
    assert.is_true(count > 30)
  end

  it("spills no registers", function()
    each_kernel(output_of("cat " .. KERNELS .. ".fatbin.txt"), "entry function 'kerf_([^\n]*)", function(name, text)
      assert.matches(" 0 bytes spill stores, 0 bytes spill loads", text, name)
      assert.not_matches("[1-9]%d* bytes spill", text, name)
      -- NVIDIA's sine and cosine keep a table on the stack while they reduce a huge angle.
      local allowed = (name:find "^map" or name:find "^reduce") and 128 or 0
      assert(tonumber(text:match "(%d+) bytes stack frame") <= allowed, name .. text)
    end)
  end)

  local WIDE = {
    loads = "copy_16 index_16 transpose_16 pieces deinterleave_1 deinterleave_2 deinterleave_4 map_32 map_64 reduce_32 reduce_64 ",
    stores = "copy_16 index_16 transpose_16 pieces interleave_1 interleave_2 interleave_4 fill map_32 map_64 ",
  }

  it("moves 128 bits at a time, and never through generic addresses", function()
    each_kernel(output_of("cuobjdump -sass " .. KERNELS .. ".fatbin"), "Function : kerf_([%w_]+)", function(name, text)
      assert(not WIDE.loads:find("%f[%w]" .. name .. " ") or text:find " LDG[.%u]*%.128", name .. " has no wide load")
      assert(not WIDE.stores:find("%f[%w]" .. name .. " ") or text:find " STG[.%u]*%.128", name .. " has no wide store")
      assert(not text:find " LD%.E" and not text:find " ST%.E", name .. " has a generic access")
    end)
  end)
end)
