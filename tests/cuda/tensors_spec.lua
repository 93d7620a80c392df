-- Tensors on a GPU, as a script sees them.
local emulated = require "tests.driver.emulated"
local shell = require "tests.support.shell"

local PRELUDE = [[
  local kerf, expect = require "kerf", require "tests.support.expect"
  local function numbers(shape) return kerf.range(1, kerf.zeros(shape):count()):cast "f32":view(shape) end
  local function refusal(call) return (select(2, pcall(call)):gsub("^.-:%d+: ", "")) end
]]

-- Gives what the script prints, and the kernels that it launches.
local function run(script, settings)
  local result = emulated.lua("-e " .. shell.quote(PRELUDE .. script), settings)
  assert(result.ok and not result.output:find "test driver:", result.output)
  local kernels = {}
  for i, launch in ipairs(result.launches) do kernels[i] = launch.kernel end
  return result.output, table.concat(kernels, " ")
end

local function prints(wanted, script, settings) assert.equal(wanted, (run(script, settings))) end
local function launches(wanted, script) assert.equal(wanted, select(2, run(script .. " kerf.cuda.synchronize()"))) end

local function kinds_of(events, count)
  local kinds = {}
  for i = 1, count or #events do kinds[i] = events[i].kind end
  return table.concat(kinds, " ")
end

-- The bytes that the driver had given out at each of a script's waits.
local function bytes_held(script)
  local result, held = emulated.lua("-e " .. shell.quote(PRELUDE .. script)), {}
  assert(result.ok, result.output)
  for _, event in ipairs(result.events) do held[#held + 1] = event.used end
  return held
end

describe("CUDA #cuda", function()
  it("gets the CPU's draws, in a pipeline too", function()
    local output = run [[
      local g, twin, x = kerf.random(1), kerf.random(1), numbers { 70, 3 }
      local function body(from, t) return t:take(from:permutation(#t)) + from:normal({ #t, 3 }, "f32") end
      local p = kerf.pipeline({ "f32[N, 3]" }, function(t) return body(g, t) end)
      for _ = 1, 2 do expect.identical({ body(twin, x) }, { p(x:to "cuda") }) end
      local drawn = g:uniform({ 9 }, nil, { device = "cuda" })
      expect.identical({ twin:uniform { 9 } }, { drawn })
      io.write(drawn:device())
    ]]
    assert.equal("cuda:0", output)
  end)

  it("says what is missing, and leaves the CPU working", function()
    local script = [[print(kerf.cuda.count(), kerf.cuda.available())
      print(refusal(function() return numbers { 2 }:to "cuda" end), numbers { 3 }:sum())]]
    local no_gpu = "the NVIDIA driver found no GPU"
    prints(("0\tfalse\t%s\nto: %s\t6.0"):format(no_gpu, no_gpu), script, "KERF_TEST_GPUS=0")
    local folder <close> = shell.folder()
    shell.write(folder.path .. "/libcuda.so.1", "")
    assert.matches("^0\tfalse\tno NVIDIA driver was found .*\t6.0$", (run(script, "LD_LIBRARY_PATH=" .. folder.path)))
  end)

  it("is not available where its kernels can't load, and says why", function()
    local script = [[print(kerf.cuda.available())
      print(numbers { 3 }:to(kerf.cuda.available() and "cuda" or "cpu"):sum())]]
    local refusal = "^false\tkerf's kernels do not load on this sm_75 GPU: .* they need %s.*\n6.0$"
    assert.matches(refusal:format "sm_75 or later", (run(script, "KERF_TEST_OLD_GPU=1")))
    assert.matches(refusal:format "the driver's PTX compiler", (run(script, "CUDA_DISABLE_PTX_JIT=1")))
  end)

  it("moves views between the CPU and several GPUs", function()
    prints("2\tcuda:0\tcuda:1\ttrue\tto: there is no cuda:2; the last GPU is cuda:1", [[
      local x = numbers { 6, 4 }
      local first = x["::-2"]:to "cuda"
      local second = first:transpose():to "cuda:1"
      print(kerf.cuda.count(), first:device(), second:device(), (second * 2):to "cpu":equals(x["::-2"]:transpose() * 2),
        refusal(function() return x:to "cuda:2" end))]])
  end)

  it("names both devices when they are mixed", function()
    for _, other in ipairs { "cpu", "cuda:1" } do
      local output = run(([[local x = numbers { 2 }:to "cuda"
        print(refusal(function() return x + x:to %q end))]]):format(other))
      assert.matches("^add: f32%[2%] is on cuda:0, but f32%[2%] is on " .. other, output)
    end
  end)

  it("refuses exactly the ops that the manual lists, and names the way out", function()
    local output = run [[
      local x, refused = numbers { 2, 2 }:to "cuda", {}
      local arguments = { filter = { true, false }, resize = { 3, 3 }, matmul = x }
      arguments.blur, arguments.convolve, arguments.irfft, arguments.sample = 1, x, 2, x
      arguments.warp = { { 1, 0 } }
      for _, name in ipairs(kerf.methods()) do
        local ok, message = pcall(x[name], x:clone(), arguments[name], name == "warp" and { 2 } or nil)
        if not ok and message:find "no kernel" then
          assert(message:find(name .. ": .* on cuda:0.* to \"cpu\""), message)
          refused[#refused + 1] = "`" .. name .. "`"
        end
      end
      print(table.concat(refused, ", "))]]
    assert.equal(output, shell.read("docs/cuda.md"):match "have no CUDA kernel: (.-)%.")
  end)

  it("checks indices that are on the GPU before anything changes", function()
    prints("put: index 4 is out of range for axis 1 of f32[3] (size 3)\t6.0", [[
      local x = numbers { 3 }:to "cuda"
      print(refusal(function() x:put(kerf.tensor { 1, 4 }:to "cuda", 0) end), x:sum())]])
  end)

  it("checks many indices without downloading them", function()
    local setup = PRELUDE .. "X, I = numbers { 9 }:to 'cuda', (kerf.range(1, 5000) % 9 + 1):to 'cuda'"
    local bytes = 0
    for _, event in ipairs(emulated.measure(setup, "X:put(I, X:take(I))").events) do
      bytes = bytes + (event.kind == "download" and event.bytes or 0)
    end
    assert(bytes <= 32, bytes)
    prints("take: index -10 is out of range for axis 1 of f32[9] (size 9)", setup:sub(#PRELUDE + 1) .. [[
      I:set(4321, -10)
      print(refusal(function() return X:take(I) end))]])
  end)

  it("enters its context once for a call of several steps", function()
    local setup = PRELUDE .. "X = numbers { 9, 9 }:to 'cuda' Y = X:std(2)"
    local result = emulated.measure(setup, "X:std(2, { out = Y })")
    assert.equal("launch launch", kinds_of(result.events))
    assert.equal(4, result.calls)
  end)

  it("launches nothing for views or for empty tensors", function()
    launches("", [[
      local x = numbers { 8, 6 }:to "cuda"
      x:split(3, 2)[2]["2:5, ::-1"]:transpose():windows(2)
      local none = x["1:0"]
      kerf.concat(none:fill(1):split(2, 2, { copy = true }), 2):transpose():clone():exp():sum(1):to "cpu"]])
  end)

  it("runs a fused chain as one launch, and a chain with its reduction too", function()
    launches("map reduce", [[
      local x = numbers { 2, 9, 9, 3 }:cast "u8":to "cuda"
      local function scaled(t) return (t[":, 2:8, 2:8"]:cast "f32" / 255 - { 0.4, 0.5, 0.6 }):permute { 1, 4, 2, 3 } end
      kerf.pipeline({ x:spec() }, scaled)(x)
      kerf.pipeline({ x:spec() }, function(t) return scaled(t):abs():max(4) end)(x)]])
  end)

  it("compiles a kernel once for all sizes, addresses and numbers", function()
    local work = "for _, rows in ipairs { %s } do local x = numbers { rows, 64 }:to 'cuda'; (x * rows):sum(2) end"
    local events = emulated.measure(PRELUDE .. work:format "8", work:format "9, 20, 33").events
    assert.equal("upload launch launch", kinds_of(events, 3))
    assert.not_matches("compile", kinds_of(events))
  end)

  it("makes few driver calls for a split into 256 pieces, once its blocks can be reused", function()
    local split = "for _, piece in ipairs(X:split(256, 2, { copy = true })) do piece:free() end"
    local calls = emulated.measure(PRELUDE .. "X = numbers { 8, 4096 }:to 'cuda' " .. split, split).calls
    assert(calls <= 20, calls)
  end)

  it("splits into 70,000 pieces, and joins them", function()
    prints("70000\ttrue", [[
      local x = numbers { 32, 70000 }:cast("i16", { wrap = true }):to "cuda"
      local pieces = x:split(70000, 2, { copy = true })
      print(#pieces, kerf.concat(pieces, 2):bytes() == x:bytes())]])
  end)

  it("counts device bytes, so that dropped tensors are collected", function()
    prints("true", [[
      local x = kerf.zeros({ 1 << 20 }, "u8"):to "cuda"
      for _ = 1, 400 do x:clone() end
      print(kerf.memory().peak < 200 << 20)]])
  end)

  it("collects once when the GPU is full, and then raises an error that leaves it usable", function()
    prints("clone: out of memory: cuda:0 has no room for 3145728 bytes\t1", [[
      local x = kerf.ones({ 3 << 20 }, "u8"):to "cuda"
      for _ = 1, 10 do x:clone() end
      local kept = x:clone()
      print(refusal(function() return x:clone() end), kept[5])]], "KERF_TEST_GPU_MIB=7")
  end)

  it("gives all memory back when the state closes", function()
    local held = bytes_held [[
      X = numbers { 300, 300 }:to "cuda"
      P = kerf.pipeline({ X:spec() }, function(x) return (x - x:mean(1)) * numbers { 300 } end)
      Y = P(X)]]
    assert.equal(0, held[#held])
  end)

  it("keeps freed memory until it is trimmed", function()
    local held = bytes_held [[
      X = kerf.zeros({ 4096 }, "u8", { device = "cuda" })
      X:clone():free()
      kerf.cuda.synchronize()
      kerf.cuda.trim()]]
    assert.same({ 8192, 4096 }, { held[1], held[2] })
  end)

  it("agrees with the CPU on random pipelines", function()
    assert.equal("The GPU agrees.", emulated.lua("tests/cuda/random_pipelines.lua 1000", "KERF_CUDA_CACHE=0").output)
  end)

  it("works on tensors that are too large for one launch", function()
    assert.equal("74880 elements are right", emulated.lua("tests/cuda/huge.lua 16", "KERF_TEST_GRID=4000").output)
  end)
end)
