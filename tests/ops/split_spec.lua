local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

local function repeated(size, count)
  return reference.map(reference.range(1, count), function() return size end)
end

-- Runs `cut(tensor, axis, options)` for views, for copies and into given tensors, and compares with `want`.
local function check_cut(d, tensor, axis, want, cut)
  local views = cut(tensor, axis)
  expect.arrays(want, views)
  for _, piece in ipairs(views) do
    assert(piece:shares(tensor))
  end

  local copies = cut(tensor, axis, { copy = true })
  expect.arrays(want, copies)
  for _, piece in ipairs(copies) do
    assert(piece:is_contiguous() and not piece:shares(tensor))
  end

  local packed = cut(tensor, axis, { contiguous = true })
  expect.arrays(want, packed)
  for _, piece in ipairs(packed) do
    assert(piece:is_contiguous())
  end

  local out = reference.map(want, function(array) return d:room(array.shape, array.dtype) end)
  cut(tensor, axis, { out = out })
  expect.arrays(want, out)
  expect.shaped(expect.describe(views), cut(tensor:spec(), axis))
end

-- `choose(d, size)` gives the op's first argument and the sizes of its pieces.
local function cuts(name, choose)
  draw.property(200, function(d)
    local tensor, array = d:tensor(d:shape(1))
    local axis, written = d:position(#array.shape)
    local how, sizes = choose(d, array.shape[axis])
    check_cut(
      d,
      tensor,
      written,
      reference.pieces(array, axis, sizes),
      function(x, at, options) return x[name](x, how, at, options) end
    )
  end)
end

describe("split", function()
  local t = kerf.zeros({ 4, 10 }, "f32")

  it("cuts an axis into equal pieces", function()
    cuts("split", function(d, size)
      local count = d:integer(1, 6)
      while size % count ~= 0 do
        count = count - 1
      end
      return count, repeated(size // count, count)
    end)
  end)

  it("cuts an axis by sizes, one of which may be -1", function()
    cuts("split", function(d, size)
      local sizes = d:parts(size, d:integer(1, 5))
      return reference.with(sizes, d:one_in(2) and d:integer(1, #sizes) or nil, -1), sizes
    end)
  end)

  it("takes the first axis by default", function() expect.shaped("f32[2, 10] f32[2, 10]", t:split(2)) end)

  it("names its pieces", function()
    local pieces = t:split({ 3, -1 }, 2, { names = { "head", "tail" } })
    assert.equal(pieces[1], pieces.head)
    assert.equal(pieces[2], pieces.tail)
    expect.refusal("names", function() t:split(2, 2, { names = { "one" } }) end)
    local names = reference.map(reference.range(0, 999), function(i) return "piece " .. i % 999 end)
    expect.refusal('the name "piece 0"', function() kerf.zeros({ 1000 }):unstack(1, { names = names }) end)
  end)

  it("shares contiguous pieces only when that is free", function()
    local function shares(x, count, axis) return x:split(count, axis, { contiguous = true })[count]:shares(x) end
    assert.is_true(shares(kerf.zeros({ 4, 8 }, "f32"), 2, 1))
    assert.is_true(shares(kerf.zeros({ 4, 3 }, "f32"), 1, 2))
    assert.is_false(shares(kerf.zeros({ 4, 7 }, "f32"), 2, 1))
    assert.is_false(shares(kerf.zeros({ 4, 32 }, "f32"), 2, 2))
    assert.is_false(shares(kerf.zeros({ 16, 16 }, "f32"):transpose(), 1, 1))
  end)

  it("reads its source before it writes pieces over it", function()
    local x = kerf.range(1, 6)
    x:split(2, 1, { out = { x["4:6"], x["1:3"] } })
    expect.values({ 4, 5, 6, 1, 2, 3 }, x)
  end)

  it("says which axis can't be cut, and why", function()
    local start = "split: can't split axis 2 of f32[4, 10] (size 10) into "
    for reason, how in pairs {
      ["pieces of size {3, 4}: they add up to 7; use -1 for the rest"] = { 3, 4 },
      ["pieces of size {6, 5}: they add up to 11"] = { 6, 5 },
      ["pieces of size {11, -1}: the others add up to 11"] = { 11, -1 },
      ["pieces of size {-1, -1}: only one size may be -1"] = { -1, -1 },
      ["pieces of size {12, -2}: -2 is negative"] = { 12, -2 },
      ["no pieces"] = {},
      ["3 equal pieces; use partition"] = 3,
      ["0 pieces: the count must be positive"] = 0,
      ["-2 pieces: the count must be positive"] = -2,
    } do
      expect.refusal(start .. reason, function() t:split(how, 2) end)
    end
    expect.refusal("axis 3 is out of range for f32[4, 10]", function() t:split(2, 3) end)
    expect.refusal("f64[] has no axes", function() kerf.zeros({}):split(1) end)
  end)

  it("refuses outputs that do not fit, before writing any", function()
    local first = kerf.ones({ 2, 10 }, "f32")
    expect.refusal("out holds 1", function() t:split(2, 1, { out = { first } }) end)
    expect.refusal("f64[2, 10]", function() t:split(2, 1, { out = { first, kerf.zeros { 2, 10 } } }) end)
    assert.equal(20, first:sum())
  end)
end)

describe("partition", function()
  it("makes nearly equal pieces, larger first", function()
    cuts("partition", function(d, size)
      local count = d:integer(1, 7)
      return count, d:list(count, function(i) return size // count + (i <= size % count and 1 or 0) end)
    end)
  end)

  it("cuts at rounded fractions", function()
    cuts("partition", function(d, size)
      local fractions = reference.map(d:parts(20, d:integer(1, 4)), function(part) return part / 20 end)
      local total, cut = 0, 0
      return fractions,
        reference.map(fractions, function(fraction)
          local start = cut
          total = total + fraction
          cut = math.floor(size * total + 0.5)
          return cut - start
        end)
    end)
  end)

  it("refuses fractions that do not make a whole", function()
    local t = kerf.zeros { 10 }
    expect.refusal("add up to 0.9, not 1", function() t:partition { 0.8, 0.1 } end)
    expect.refusal("-0.5 is not between 0 and 1", function() t:partition { 1.5, -0.5 } end)
    expect.refusal("use split for sizes", function() t:partition { 8, 2 } end)
  end)
end)

describe("batches", function()
  it("leaves the last piece shorter", function()
    cuts("batches", function(d, size)
      local each = d:integer(1, 6)
      local sizes = repeated(each, size // each)
      sizes[#sizes + 1] = size % each > 0 and size % each or nil
      return each, sizes
    end)
  end)

  it("drops it on request", function()
    expect.values({ { 1, 2 }, { 3, 4 } }, kerf.range(1, 5):batches(2, 1, { drop_last = true }))
    expect.values({}, kerf.range(1, 5):batches(6, 1, { drop_last = true }))
  end)

  it("needs a positive size", function()
    expect.refusal("batches of 0", function() kerf.zeros({ 3 }):batches(0) end)
  end)
end)

describe("unstack", function()
  it("gives one piece for each index, without the axis", function()
    draw.property(150, function(d)
      local tensor, array = d:tensor(d:shape(1))
      local axis, written = d:position(#array.shape)
      local want = d:list(array.shape[axis], function(i) return reference.select(array, axis, i) end)
      check_cut(d, tensor, written, want, tensor.unstack)
    end)
  end)
end)
