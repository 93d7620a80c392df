local kerf = require "kerf"

local function buffers_made(call)
  local before = kerf.memory().allocations
  call()
  return kerf.memory().allocations - before
end

describe("numerics", function()
  it("are the same on every instruction set", function()
    local function results(isa)
      local child = assert(io.popen("KERF_ISA=" .. isa .. " lua5.4 tests/ops/every_kernel.lua"))
      local lines = {}
      for line in child:lines() do lines[#lines + 1] = line end
      assert(child:close())
      return lines
    end
    local base = results "base"
    assert.is_true(#base > 500)
    for _, isa in ipairs { "avx2", "best" } do
      local other = results(isa)
      for i = 1, #base do assert.equal(base[i], other[i]) end
    end
  end)

  it("keep the same NaN of two, fused or not", function()
    local x = kerf.frombytes(string.pack("<I4", 0x7fc00001):rep(99), { 99 }, "f32")
    local y = kerf.frombytes(string.pack("<I4", 0xffc00002):rep(99), { 99 }, "f32")
    for op in ("add sub mul div minimum maximum"):gmatch "%S+" do
      local function body(a, b) return a[op](a * 2, b), a[op](a, b * 2) end
      local eager, fused = { body(x, y) }, { kerf.pipeline({ x:spec(), y:spec() }, body)(x, y) }
      for i = 1, 2 do assert.equal(eager[i]:bytes(), fused[i]:bytes()) end
    end
  end)

  it("keep the variance of 10^8 values far from zero #unsanitized", function()
    local row = kerf.random(1):normal({ 10000 }, "f32") + 10000
    local x = row:broadcast { 10000, 10000 }
    assert.near(row:cast("f64"):mean(), x:mean(), 5e-4)
    assert.near(row:cast("f64"):var(), x:var(), 1e-7)
  end)

  it("resize wide images alike on any strides", function()
    for _, dtype in ipairs { "u8", "f32", "f64" } do
      local image = (kerf.random(2):uniform { 45, 77, 3 } * 255):cast(dtype)
      local planar = image:permute({ 3, 1, 2 }):clone():permute { 2, 3, 1 }
      local spaced = image:tile({ 1, 1, 2 })[":, :, 1:3"]
      for _, sizes in ipairs { { 7, 30 }, { 100, 131 }, { 44 } } do
        assert.is_true(image:resize(sizes):equals(planar:resize(sizes)))
        assert.is_true(image:resize(sizes):equals(spaced:resize(sizes)))
      end
    end
  end)

  it("make no buffer for a cast or a broadcast", function()
    local bytes, row = kerf.ones({ 300, 400 }, "u8"), kerf.ones({ 400 }, "f16")
    assert.equal(1, buffers_made(function() return bytes + row end))
    assert.equal(1, buffers_made(function() return bytes:mean(1) end))
    assert.equal(1, buffers_made(function() return bytes:cumsum(2) end))
    assert.equal(1, buffers_made(function() return row:broadcast({ 300, 400 }):cumsum() end))
  end)

  it("find one bad index among many", function()
    local x = kerf.range(1, 5)
    for _, bad in ipairs { 0, 6, -6, math.maxinteger, math.mininteger } do
      for _, position in ipairs { 1, 64, 65, 200 } do
        local indices = kerf.tensor({ 1, 5, -1, -5 }):tile { 50 }
        assert.equal(600, x:take(indices):sum())
        indices[position] = bad
        assert.error_matches(function() x:take(indices) end, "index " .. bad .. " is out of range", nil, true)
      end
    end
  end)
end)
