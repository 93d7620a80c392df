local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local formula = require "tests.support.formula"
local kerf = require "kerf"

local spec = kerf.spec

describe("specs", function()
  it("print as they are written", function()
    for _, text in ipairs { "f32[B, ?, 3]", "u8[]", "bool[*]", "i64[0]", "f16[N-5, 2*N, N/4, B*T, N//2]" } do
      assert.equal(text, tostring(spec(text)))
    end
    assert.equal("f32[B, 3]", tostring(spec " float32 [ B,3 ] "))
    assert.equal("f32[B, ?, 3]", tostring(spec({ "B", "?", 3 }, "f32")))
    assert.equal("u8[2, 0]", tostring(kerf.zeros({ 2, 0 }, "u8"):spec()))
  end)

  it("say where their text goes wrong", function()
    for text, message in pairs {
      ["f32"] = 'expected "["',
      ["[2, 3]"] = "expected a dtype",
      ["f33[2]"] = 'unknown dtype "f33"',
      ["f32[2, 3"] = 'expected "," or "]" at the end',
      ["f32[2 3]"] = 'at "3]"',
      ["f32[-1]"] = "write ? for an unknown size",
      ["f32[7/2]"] = "7 does not divide by 2",
      ["f32[99999999999999999999]"] = "does not fit in 64 bits",
    } do
      expect.refusal(message, function() spec(text) end)
    end
  end)

  it("give known sizes as integers, and others as values that print", function()
    local shape = spec("f32[B, ?, 3]"):shape()
    assert.equal("{B, ?, 3}", tostring(shape))
    assert.same({ nil, nil, "integer" }, { math.type(shape[1]), math.type(shape[2]), math.type(shape[3]) })
    assert.is_nil(spec("f32[*]"):rank())
    assert.equal("3*B", tostring(spec("f32[B, 3]"):count()))
  end)

  it("have no data to read or to write", function()
    local s = spec "f32[1]"
    for _, name in ipairs { "item", "totable", "bytes" } do
      expect.refusal("spec", function() s[name](s) end)
    end
    expect.refusal("spec", function() s:get(1) end)
    expect.refusal("a spec has no data", function() kerf.zeros({ 1 }):assign(s) end)
  end)

  it("give the remainder of a named axis to the open piece, and get the name back", function()
    local pieces = spec("f32[N, 3]"):split { 5, -1 }
    expect.shaped("f32[5, 3] f32[N-5, 3]", pieces)
    expect.shaped("f32[N, 3]", kerf.concat(pieces))
    expect.shaped("f32[N]", kerf.concat(spec("f32[N]"):split(4)))
  end)

  it("resolve -1 and ? when the axis is known, and check nothing when it is not", function()
    expect.shaped("f32[B, 3] f32[B, 5] f32[B, 2]", spec("f32[B, 10]"):split({ 3, -1, 2 }, 2))
    expect.shaped("f32[7] f32[3]", spec("f32[10]"):split { "?", 3 })
    expect.shaped("f32[?] f32[?] f32[3]", spec("f32[10]"):split { "?", -1, 3 })
    expect.shaped("f32[300] f32[400]", spec("f32[?]"):split { 300, 400 })
    expect.shaped("f32[*] f32[*]", spec("f32[*]"):split(2, 3))
  end)

  it("keep all that they can know", function()
    local x = spec "f32[B, T, 12]"
    for want, got in pairs {
      ["f32[B*T, 12]"] = x:reshape { -1, 12 },
      ["f32[B, T, 3, 4]"] = x:reshape { x:size(1), -1, 3, 4 },
      ["f32[B, T-2, 12]"] = x[":, 2:-2"],
      ["f32[B, T-4, 5, 12]"] = x:windows(5, 1, 2),
      ["f32[B+3, T, 12]"] = x:pad { { 1, 2 } },
      ["f32[2*B, T, 12]"] = x:tile { 2, 1, 1 },
      ["f32[B, 4, T, 3]"] = x:rearrange("b t (h d) -> b h t d", { h = 4 }),
      ["f32[B, T, T]"] = x:matmul(x:transpose()),
      ["f32[B, 7, 12]"] = x + kerf.zeros({ 7, 1 }, "f32"),
      ["f32[B, ?, 12]"] = x + spec "f32[M, 1]",
      ["f32[?, T, 12]"] = x:filter(spec "bool[B]"),
      ["f32[B, K, 12]"] = x:take(spec "i32[K]", 2),
      ["i64[B, 1, 12]"] = x:argmax(2, { keepdims = true }),
      ["f32[?, ?]"] = spec("f32[*]"):permute { 2, 1 },
    } do
      expect.shaped(want, got)
    end
  end)

  it("refuse only what no size could make valid", function()
    local x = spec "f32[N, 10]"
    expect.shaped("f32[N/3, 10]", x:split(3)[1])
    expect.refusal("3 equal pieces", function() x:split(3, 2) end)
    expect.refusal("the known ones add up to 20", function() x:split({ 20, "N-15" }, 2) end)
    expect.refusal("more than 2^63", function() x:split({ 1 << 32, "N", math.maxinteger }, 2) end)
    expect.refusal("equal pieces", function() spec("f32[2*N+1]"):split(2) end)
    expect.refusal("can't broadcast", function() return x + spec "f32[N, 3]" end)
    expect.refusal("where earlier ones have", function() kerf.stack { x, spec "f32[N+1, 10]" } end)
    expect.refusal("reshape", function() x:reshape { 7, 3 } end)
    expect.refusal("must be known", function() x:batches(2) end)
    expect.refusal("must be known", function() x:unstack() end)
  end)

  it("refuse a size that cancels to a negative number", function()
    local x = spec "f32[N]"
    local n = x:size(1)
    expect.refusal("reshape: the result f32[-N, -1] has a negative size", function() x:reshape { -n, -1 } end)
    expect.refusal("negative size", function() x:rearrange("(a b) -> a b", { a = -n }) end)
    expect.refusal("negative size", function() x:windows(3 * n, n) end)
    expect.refusal("negative size", function() x:tiles({ 3 * n }, { n }) end)
    expect.refusal("negative size", function() x:slice { 3 * n, n, n } end)
    expect.refusal("negative size", function()
      kerf.pipeline({ x }, function(t) return t:reshape { -#t, -1 } end)
    end)
  end)

  it("let a whole reduction promote as a Lua number does", function()
    local x = spec "f16[N]"
    assert.equal(0, x:sum():rank())
    expect.shaped("f16[N]", x - x:mean())
  end)
end)

describe("unknown sizes", function()
  local n, m = table.unpack(spec("u8[N, M]"):shape())

  it("simplify", function()
    assert.same(
      { "N+1", "2*N", "N", "N//2" },
      { tostring(1 + n), tostring(n + n), tostring(n * m // m), tostring(n // 2) }
    )
    assert.equal(5, n + 5 - n)
    assert.equal(n + m, m + n)
  end)

  it("print formulas that have the right values, and that read back", function()
    local function draw_size(d, values, depth)
      if depth == 0 or d:one_in(4) then
        local constant = d:integer(1, 6)
        return table.unpack(d:pick { { n, values.N }, { m, values.M }, { constant, constant } })
      end
      local a, x = draw_size(d, values, depth - 1)
      local b, y = draw_size(d, values, depth - 1)
      local kind = d:integer(1, 4)
      if kind == 1 and y > 0 then return a // b, x // y end
      if kind == 2 then return a * b, x * y end
      if kind == 3 then return a - b, x - y end
      return a + b, x + y
    end
    draw.property(2000, function(d)
      local values = { N = d:integer(0, 30), M = d:integer(1, 30) }
      local size, want = draw_size(d, values, 3)
      local got = formula.value(size, values)
      assert(got == nil or got == want, ("%s is %s, want %d"):format(size, got, want))
      if got and want >= 0 then assert(formula.value(spec(("u8[%s]"):format(size)):size(1), values) == want) end
    end)
  end)

  it("can't be ordered or divided by 0", function()
    expect.refusal("N", function() return n < 3 end)
    expect.refusal("by zero", function() return n // 0 end)
  end)
end)

describe("an unknown size", function()
  it("counts from the end once negated", function()
    local m = #spec "f32[M]"
    expect.shaped("f32[M]", spec("f32[N]"):slice { -m, -1 })
    expect.shaped("f32[N+1-M]", spec("f32[N]"):slice { 1, -m })
  end)

  it("may be a leading 1 in the source of assign", function()
    expect.shaped("f32[3]", spec("f32[3]"):assign(spec "f32[N, 3]"))
    expect.refusal("fewer axes", function() spec("f32[3]"):assign(spec "f32[2*N+2, 3]") end)
  end)

  it("is learnt from what broadcasts to it", function()
    expect.shaped("f32[?, 3]", spec("f32[1, 3]"):broadcast { "?", "?" })
  end)

  it("says how to divide it", function()
    local x = spec "f32[N]"
    expect.refusal("sizes divide with //", function() x:narrow(1, 1, #x / 2) end)
  end)
end)
