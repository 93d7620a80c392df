-- What nvcc made of the kernels, for every GPU in the build. `make check-cuda` runs this.
local emulated = require "tests.driver.emulated"
local shell = require "tests.support.shell"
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
    assert.is_true(count > 25)
  end

  it("spills no registers", function()
    each_kernel(output_of("cat " .. KERNELS .. ".fatbin.txt"), "entry function 'kerf_([^\n]*)", function(name, text)
      assert.matches(" 0 bytes spill stores, 0 bytes spill loads", text, name)
      assert.not_matches("[1-9]%d* bytes spill", text, name)
      -- Sampling keeps each axis's neighbours in an array.
      assert(text:find " 0 bytes stack frame" or name:find "^sample", name .. text)
    end)
  end)

  local WIDE = {
    loads = "copy_16 index_16 transpose_16 pieces deinterleave_1 deinterleave_2 deinterleave_4 ",
    stores = "copy_16 index_16 transpose_16 pieces interleave_1 interleave_2 interleave_4 fill ",
  }

  it("moves 128 bits at a time, and never through generic addresses", function()
    each_kernel(output_of("cuobjdump -sass " .. KERNELS .. ".fatbin"), "Function : kerf_([%w_]+)", function(name, text)
      assert(not WIDE.loads:find("%f[%w]" .. name .. " ") or text:find " LDG[.%u]*%.128", name .. " has no wide load")
      assert(not WIDE.stores:find("%f[%w]" .. name .. " ") or text:find " STG[.%u]*%.128", name .. " has no wide store")
      assert(not text:find " LD%.E" and not text:find " ST%.E", name .. " has a generic access")
    end)
  end)
end)

describe("the kernels that kerf writes", function()
  local function assemble(options, path) return output_of(("ptxas %s %s"):format(options, path)) end

  it("assemble for the oldest GPU and a recent one, without spills", function()
    local folder <close> = shell.folder()
    local settings = "KERF_TEST_PERCENT=4 KERF_TEST_MODULES=" .. folder.path
    local launches = emulated.run(emulated.build .. "/tests/cuda/programs_test", settings).launches
    local last = launches[#launches].module
    assert.is_true(last > 100)
    for module = last, 1, -1 do
      if module > last - 80 or module % 10 == 0 then
        local options = ("-v -o /dev/null -arch=sm_%d"):format(module % 4 < 2 and 75 or 90)
        assert.not_matches("[1-9]%d* bytes spill", assemble(options, ("%s/%d.ptx"):format(folder.path, module)))
      end
    end
  end)

  it("have a library that needs no newer PTX than they declare", function()
    local folder <close> = shell.folder()
    local version = shell.read("cuda/driver.h"):match "%.version [%d.]+"
    local library = shell.read(emulated.build .. "/cuda/kernels/library.ptx"):gsub("%.version [%d.]+", version)
    -- Here each function declares the registers that its user would.
    library = library:gsub("(%.func kerf_[^{]*{)(.-\n})", function(heading, body)
      for bits, operand in body:gmatch "mov%.(b%d+) [^;]-(%%operand%d)" do
        heading = ("%s .reg .%s %s;"):format(heading, bits, operand)
      end
      return heading .. body
    end)
    shell.write(folder.path .. "/library.ptx", library)
    assemble("-o /dev/null -arch=sm_75", folder.path .. "/library.ptx")
  end)

  it("move 128 bits at a time", function()
    local folder <close> = shell.folder()
    local setup = "local kerf = require 'kerf' local x = kerf.zeros({ 4096 }, 'f16'):to 'cuda'"
    local launch = emulated.measure(setup .. " x = x + x", "x = x + x", "KERF_TEST_MODULES=" .. folder.path).events[1]
    assemble(("-arch=sm_90 -o %s/cubin"):format(folder.path), ("%s/%d.ptx"):format(folder.path, launch.module))
    assert.matches(" LDG[.%u]*%.128.* STG[.%u]*%.128", output_of(("nvdisasm %s/cubin"):format(folder.path)))
  end)
end)
