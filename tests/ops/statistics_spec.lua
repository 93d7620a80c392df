local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local order = require "tests.support.order"
local reference = require "tests.support.reference"

local NAN, INFINITY = 0 / 0, 1 / 0

local function sum_dtype(dtype) return elements.is_float(dtype) and dtype or dtype:find "^u" and "u64" or "i64" end
local function real_dtype(dtype) return elements.is_float(dtype) and dtype or "f64" end
local function same(dtype) return dtype end
local function tolerance(dtype) return elements.is_float(dtype) and math.max(elements.epsilon(dtype), 1e-13) or nil end

local function with_gaps(d, dtype)
  return elements.is_float(dtype) and d:one_in(6) and d:pick { NAN, NAN, NAN, INFINITY, -INFINITY } or d:plain(dtype)
end

local function combined(values, dtype, as, start, combine)
  local result = elements.cast(start, "i64", as)
  for _, value in ipairs(values) do
    result = combine(result, elements.cast(value, dtype, as))
  end
  return result
end

local function add(a, b) return a + b end
local function widest(dtype) return elements.is_float(dtype) and "f64" or "i64" end
local function sum(values, dtype) return combined(values, dtype, widest(dtype), 0, add) end
local function mean(values, dtype) return combined(values, dtype, "f64", 0, add) / #values end

local function variance(values, dtype)
  local centre = mean(values, dtype)
  return combined(values, dtype, "f64", 0, function(total, x) return total + (x - centre) ^ 2 end) / (#values - 1)
end

local function extreme(largest)
  return function(values, dtype)
    if #values == 0 then return NAN end
    local sorted = order.of(values, dtype)
    local first, last = values[sorted[1]], values[sorted[#values]]
    if largest or last ~= last then return last end
    return first
  end
end

local STATISTICS = {
  sum = { sum_dtype, sum },
  mean = { real_dtype, mean },
  min = { same, extreme(false) },
  max = { same, extreme(true) },
  var = { real_dtype, variance },
  std = { real_dtype, function(values, dtype) return math.sqrt(variance(values, dtype)) end },
}

local function check_reduction(d, name, tensor, array, dtype, fold, settings)
  local axes = { table.unpack(d:permutation(#array.shape), 1, d:integer(0, #array.shape)) }
  local function rounded(values)
    return elements.is_float(dtype) and elements.round(fold(values), dtype) or fold(values)
  end
  order.check(d, order.fold(array, axes, dtype, rounded), { tensor }, function(options, x)
    options.keepdims, options.skipnan, options.ddof = true, settings.skipnan, settings.ddof
    return x[name](x, axes, options)
  end, tolerance(dtype))
  assert(expect.close(rounded(array), tensor[name](tensor, nil, settings), tolerance(dtype)))
end

describe("skipnan", function()
  for name, rule in pairs(STATISTICS) do
    it("leaves NaNs out of " .. name, function()
      draw.property(50, function(d)
        local chooses, spreads = rule[1] == same, name == "var" or name == "std"
        local dtype = d:pick { "f16", "bf16", "f32", "f64", "i16" }
        local tensor, array = d:tensor(d:shape(0, 3, chooses and 1 or 0), dtype, with_gaps)
        check_reduction(d, name, tensor, array, rule[1](dtype), function(values)
          local numbers = {}
          for _, value in ipairs(values) do
            numbers[#numbers + 1] = value == value and value or nil
          end
          return spreads and #numbers < 2 and NAN or rule[2](numbers, dtype)
        end, { skipnan = true, ddof = spreads and 1 or nil })
      end)
    end)
  end
end)

describe("prod and norm", function()
  it("multiply in order, in 64 bits", function()
    draw.property(100, function(d)
      local tensor, array = d:tensor(d:shape(0, 3), nil, with_gaps)
      local function product(values)
        return combined(values, array.dtype, widest(array.dtype), 1, function(a, b) return a * b end)
      end
      check_reduction(d, "prod", tensor, array, sum_dtype(array.dtype), product, {})
    end)
  end)

  it("measure lengths whose squares the dtype can't hold", function()
    draw.property(60, function(d)
      local tensor, array = d:tensor(d:shape(0, 3), nil, with_gaps)
      local function length(values)
        return math.sqrt(combined(values, array.dtype, "f64", 0, function(total, x) return total + x * x end))
      end
      check_reduction(d, "norm", tensor, array, real_dtype(array.dtype), length, {})
    end)
    assert.equal(5 * 2 ^ 100, kerf.tensor({ 3 * 2 ^ 100, 4 * 2 ^ 100 }, "f32"):norm())
  end)
end)

describe("rolling", function()
  for _, name in ipairs { "sum", "mean", "min", "max" } do
    it("takes the " .. name .. " of each window, whatever lies in the others", function()
      draw.property(60, function(d)
        local shape = d:list(d:integer(1, 3), function() return d:one_in(12) and 0 or d:integer(1, 2) end)
        local axis, written = d:position(#shape)
        shape[axis] = d:integer(1, 50)
        local tensor, array = d:tensor(shape, nil, function(_, dtype)
          return d:one_in(8) and with_gaps(d, dtype) or d:plain(dtype)
        end)
        local size, dtype = d:integer(1, shape[axis]), STATISTICS[name][1](array.dtype)
        local count = shape[axis] - size + 1
        local want = order.map_lines(array, axis, count, dtype, function(line)
          local fold = STATISTICS[name][2]
          return d:list(count, function(i) return fold({ table.unpack(line, i, i + size - 1) }, array.dtype) end)
        end)
        order.check(d, want, { tensor }, function(o, x) return x:rolling(size, name, written, o) end, tolerance(dtype))
      end)
    end)
  end

  it("forgets a huge value once it has left the window", function()
    local x = kerf.ones { 100 }
    x[3] = 1e300
    assert.is_true(x:rolling(20, "sum")["4:"]:eq(20):all())
  end)

  it("infers named sizes, and refuses a window that does not fit", function()
    expect.shaped("f64[N-9, 2]", kerf.spec("u8[N, 2]"):rolling(10, "mean"))
    expect.refusal("the size 4 is more than axis 1 of i64[3]", function() kerf.range(1, 3):rolling(4, "sum") end)
    expect.refusal("must be positive", function() kerf.range(1, 3):rolling(0, "sum") end)
    expect.refusal('unknown statistic "std"', function() kerf.range(1, 3):rolling(2, "std") end)
  end)
end)

describe("diff and softmax", function()
  it("take each element from the next", function()
    draw.property(60, function(d)
      local tensor, array = d:tensor(d:shape(1, 3, 1), d:pick { "bool", "i16", "i64", "f16", "f64" })
      local axis, written = d:position(#array.shape)
      local want = order.map_lines(array, axis, array.shape[axis] - 1, array.dtype, function(line)
        return d:list(#line - 1, function(i)
          return array.dtype ~= "bool" and line[i + 1] - line[i] or line[i + 1] ~= line[i]
        end)
      end)
      order.check(d, want, { tensor }, function(options, x) return x:diff(written, options) end)
    end)
    expect.shaped("f64[0, 2] f32[N-1]", { kerf.zeros({ 0, 2 }):diff(), kerf.spec("f32[N]"):diff() })
    local gaps = kerf.pipeline({ "i64[N]" }, function(x) return x:filter(x:gt(5)):diff() * 2 end)
    assert.same({ {}, { 4 } }, { gaps(kerf.range(1, 3)):totable(), gaps(kerf.range(4, 8, 2)):totable() })
  end)

  it("share out 1 by powers of e", function()
    draw.property(60, function(d)
      local tensor, array = d:tensor(d:shape(1, 3))
      local axis, written = d:position(#array.shape)
      local dtype = real_dtype(array.dtype)
      local want = order.map_lines(array, axis, array.shape[axis], dtype, function(line)
        local powers = reference.map(line, function(x) return math.exp(elements.cast(x, array.dtype, "f64")) end)
        return reference.map(powers, function(power) return power / sum(powers, "f64") end)
      end)
      order.check(d, want, { tensor }, function(o, x) return x:softmax(written, o) end, 2 * tolerance(dtype))
    end)
    expect.values({ 0.5, 0, 0.5 }, kerf.tensor({ 1e30, -INFINITY, 1e30 }, "f32"):softmax())
  end)
end)
