-- What every supported Lua must do. It is written in the syntax that they share.
local kerf = require "kerf"

local unpack = table.unpack or unpack

local function refusal(call)
  local ok, message = pcall(call)
  assert.is_false(ok)
  return message
end

--- Runs `action` when the collector finds an object dead.
local function on_collection(action)
  if newproxy then
    getmetatable(newproxy(true)).__gc = action
  else
    setmetatable({}, { __gc = action })
  end
end

describe("on " .. (jit and jit.version or _VERSION), function()
  it("splits, slices, indexes and assigns", function()
    local t = kerf.range(1, 12):reshape { 3, 4 }
    assert.same({ { 3, 4 }, { 7, 8 }, { 11, 12 } }, t:split(2, 2, { names = { "a", "b" } }).b:totable())
    assert.same({ 12, 10 }, t:slice("?, ::?", -1, -2):totable())
    assert.same({ { 6, 7 } }, t:slice({ 2, 2 }, { 2, 3 }):totable())
    t[2][3], t["1, 1:2"] = 70, { 0, -1 }
    assert.same({ 3, 70, -1 }, { #t, t[2][3], t:get(1, 2) })
    assert.is_nil(t[4])
  end)

  it("reads lists of any length whole, and refuses their holes and stray keys", function()
    local piece = kerf.ones({ 1 }, "u8")
    local function list(count, item)
      local items = {}
      for i = 1, count do items[i] = item or kerf.zeros({ 1 }, "u8") end
      return items
    end
    for _, count in ipairs { 3, 5, 6, 7, 8, 9, 16, 17, 33, 100 } do
      local whole = kerf.ones({ count }, "u8")
      for _, case in ipairs {
        { item = 1, read = function(items) return kerf.tensor(items, "u8") end },
        { item = 1, read = function(items) return kerf.concat(whole:split(items, 1)) end },
        { item = piece, read = kerf.concat },
        { read = function(items) return kerf.concat(whole:split(count, 1, { out = items })) end },
      } do
        assert.is_true(whole:equals(case.read(list(count, case.item))))
        for _, key in ipairs { 0, -1, 1.5, count + 2, 1000, "axis", true } do
          local items = list(count, case.item)
          items[key] = 1
          refusal(function() case.read(items) end)
        end
        for hole = 1, count - 1 do
          local items = list(count, case.item)
          items[hole] = nil
          refusal(function() case.read(items) end)
        end
      end
    end
  end)

  it("tells whole numbers from others", function()
    assert.same({ "i64", "f64" }, { kerf.tensor { 1, 2 }:dtype(), kerf.tensor { 1, 2.5 }:dtype() })
    assert.equal(-math.huge, 1 / kerf.tensor { -1 / math.huge }[1])
    assert.equal(2 ^ 53, kerf.tensor({ 2 ^ 53 }, "i64")[1])
    local t = kerf.range(1, 4)
    assert.equal(2, t[4 / 2])
    assert.matches("1.5", refusal(function() return t[1.5] end), 1, true)
    assert.matches("1.5", refusal(function() t:split(1.5) end), 1, true)
    assert.matches('"2"', refusal(function() t:get "2" end), 1, true)
  end)

  it("has a method for each operator", function()
    local t = kerf.tensor { 5, 6, -7 }
    assert.same({ -9, -11, 15 }, (-t * 2 + 1):totable())
    assert.same({ 2, 3, -4 }, t:idiv(2):totable())
    assert.same({ true, false, false }, t:gt(0):band(t:eq(6):bnot()):totable())
  end)

  it("divides numbers, sizes and tensors with kerf.idiv", function()
    assert.same({ 3, -4, 3 }, { kerf.idiv(7, 2), kerf.idiv(-7, 2), kerf.idiv(7.5, 2) })
    assert.equal("N//2", tostring(kerf.idiv(#kerf.spec "f32[N]", 2)))
    local function half(x) return x:narrow(1, 1, kerf.idiv(#x, 2)) end
    assert.same({ 1, 2 }, kerf.pipeline({ "i64[N]" }, half)(kerf.range(1, 5)):totable())
  end)

  it("names the script's line in an error", function()
    assert.matches("portable_spec.lua:%d+: split", refusal(function() kerf.zeros { 3 }:split(2) end))
  end)

  it("runs pipelines with numbers and tables of results", function()
    local p = kerf.pipeline({ "f32[N, 2]", "number" }, function(x, k) return { scaled = x * k, total = x:sum() } end)
    local x = kerf.tensor({ { 1, 2 }, { 3, 4 } }, "f32")
    assert.same({ { { 2, 4 }, { 6, 8 } }, 10 }, { p(x, 2).scaled:totable(), p(x, 2).total })
    p:into({ scaled = x }, x, 0.5)
    assert.same({ { 0.5, 1 }, { 1.5, 2 } }, x:totable())
  end)

  it("keeps memory for as long as a view needs it, and no longer", function()
    collectgarbage()
    local before = kerf.memory().used
    local views = { kerf.full({ 1000, 100 }, 3)[2]["5:"] }
    collectgarbage()
    collectgarbage()
    assert.equal(3, views[1][1])
    views[1] = nil
    collectgarbage()
    collectgarbage()
    assert.is_true(kerf.memory().used <= before)
  end)

  it("paces the collector", function()
    local ring, bytes = {}, 8 * 2 ^ 20
    collectgarbage()
    local before = kerf.memory().used
    for i = 1, 80 do
      ring[i % 3 + 1] = kerf.zeros({ bytes }, "u8")
      assert.is_true(kerf.memory().used - before <= 16 * #ring[i % 3 + 1])
    end
  end)

  it("leaves a stopped collector stopped", function()
    if not pcall(collectgarbage, "isrunning") then return pending "Lua 5.1 can't tell kerf that it is stopped" end
    finally(function() collectgarbage "restart" end)
    collectgarbage "stop"
    for _ = 1, 8 do kerf.zeros { 2 ^ 20 } end
    assert.matches("memory", refusal(function() kerf.zeros { 2 ^ 55 } end))
    assert.is_false(collectgarbage "isrunning")
  end)

  it("survives finalizers that free and make tensors in mid-call", function()
    local freed = 0
    for _ = 1, 200 do
      local t = kerf.ones { 64, 8 }
      on_collection(function()
        freed = freed + #kerf.concat(kerf.ones { 1 }:split(1))
        t:free()
      end)
      local ok, result = pcall(function() return kerf.stack(t:unstack()):sum() end)
      assert.is_true(ok and result == 512 or result:find "freed" ~= nil)
    end
    assert.is_true(freed > 0)
  end)

  it("prints, draws random numbers, and writes each format", function()
    local t = kerf.random(1):integers(0, 255, { 4, 6, 3 }):cast "u8"
    assert.matches("u8[4, 6, 3]", tostring(t), 1, true)
    assert.is_true(kerf.decode(kerf.encode(t, "npy"), "npy"):equals(t))
    assert.is_true(kerf.decode(kerf.encode(t, "png"), "png"):equals(t))
    local q, k = unpack(t:split(2))
    for _, format in ipairs { "npz", "safetensors" } do
      assert.is_true(kerf.decode(kerf.encode({ q = q, k = k }, format), format).k:equals(k))
    end
    local rows = t[1]:cast "f64"
    assert.is_true(kerf.decode(kerf.encode(rows, "csv"), "csv"):equals(rows))
    local sound = t[1]:cast "i16"
    assert.is_true(kerf.decode(kerf.encode(sound, "wav", { rate = 8000 }), "wav"):equals(sound))
  end)
end)
