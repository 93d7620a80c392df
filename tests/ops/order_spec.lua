local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local order = require "tests.support.order"
local reference = require "tests.support.reference"

local NAN, INFINITY = 0 / 0, 1 / 0

-- The first `count` values of each line in order, and their positions.
local function ordered(array, axis, count, descending)
  local function positions(line) return order.of(line, array.dtype, descending) end
  local function values(line)
    return reference.map(positions(line), function(i) return line[i] end)
  end
  return order.map_lines(array, axis, count, array.dtype, values), order.map_lines(array, axis, count, "i64", positions)
end

describe("sort, argsort and topk", function()
  it("are stable in both directions, with NaN greatest", function()
    draw.property(150, function(d)
      local tensor, array = d:tensor(d:shape(1, 3), nil, draw.wild)
      local axis, written = d:position(#array.shape)
      local descending = d:one_in(2)
      local values, positions = ordered(array, axis, array.shape[axis], descending)
      for name, want in pairs { sort = values, argsort = positions } do
        order.check(d, want, { tensor }, function(options, x)
          options.descending = descending
          return x[name](x, written, options)
        end)
      end
    end)
  end)

  it("give the best k, and ties to the lower index", function()
    draw.property(100, function(d)
      local shape = d:one_in(3) and { d:integer(1, 2), d:integer(60, 400) } or d:shape(1, 3)
      local tensor, array = d:tensor(shape, nil, draw.wild)
      local axis, smallest = #shape, d:one_in(2)
      local k = d:integer(0, math.min(shape[axis], 12))
      order.check_several(d, { ordered(array, axis, k, not smallest) }, { tensor }, function(options, x)
        options.smallest = smallest
        return x:topk(k, -1, options)
      end)
    end)
  end)

  it("keep the two zeros in their order", function()
    local zeros = kerf.tensor { 1, -1, -1, 1 } * 0.0
    local x = kerf.concat { zeros["1:2"], kerf.tensor { 5.0, -5.0 }, zeros["3:4"] }
    assert.equal(zeros:bytes(), x:sort()["2:5"]:bytes())
    assert.equal(zeros:bytes(), x:sort(1, { descending = true })["2:5"]:bytes())
  end)

  it("agree with one another on long lines of every pattern, at any number of threads", function()
    local before, random, n = kerf.threads(), kerf.random(1), 40000
    finally(function() kerf.threads(before) end)
    local ramp = kerf.range(1, n)
    for _, x in ipairs {
      random:normal({ n }, "f32"),
      kerf.where(ramp:gt(n - 3), 1e300, random:integers(0, 3000, { n }) * 2 ^ -40 + 1),
      random:integers(-20, 20, { n }, "i32"),
      random:integers(0, 2, { n }) * 2 ^ 40,
      ramp:flip() * 7,
      ramp:minimum(ramp:flip()):cast "f32",
      2.0 ^ (ramp % 1000),
    } do
      for _, threads in ipairs { 1, 3 } do
        kerf.threads(threads)
        local sorted, positions = x:sort(), x:argsort()
        assert.is_true(positions:bincount(n):eq(1):all() and x:take(positions):equals(sorted))
        assert.is_true(kerf.where(sorted:diff():eq(0), positions:diff():gt(0), sorted:diff():gt(0)):all())
        for _, k in ipairs { 1, 700, 4999 } do
          assert.is_true(select(2, x:topk(k, 1, { smallest = true })):equals(positions:narrow(1, 1, k)))
        end
        local exact = sorted:cast "f64"
        expect.values({ exact[1], exact[n] }, x:quantile { 0, 1 })
        assert.equal(kerf.tensor((exact[n / 2] + exact[n / 2 + 1]) / 2):cast(x:median(1):dtype()):item(), x:median())
      end
    end
  end)

  it("sort a line that is partitioned piece by piece", function()
    local n = 2 ^ 23 + 11
    local x = kerf.range(0, n - 1, 1, "u32") * 2654435761
    local middle = x:median()
    assert.same({ (n - 1) / 2, (n - 1) / 2 }, { x:lt(middle):sum(), x:gt(middle):sum() })
  end)

  it("infer named sizes, and refuse a count that is too large", function()
    expect.shaped("f32[B, 5] i64[B, 5]", { kerf.spec("f32[B, N]"):topk(5, 2) })
    expect.refusal("topk: the count 4 is more than axis 1 of i64[3] holds", function() kerf.range(1, 3):topk(4) end)
    expect.refusal("the count -1 is negative", function() kerf.range(1, 3):topk(-1) end)
  end)
end)

describe("searchsorted", function()
  it("counts what goes before each value", function()
    draw.property(150, function(d)
      local dtype, right = d:dtype(), d:one_in(2)
      local listed = d:array({ d:integer(0, 40) }, dtype, draw.wild)
      local sorted = ordered(listed, 1, #listed)
      local values, array = d:tensor(d:shape(0, 2), dtype, draw.wild)
      local want = reference.build(array.shape, "i64", function(_, i)
        local position = 1
        for _, met in ipairs(sorted) do
          local passes = order.before(met, array[i], dtype) or right and not order.before(array[i], met, dtype)
          position = position + (passes and 1 or 0)
        end
        return position
      end)
      order.check(d, want, { d:place(sorted), values }, function(options, line, x)
        options.side = right and "right" or nil
        return line:searchsorted(x, options)
      end)
    end)
  end)

  it("takes a script's values at their own precision, and gives a number for a number", function()
    local bytes = kerf.tensor({ 1, 2, 2, 255 }, "u8")
    expect.values({ 1, 2, 5, 5 }, bytes:searchsorted { -7, 1.5, 300, NAN })
    assert.same({ 2, 4 }, { bytes:searchsorted(2), bytes:searchsorted(2, { side = "right" }) })
    expect.refusal("must have one axis, not f64[2, 2]", function() kerf.zeros({ 2, 2 }):searchsorted(1) end)
  end)
end)

describe("quantile and median", function()
  local function quantile(values, dtype, q, skipnan)
    local numbers = {}
    for _, value in ipairs(values) do
      if value ~= value and not skipnan then return NAN end
      if value == value then table.insert(numbers, elements.cast(value, dtype, "f64")) end
    end
    if #numbers == 0 then return NAN end
    table.sort(numbers)
    local position = q * (#numbers - 1)
    local low, high, part = numbers[math.floor(position) + 1], numbers[math.ceil(position) + 1], position % 1
    return low == high and low or low * (1 - part) + high * part
  end

  local function with_gaps(d, dtype)
    return elements.is_float(dtype) and d:one_in(8) and d:pick { NAN, NAN, INFINITY, -INFINITY } or d:plain(dtype)
  end

  it("interpolate between neighbours, over any axes", function()
    draw.property(200, function(d)
      local tensor, array = d:tensor(d:shape(0, 3), nil, with_gaps)
      local rank, dtype = #array.shape, elements.is_float(array.dtype) and array.dtype or "f64"
      local axes, skipnan = { table.unpack(d:permutation(rank), 1, d:integer(0, rank)) }, d:one_in(2)
      local tolerance = math.max(elements.epsilon(dtype), 1e-13)
      local function reduced(q)
        return order.fold(array, axes, dtype, function(values) return quantile(values, array.dtype, q, skipnan) end)
      end
      local fractions = d:list(d:pick { 1, 2, 3, 20 }, function() return d:integer(0, 8) / 8 end)
      local want = { shape = reference.inserted(reduced(0).shape, 1, #fractions), dtype = dtype }
      for _, q in ipairs(fractions) do
        for _, value in ipairs(reduced(q)) do
          table.insert(want, value)
        end
      end
      local function settings(options) return { keepdims = true, skipnan = skipnan, out = options.out } end
      order.check(d, want, { tensor }, function(o, x) return x:quantile(fractions, axes, settings(o)) end, tolerance)
      order.check(d, reduced(0.5), { tensor }, function(o, x) return x:median(axes, settings(o)) end, tolerance)
      local whole = tensor:quantile(fractions[1], nil, { skipnan = skipnan })
      assert(expect.close(quantile(array, array.dtype, fractions[1], skipnan), whole, tolerance))
    end)
  end)

  it("are what advice offers for their other names, and no statistic is taken for a misspelling", function()
    local x = kerf.range(0, 10)
    expect.refusal("t:quantile(percent / 100, axes)", function() x:percentile(50) end)
    expect.refusal("t:median(axes, { skipnan = true })", function() x:nanmedian() end)
    for name in ("mode mad sem cov isin"):gmatch "%S+" do
      expect.refusal("kerf's equivalent is", function() x[name](x) end)
    end
  end)

  it("take fractions that are known only when they run, and check them", function()
    local x = kerf.range(0, 10)
    local p = kerf.pipeline({ "i64[N]", "number" }, function(t, q) return t:quantile(q) end)
    assert.same({ 2.5, 10, 1 }, { p(x, 0.25), p(x, 1), x:quantile(0.1) })
    expect.values({ 5, 0 }, x:quantile(kerf.tensor({ 0.5, 0 }, "f32")))
    expect.refusal("divide a percentage by 100", function() x:quantile(50) end)
    expect.refusal("the fraction -0.5 is not from 0 to 1", function() p(x, -0.5) end)
    expect.refusal("is not from 0 to 1", function() x:quantile { 0.5, NAN } end)
    expect.refusal("the fraction 1.5", function() x:quantile(kerf.tensor { 0.5, 1.5 }) end)
    expect.shaped("f32[3, B]", kerf.spec("f32[B, N]"):quantile({ 0, 0.5, 1 }, 2))
  end)
end)
