local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local order = require "tests.support.order"
local reference = require "tests.support.reference"

local NAN = 0 / 0

local function vector(dtype, values)
  values.shape, values.dtype = { #values }, dtype
  return values
end

describe("bincount", function()
  it("counts, or adds weights", function()
    draw.property(100, function(d)
      local n, shape = d:integer(1, 9), d:one_in(4) and { 300 } or d:shape(0, 2)
      local bins, listed = d:tensor(shape, d:pick(elements.INTEGERS), function() return d:integer(1, n) end)
      local weights, given = d:tensor(shape)
      local counts = reference.build({ n }, "i64", function() return 0 end)
      local totals = reference.build({ n }, "f64", function() return 0.0 end)
      for i, bin in ipairs(listed) do
        counts[bin], totals[bin] = counts[bin] + 1, totals[bin] + elements.cast(given[i], given.dtype, "f64")
      end
      order.check(d, counts, { bins }, function(options, x) return x:bincount(n, options) end)
      order.check(d, totals, { bins, weights }, function(options, x, w)
        options.weights = w
        return x:bincount(n, options)
      end)
    end)
  end)

  it("refuses a value that is no bin, before it writes", function()
    local out = kerf.ones({ 3 }, "i64")
    for _, bin in ipairs { 0, -1, 4 } do
      for _, count in ipairs { 2, 2000 } do
        local bins = kerf.ones({ count }, "i16")
        bins[count] = bin
        expect.refusal(bin .. " is out of range for the bins 1 to 3", function() bins:bincount(3, { out = out }) end)
      end
    end
    expect.values({ 1, 1, 1 }, out)
    expect.refusal("cast them first", function() kerf.ones({ 2 }):bincount(3) end)
  end)
end)

describe("histogram", function()
  local function counts_between(array, edges)
    local counts = reference.build({ #edges - 1 }, "i64", function() return 0 end)
    for _, element in ipairs(array) do
      local value = elements.cast(element, array.dtype, "f64")
      for bin = 1, #counts do
        local inside = value >= edges[bin] and (value < edges[bin + 1] or bin == #counts and value == edges[#edges])
        counts[bin] = counts[bin] + (inside and 1 or 0)
      end
    end
    return counts
  end

  it("counts what lies between the edges that it gives", function()
    draw.property(150, function(d)
      local range = d:one_in(2) and { d:integer(-90, 0) / 10, d:integer(1, 200) / 10 } or nil
      local tensor, array = d:tensor(d:shape(0, 3), nil, range and draw.wild)
      local bins = d:integer(1, 30)
      local edges = reference.of(select(2, tensor:histogram(bins, { range = range })))
      for i, edge in ipairs(edges) do
        assert.near(edges[1] + (edges[#edges] - edges[1]) * (i - 1) / bins, edge, 1e-5)
      end
      order.check_several(d, { counts_between(array, edges), edges }, { tensor }, function(options, x)
        options.range = range
        return x:histogram(bins, options)
      end)
    end)
  end)

  it("puts a value on an edge in the bin above, however the edge was rounded", function()
    for _, dtype in ipairs { "f32", "f64" } do
      local options = { range = { -0.3, 9.1 } }
      local _, edges = kerf.zeros({ 0 }, dtype):histogram(997, options)
      assert.is_true(edges[":-2"]:histogram(997, options):eq(1):all())
    end
  end)

  it("takes uneven edges", function()
    draw.property(50, function(d)
      local tensor, array = d:tensor(d:shape(0, 2), nil, draw.wild)
      local edges = d:list(d:integer(2, 9), function() return d:integer(-8, 8) / 2 end)
      table.sort(edges)
      local wants = { counts_between(array, edges), vector("f64", reference.with(edges)) }
      order.check_several(d, wants, { tensor }, function(options, x) return x:histogram(edges, options) end)
    end)
  end)

  it("spans the values, or one unit if they are all alike or none", function()
    expect.values({ { 1, 2 }, { -1, 1, 3 } }, { kerf.tensor({ 3, -1, 1 }):histogram(2) })
    expect.values({ { 0, 2 }, { 6.5, 7, 7.5 } }, { kerf.tensor({ 7, 7 }):histogram(2) })
    expect.values({ { 0, 0 }, { 0, 0.5, 1 } }, { kerf.zeros({ 0 }):histogram(2) })
    expect.shaped("i64[N] f32[N+1]", { kerf.spec("f32[N]"):histogram "N" })
  end)

  it("refuses bins that it can't lay out", function()
    local x = kerf.tensor { 1, NAN }
    expect.refusal("give a range", function() x:histogram(2) end)
    expect.refusal("from 2 to 1 must be finite and rising", function() x:histogram(2, { range = { 2, 1 } }) end)
    expect.refusal("two numbers", function() x:histogram(2, { range = { 2 } }) end)
    expect.refusal("must be positive", function() x:histogram(0) end)
    expect.refusal("must rise", function() x:histogram { 1, 3, 2 } end)
    expect.refusal("can't tell 100 bins apart", function() kerf.tensor({ 1e7, 1e7 + 1 }, "f32"):histogram(100) end)
  end)
end)

describe("unique", function()
  it("gives values, counts and positions, with all NaNs as one", function()
    draw.property(150, function(d)
      local tensor, array = d:tensor(d:shape(0, 3), nil, draw.wild)
      local values, counts, positions = {}, {}, { shape = array.shape, dtype = "i64" }
      for _, i in ipairs(order.of(array, array.dtype)) do
        if #values == 0 or order.before(values[#values], array[i], array.dtype) then table.insert(values, array[i]) end
        counts[#values], positions[i] = (counts[#values] or 0) + 1, #values
      end
      local wants = { vector(array.dtype, values), vector("i64", counts), positions }
      order.check_several(d, wants, { tensor }, function(options, x) return x:unique(options) end)
    end)
    expect.shaped("u8[?] i64[?] i64[N, 2]", { kerf.spec("u8[N, 2]"):unique() })
  end)
end)

describe("nonzero", function()
  it("lists the indices of what is true", function()
    draw.property(100, function(d)
      local tensor, array = d:tensor(nil, d:one_in(2) and "bool" or nil, draw.wild)
      local want = { shape = { 0, #array.shape }, dtype = "i64" }
      reference.build(array.shape, "i64", function(index, position)
        if not elements.cast(array[position], array.dtype, "bool") then return end
        want.shape[1] = want.shape[1] + 1
        for _, i in ipairs(index) do
          table.insert(want, i)
        end
      end)
      expect.array(want, tensor:nonzero())
      expect.array(want, tensor:nonzero { out = d:room(want.shape, "i64") })
      order.check_pipeline({ tensor }, tensor.nonzero)
    end)
    assert.matches("nonzero", kerf.pipeline({ "f32[]" }, function(x) return x:nonzero() end):explain())
  end)
end)
