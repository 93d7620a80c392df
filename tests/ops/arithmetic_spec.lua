local check = require "tests.support.check"
local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

local less = elements.less

local function unsigned_quotient(a, b)
  if b < 0 then return math.ult(a, b) and 0 or 1 end
  local quotient = (a >> 1) // b << 1
  return math.ult(a - quotient * b, b) and quotient or quotient + 1
end

local function quotient(a, b, dtype) return b == 0 and 0 or dtype == "u64" and unsigned_quotient(a, b) or a // b end

local function extreme(pick_second)
  return function(a, b, dtype) return a ~= a and a or (b ~= b or pick_second(a, b, dtype)) and b or a end
end

-- On two elements of one numeric dtype, before wrapping or rounding.
local BINARY = {
  add = function(a, b) return a + b end,
  sub = function(a, b) return a - b end,
  mul = function(a, b) return a * b end,
  minimum = extreme(function(a, b, dtype) return less(b, a, dtype) end),
  maximum = extreme(less),
}

local ON_INTEGERS = {
  idiv = quotient,
  mod = function(a, b, dtype) return b == 0 and 0 or a - quotient(a, b, dtype) * b end,
  band = function(a, b) return a & b end,
  bor = function(a, b) return a | b end,
  bxor = function(a, b) return a ~ b end,
  shl = function(a, b) return b < 0 and 0 or a << b end,
  shr = function(a, b, dtype)
    local fill = a < 0 and dtype ~= "u64" and -1 or 0
    return b < 0 and fill or (a ~ fill) >> b ~ fill
  end,
}

local COMPARISONS = {
  eq = function(a, b) return a == b end,
  ne = function(a, b) return a ~= b end,
  lt = less,
  le = function(a, b, dtype) return a == b or less(a, b, dtype) end,
  gt = function(a, b, dtype) return less(b, a, dtype) end,
  ge = function(a, b, dtype) return a == b or less(b, a, dtype) end,
}

local function settle(value, dtype)
  if dtype == "bool" then return value end
  return elements.is_float(dtype) and elements.round(value, dtype) or elements.wrap(value, dtype)
end

-- Checks a:name(b) on broadcast operands of the given dtypes. The options are `computed`, which maps the promoted dtype
-- to the one computed in, the `result` dtype, and the kind of `element`.
local function check_binary(name, dtypes, operate, options)
  draw.property(120, function(d)
    local shape, first = d:shape(0, 3), d:pick(dtypes)
    local a, left = d:tensor(d:narrower(shape), first, options.element or draw.wild)
    local b, right = d:tensor(d:narrower(shape), d:one_in(2) and first or d:pick(dtypes), options.element or draw.wild)
    local dtype = elements.promote(left.dtype, right.dtype)
    if dtype == "f64" and not elements.is_float(left.dtype) and not elements.is_float(right.dtype) then return end
    dtype = options.computed and options.computed(dtype) or dtype
    local result = options.result or dtype
    local want = reference.build(reference.broadcast_shape(left.shape, right.shape), result, function(index)
      local x = elements.cast(reference.at(left, index), left.dtype, dtype)
      return settle(operate(x, elements.cast(reference.at(right, index), right.dtype, dtype), dtype), result)
    end)
    check.new(d, want, { a, b }, function(given, x, y) return x[name](x, y, given) end)
  end)
end

local function check_unary(name, dtypes, operate, units)
  draw.property(60, function(d)
    local tensor, array = d:tensor(nil, d:pick(dtypes), draw.wild)
    local dtype = name:find "^is" and "bool" or array.dtype
    local want = reference.build(array.shape, dtype, function(_, i) return settle(operate(array[i], dtype), dtype) end)
    local tolerance = units and units * elements.epsilon(dtype)
    check.new(d, want, { tensor }, function(options, x) return x[name](x, options) end, tolerance)
  end)
end

describe("arithmetic", function()
  for name, operate in pairs(BINARY) do
    it(
      name .. " promotes, broadcasts, wraps and rounds",
      function() check_binary(name, elements.NUMBERS, operate, {}) end
    )
  end

  for name, operate in pairs(ON_INTEGERS) do
    it(name .. " is exact on integers", function() check_binary(name, elements.INTEGERS, operate, {}) end)
  end

  for name, operate in pairs(COMPARISONS) do
    it(name .. " gives bools", function() check_binary(name, elements.DTYPES, operate, { result = "bool" }) end)
  end

  it("divides in floats", function()
    check_binary("div", elements.NUMBERS, function(a, b) return a / b end, {
      computed = function(dtype) return elements.is_float(dtype) and dtype or "f64" end,
    })
  end)

  it("floors float quotients, and gives remainders the divisor's sign", function()
    local options = { element = function(d, dtype) return d:plain(dtype) + 1 / 16 end }
    check_binary("idiv", { "f32", "f64" }, function(a, b) return a // b end, options)
    check_binary("mod", { "f32", "f64" }, function(a, b) return a % b end, options)
  end)

  it("divide every byte by every number that fits one", function()
    local bytes = (kerf.range(0, 300) % 256):cast "u8"
    for divisor = 0, 255 do
      local quotients, remainders = {}, {}
      for i = 0, 300 do
        quotients[i + 1] = quotient(i % 256, divisor)
        remainders[i + 1] = divisor == 0 and 0 or i % 256 % divisor
      end
      assert.same(quotients, (bytes // divisor):totable())
      assert.same(remainders, (bytes % divisor):totable())
    end
  end)

  it("raises integers to integer powers", function()
    expect.values({ 1, 8, -27, -128 }, kerf.tensor({ 0, 2, -3, 2 }, "i8") ^ kerf.tensor({ 0, 3, 3, 7 }, "i8"))
    expect.values({ 3, 0.5 }, kerf.tensor { 9, 2 } ^ { 0.5, -1 })
    assert.error_matches(function() return kerf.tensor { 9, 2 } ^ -1 end, "pow: integers have no negative powers")
    assert.error_matches(function() return kerf.spec "u8[2]" ^ { 1, -1 } end, "pow: integers have no negative powers")
  end)

  it("negates and takes sizes, wrapping at the lowest integer", function()
    check_unary("neg", elements.NUMBERS, function(x) return -x end)
    check_unary("abs", elements.NUMBERS, function(x, dtype) return dtype == "u64" and x or math.abs(x) end)
    check_unary("bnot", elements.INTEGERS, function(x) return ~x end)
  end)

  it("rounds down, up and to even", function()
    check_unary("floor", elements.NUMBERS, function(x) return x // 1 end)
    check_unary("ceil", elements.NUMBERS, function(x) return -(-x // 1) end)
    check_unary("round", elements.FLOATS, elements.round_half_even)
    check_unary("isnan", elements.DTYPES, function(x) return x ~= x end)
  end)

  for _, name in ipairs { "sqrt", "exp", "log", "sin", "cos", "tan", "asin", "acos", "atan" } do
    -- MinGW's library loses large angles.
    it(name .. " agrees with Lua's" .. ((name == "sin" or name == "cos") and " #posix" or ""), function()
      check_unary(name, elements.FLOATS, function(x) return math[name](x) end, 3)
    end)
  end

  it("has signs, finiteness and the other logarithms", function()
    check_unary("sign", elements.NUMBERS, function(x, dtype)
      if x ~= x or x == 0 then return math.abs(x) end
      return (elements.is_float(dtype) and 1.0 or 1) * (less(x, 0, dtype) and -1 or 1)
    end)
    check_unary("isfinite", elements.DTYPES, function(x) return type(x) == "boolean" or x - x == 0 end)
    check_unary("log2", elements.FLOATS, function(x) return math.log(x, 2) end, 3)
    check_unary("log10", elements.FLOATS, function(x) return math.log(x, 10) end, 3)
    check_unary("log1p", elements.FLOATS, function(x) return math.log(1 + x) end, 3)
    check_unary("expm1", elements.FLOATS, function(x) return math.exp(x) - 1 end, 3)
    check_unary("sigmoid", elements.FLOATS, function(x) return 1 / (1 + math.exp(-x)) end, 3)
    assert.near(0.5204998778130465, kerf.tensor { 0.5 }:erf()[1], 1e-15)
  end)

  it("gives angles, lengths and points between", function()
    draw.property(100, function(d)
      local shape, dtype = d:shape(0, 3), d:pick(elements.FLOATS)
      local a, left = d:tensor(shape, dtype)
      local b, right = d:tensor(d:narrower(shape), dtype)
      local weight = d:integer(-4, 12) / 8
      for name, operate in pairs {
        atan2 = math.atan,
        hypot = function(x, y) return math.sqrt(x * x + y * y) end,
        lerp = function(x, y) return x + weight * (y - x) end,
      } do
        local want = reference.build(shape, dtype, function(index, i)
          return elements.round(operate(left[i], reference.at(right, index)), dtype)
        end)
        check.new(d, want, { a, b }, function(options, x, y)
          if name == "lerp" then return x:lerp(y, weight, options) end
          return x[name](x, y, options)
        end, 3 * elements.epsilon(dtype))
      end
    end)
    expect.values({ 1e16, 0.1 }, kerf.tensor { 1e16, 1e16 }:lerp(0.1, { 0, 1 }))
    expect.values({ 150 }, kerf.tensor({ 200 }, "u8"):lerp(kerf.tensor({ 100 }, "u8"), 0.5):cast "u8")
  end)

  it("gives an element the same bits whatever its neighbours are", function()
    for _, dtype in ipairs { "f32", "f64" } do
      local x = kerf.random(1):uniform({ 1000 }, dtype) * 20
      local mixed = kerf.stack({ x, -x * 1e30 }, 2):flatten()
      for name in ("exp log sin cos tan pow"):gmatch "%S+" do
        local function apply(t) return t[name](t, name == "pow" and 2.2 or nil) end
        expect.identical({ apply(x) }, { apply(mixed)["::2"] })
      end
    end
  end)

  it("shifts tensors as NumPy does, and a pipeline's numbers as Lua does", function()
    expect.values({ { -64, 0 }, { -2, -1 } }, { kerf.tensor({ 3, 4 }, "i8") << 6, -4 >> kerf.tensor { 1, 70 } })
    local p = kerf.pipeline({ "integer", "integer" }, function(a, b) return a << b, a >> b end)
    for _, count in ipairs { 3, -3, 64, math.mininteger } do
      expect.values({ -9 << count, -9 >> count }, { p(-9, count) })
    end
    expect.refusal("takes bool and integers", function() return kerf.ones { 2 } << 1 end)
  end)

  it("multiplies matrices in the dtype asked for", function()
    local a = kerf.tensor({ { 100, -100 }, { 127, 127 } }, "i8")
    expect.values({ { -2700, -22700 }, { 28829, 3429 } }, a:matmul(a, { dtype = "i32" }))
    expect.identical({ a:matmul(a) }, { (a:cast "i32" + 256):matmul(a, { dtype = "i8" }) })
    expect.shaped("f32[N, 2]", kerf.spec("f16[N, 2]"):matmul(a, { dtype = "f32" }))
    expect.refusal("would lose their values", function() a:cast("f32"):matmul(a, { dtype = "i32" }) end)
  end)

  it("tanh agrees with its definition", function()
    check_unary("tanh", elements.FLOATS, function(x) return 1 - 2 / (math.exp(2 * x) + 1) end, 4)
  end)

  it("promotes every pair of dtypes to the narrowest that holds both", function()
    for _, a in ipairs(elements.DTYPES) do
      for _, b in ipairs(elements.DTYPES) do
        assert.equal(elements.promote(a, b), (kerf.ones({}, a) * kerf.ones({}, b)):dtype())
      end
    end
  end)

  it("lets Lua's numbers and tables take the tensor's dtype", function()
    local small, half = kerf.tensor({ 1, 2 }, "i8"), kerf.tensor({ 1, 2 }, "f16")
    expect.shaped(
      "i8[2] f64[2] f64[2] f16[2] f16[2, 2]",
      { small * 2, small * 2.0, small / 2, 0.5 - half, half + { { 1 }, { 2 } } }
    )
    expect.shaped("i64[2] f16[2] f32[2]", { small:gt(1) + 1, small:sqrt(), small:cast("u16"):exp() })
    expect.refusal("300 does not fit in i8", function() return small + 300 end)
  end)

  it("has Lua's operators, with a number on either side", function()
    local t = kerf.tensor { 6, -4 }
    expect.values(
      { { 7, -3 }, { -5, 5 }, { 12, -8 }, { 2, -3 }, { 1, -1 }, { 2, 0 }, { 36, 16 }, { -6, 4 } },
      { 1 + t, 1 - t, 2 * t, 12 / t, t // 4, t % 4, t ^ 2, -t }
    )
    expect.values({ { 2, 0 }, { 7, -3 }, { 5, -1 }, { -7, 3 } }, { t & 3, 1 | t, t ~ 3, ~t })
    local a, b = kerf.tensor { true, true, false }, kerf.tensor { true, false, false }
    expect.values(
      { { true, false, false }, { true, true, false }, { false, true, false }, { false, false, true } },
      { a & b, a | b, a ~ b, ~a }
    )
  end)

  it("compares integers by value, whatever their dtypes", function()
    expect.values({ true, true }, kerf.tensor({ 0, 255 }, "u8"):lt(300))
    expect.values({ true }, kerf.tensor({ 0 }, "u8"):gt(-1))
    local big = kerf.tensor({ 1 << 62, -1 }, "u64")
    expect.values({ true, false }, big:lt(kerf.tensor { (1 << 62) + 1, -1 }))
  end)

  it("leaves == as identity, and points < to lt", function()
    local t = kerf.zeros { 1 }
    assert.is_false(t == t:clone())
    expect.refusal("lt", function() return t < 1 end)
    expect.refusal("le", function() return t <= t end)
  end)

  it("casts between all dtypes, saturating and rounding to even", function()
    draw.property(800, function(d)
      local tensor, array = d:tensor(d:shape(0, 2), nil, draw.wild)
      local dtype = d:dtype()
      local want = reference.build(
        array.shape,
        dtype,
        function(_, i) return elements.cast(array[i], array.dtype, dtype) end
      )
      check.new(d, want, { tensor }, function(options, x) return x:cast(dtype, options) end)
    end)
    expect.values({ 44, 255 }, kerf.tensor({ 300, -1 }):cast("u8", { wrap = true }))
  end)

  it("clamps, with either bound or none", function()
    local t = kerf.tensor({ -5, 0.5, 5, 0 / 0 }, "f32")
    expect.values(
      { { 0, 0.5, 1, 0 / 0 }, { -5, 0.5, 1, 0 / 0 }, { 0, 0.5, 5, 0 / 0 } },
      { t:clamp(0, 1), t:clamp(nil, 1), t:clamp(0) }
    )
    assert.is_false(t:clamp():shares(t))
    expect.values({ 0, 255 }, kerf.tensor({ 0, 255 }, "u8"):clamp(-1, 300))
  end)

  it("chooses by a mask", function()
    draw.property(150, function(d)
      local shape, dtype = d:shape(), d:dtype()
      local mask, flags = d:tensor(shape, "bool")
      local a, left = d:tensor(d:narrower(shape), dtype, draw.wild)
      local b, right = d:tensor(d:narrower(shape), dtype, draw.wild)
      local want = reference.build(
        shape,
        dtype,
        function(index, i) return reference.at(flags[i] and left or right, index) end
      )
      check.new(d, want, { mask, a, b }, function(options, m, x, y) return kerf.where(m, x, y, options) end)
    end)
  end)

  it("says why operands do not go together", function()
    local t = kerf.zeros({ 2, 3 }, "f32")
    expect.refusal("add: can't broadcast f32[2, 3] with f32[3, 2]", function() return t + t:transpose() end)
    expect.refusal("takes bool and integers", function() return t & 1 end)
    expect.refusal("use ~mask", function() return -t:gt(0) end)
    expect.refusal("the mask must be bool", function() kerf.where(t, 1, 0) end)
    expect.refusal("f64[2, 3]", function() t:add(1, { out = kerf.zeros { 2, 3 } }) end)
    expect.refusal("add", function() return t + "2" end)
  end)
end)
