local check = require "tests.support.check"
local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local order = require "tests.support.order"
local reference = require "tests.support.reference"

local function sum_dtype(dtype) return elements.is_float(dtype) and dtype or dtype:find "^u" and "u64" or "i64" end
local function real_dtype(dtype) return elements.is_float(dtype) and dtype or "f64" end

local function total(values, dtype, as)
  local sum = elements.cast(0, "i64", as)
  for _, value in ipairs(values) do
    sum = sum + elements.cast(value, dtype, as)
  end
  return sum
end

local function mean(values, dtype) return total(values, dtype, "f64") / #values end

local function variance(values, dtype)
  local centre = mean(values, dtype)
  return mean(reference.map(values, function(x) return (elements.cast(x, dtype, "f64") - centre) ^ 2 end), "f64")
end

-- The first NaN, or else the first of the best.
local function best(values, dtype, largest)
  local at = 1
  for i, x in ipairs(values) do
    if x ~= x then return i end
    if largest and elements.less(values[at], x, dtype) or not largest and elements.less(x, values[at], dtype) then
      at = i
    end
  end
  return at
end

local function truths(values, dtype)
  return total(reference.map(values, function(x) return elements.cast(x, dtype, "bool") end), "bool", "i64")
end

local function always(dtype)
  return function() return dtype end
end
local function same(dtype) return dtype end

-- The result's dtype and the fold. Those that choose need elements, and those that round take only plain ones.
local REDUCTIONS = {
  sum = {
    sum_dtype,
    function(x, dtype) return total(x, dtype, elements.is_float(dtype) and "f64" or "i64") end,
    rounds = true,
  },
  mean = { real_dtype, mean, rounds = true },
  var = { real_dtype, variance, rounds = true },
  std = { real_dtype, function(x, dtype) return math.sqrt(variance(x, dtype)) end, rounds = true },
  min = { same, function(x, dtype) return x[best(x, dtype, false)] end, chooses = true },
  max = { same, function(x, dtype) return x[best(x, dtype, true)] end, chooses = true },
  argmin = { always "i64", function(x, dtype) return best(x, dtype, false) end, chooses = true },
  argmax = { always "i64", function(x, dtype) return best(x, dtype, true) end, chooses = true },
  any = { always "bool", function(x, dtype) return truths(x, dtype) > 0 end },
  all = { always "bool", function(x, dtype) return truths(x, dtype) == #x end },
}

describe("reductions", function()
  for name, rule in pairs(REDUCTIONS) do
    it(name .. " folds any set of axes, or all of them to a Lua value", function()
      draw.property(120, function(d)
        local tensor, array =
          d:tensor(d:shape(0, 4, rule.chooses and 1 or 0), nil, not rule.rounds and draw.wild or nil)
        local rank, dtype = #array.shape, rule[1](array.dtype)
        local tolerance = rule.rounds and elements.is_float(dtype) and math.max(elements.epsilon(dtype), 1e-13) or nil
        local axes, keepdims = { table.unpack(d:permutation(rank), 1, d:integer(0, rank)) }, d:one_in(2)
        local want = order.fold(array, axes, dtype, rule[2])
        for axis = rank, 1, -1 do
          for _, named in ipairs(keepdims and {} or axes) do
            if named == axis then table.remove(want.shape, axis) end
          end
        end
        check.new(d, want, { tensor }, function(options, x)
          options.keepdims = keepdims
          return x[name](x, #axes == 1 and axes[1] - rank - 1 or axes, options)
        end, tolerance)
        local whole, got = rule[2](array, array.dtype), tensor[name](tensor)
        assert(expect.close(whole, got, tolerance), ("got %s, want %s"):format(got, whole))
      end)
    end)
  end

  it("keep their accuracy along either axis", function()
    local tenths = kerf.full({ 1 }, 0.1, "f32"):broadcast { 2000000, 2 }
    assert.near(200000, tenths:sum(1)[1], 0.05)
    assert.near(200000, tenths:transpose():sum(2)[1], 0.05)
    assert.near(0.25, (kerf.range(1, 100000):cast "f32" % 2 + 1e6):var(), 1e-6)
  end)

  it("do not depend on the number of threads", function()
    local before, x = kerf.threads(), kerf.random(1):normal({ 700, 900 }, "f32")
    finally(function() kerf.threads(before) end)
    local function results(threads)
      kerf.threads(threads)
      return { x:sum(), x:std(), x:sum(1):bytes(), x:mean(2):bytes(), x:cumsum():bytes() }
    end
    assert.same(results(1), results(5))
  end)

  it("refuse to choose from nothing, and to fold an axis twice", function()
    expect.refusal("max: axis 2 of f64[2, 0] is empty", function() kerf.zeros({ 2, 0 }):max() end)
    expect.refusal("named twice", function() kerf.zeros({ 2, 2 }):sum { 2, -1 } end)
  end)
end)

describe("columns of wide matrices", function()
  local random = kerf.random(5)

  -- Calls `body` with views of what `make` gives for a shape: whole, with gaps between the rows, and upside down.
  local function each_matrix(make, body)
    for _, rows in ipairs { 1, 2, 7, 31, 50, 128, 129, 300, 8200 } do
      for _, columns in ipairs(rows > 300 and { 19, 70 } or { 17, 33, 65, 100, 1030 }) do
        local whole = make { rows, columns + 1 }
        for _, x in ipairs { whole, whole[":, 2:"], whole["::-1"] } do body(x) end
      end
    end
  end

  for _, dtype in ipairs { "f32", "f64" } do
    it("add up as rows do, with weights or without, in " .. dtype, function()
      -- The lower half cancels the upper, which leaves only what the order of additions decides.
      local function cancelling(shape)
        local x = random:normal(shape, dtype) * 2 ^ random:integers(-90, 30, shape):cast(dtype)
        return x - x:flip(1)
      end
      each_matrix(cancelling, function(x)
        local weights = random:uniform({ #x }, dtype)
        weights = (weights + weights:flip(1)):unsqueeze(2)
        local function by_rows(values) return values:transpose():clone():sum(2) end
        local weighted = by_rows(x * weights)
        expect.identical({ by_rows(x) }, { x:sum(1) })
        local fused = kerf.pipeline({ x:spec(), weights:spec() }, function(m, w) return (w * m):sum(1) end)
        expect.identical({ weighted }, { fused(x, weights) })
        if #x > 48 then expect.identical({ weighted }, { weights:squeeze(2):matmul(x) }) end
      end)
    end)

    it("find their extremes among zeros, subnormals, infinities and NaNs, in " .. dtype, function()
      local tiny = dtype == "f32" and 2 ^ -140 or 2 ^ -1060
      local odd = kerf.tensor({ 0.0, -0.0, tiny, -tiny, math.huge, -math.huge, 0 / 0 }, dtype)
      -- All the usual values lie on the far side of zero. A few are odd, or else many are zeros.
      for _, case in ipairs { { "max", 1 }, { "min", -1 }, { "max", 1, zeros = true }, { "min", -1, zeros = true } } do
        local op, sign = case[1], case[2]
        local function sprinkled(shape)
          local is_odd = random:uniform(shape):lt(case.zeros and 2 / shape[1] or 3 / shape[1] / shape[2])
          local rare = odd:take(random:integers(1, case.zeros and 2 or #odd, shape))
          return kerf.where(is_odd, rare, (random:uniform(shape, dtype) + 1) * -sign)
        end
        each_matrix(sprinkled, function(x)
          -- A sort puts NaN last, by other kernels, but lets the zeros tie.
          local greatest, has_plus_zero = (x * sign):sort(1)[-1], (sign / x):eq(math.huge):any(1)
          local want = kerf.where(greatest:eq(0) & has_plus_zero, greatest:abs(), greatest) * sign
          local rows = x:transpose():clone()
          expect.identical_but_for_nans({ want, want }, { x[op](x, 1), rows[op](rows, 2) })
        end)
      end
    end)
  end

  it("add up exactly, and find their extremes, in integers", function()
    for _, dtype in ipairs { "i8", "u8", "i16", "u16", "i32", "u32", "i64" } do
      local most = (1 << math.min(tonumber(dtype:sub(2)) - (dtype:find "^u" and 0 or 1), 48)) - 1
      local function make(shape) return random:integers(dtype:find "^u" and 0 or -most, most, shape, dtype) end
      each_matrix(make, function(x)
        local sorted = x:sort(1)
        expect.identical({ x:cumsum(1)[-1], sorted[1], sorted[-1] }, { x:sum(1), x:min(1), x:max(1) })
      end)
    end
  end)
end)

describe("whole lines", function()
  -- `element(line, i, dtype)` gives the result at position i of a line.
  local function check_lines(name, result_dtype, dtypes, kind, element)
    draw.property(150, function(d)
      local tensor, array = d:tensor(d:shape(1, 3), d:pick(dtypes), kind)
      local axis, written = d:position(#array.shape)
      local want = reference.build(
        array.shape,
        result_dtype(array.dtype),
        function(index) return element(reference.line(array, index, axis), index[axis], array.dtype) end
      )
      check.new(d, want, { tensor }, function(options, x) return x[name](x, written, options) end)
    end)
  end

  it("cumsum keeps running totals", function()
    check_lines(
      "cumsum",
      sum_dtype,
      { "bool", "i8", "u8", "i64", "f32", "f64" },
      nil,
      function(line, i, dtype) return total({ table.unpack(line, 1, i) }, dtype, sum_dtype(dtype)) end
    )
  end)
end)

describe("matmul", function()
  it("multiplies broadcast stacks of matrices", function()
    draw.property(150, function(d)
      local batch, dtype = d:shape(0, 1), d:pick { "i32", "i64", "f32", "f64" }
      local rows, inner, columns = d:integer(0, 5), d:integer(0, 7), d:integer(1, 9)
      local function matrices(shape, height, width)
        return table.move({ height, width }, 1, 2, #shape + 1, reference.with(shape))
      end
      local a, left = d:tensor(matrices(batch, rows, inner), dtype)
      local b, right = d:tensor(matrices(d:narrower(batch), inner, columns), dtype)
      local want = reference.build(matrices(batch, rows, columns), dtype, function(index)
        return total(
          d:list(
            inner,
            function(k)
              return reference.at(left, reference.with(index, #index, k))
                * reference.at(right, reference.with(index, #index - 1, k))
            end
          ),
          dtype,
          dtype
        )
      end)
      check.new(d, want, { a, b }, function(options, x, y) return x:matmul(y, options) end)
    end)
  end)

  it("takes vectors on either side, and always gives a tensor", function()
    local m, v = kerf.tensor { { 1, 2 }, { 3, 4 } }, kerf.tensor { 1, 10 }
    expect.values({ { 21, 43 }, { 31, 42 }, 101 }, { m:matmul(v), v:matmul(m), v:matmul(v) })
    expect.shaped("i64[]", v:matmul(v))
    expect.refusal("the first has 2 columns and the second 3 rows", function() m:matmul(kerf.range(1, 3)) end)
  end)
end)
