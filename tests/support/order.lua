-- Naive orders and groupings of reference arrays, and a check of pipelines, for the specs of order and statistics.
local check = require "tests.support.check"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

local order = {}

-- NaN is the greatest value.
function order.before(a, b, dtype) return elements.less(a, b, dtype) or (a == a and b ~= b) end

-- The positions that sort a list, stably.
function order.of(values, dtype, descending)
  local positions = reference.range(1, #values)
  table.sort(positions, function(i, k)
    local a, b = values[descending and k or i], values[descending and i or k]
    return order.before(a, b, dtype) or (i < k and not order.before(b, a, dtype))
  end)
  return positions
end

-- Replaces each line along an axis with the `length` elements that `transform` gives for it.
function order.map_lines(array, axis, length, dtype, transform)
  local lines = reference.build(
    reference.with(array.shape, axis, 1),
    dtype,
    function(index) return transform(reference.line(array, index, axis)) end
  )
  return reference.build(
    reference.with(array.shape, axis, length),
    dtype,
    function(index) return reference.at(lines, index)[index[axis]] end
  )
end

-- Folds the values over some axes, which keep a size of 1.
function order.fold(array, axes, dtype, fold)
  local shape = reference.with(array.shape)
  for _, axis in ipairs(axes) do
    shape[axis] = 1
  end
  local groups = reference.build(shape, dtype, function() return {} end)
  reference.build(array.shape, dtype, function(index, i) table.insert(reference.at(groups, index), array[i]) end)
  return reference.build(shape, dtype, function(_, i) return fold(groups[i], array.dtype) end)
end

-- `apply(inputs...)` gives the same bits in a pipeline whose sizes are unknown.
function order.check_pipeline(inputs, apply)
  local specs = reference.map(inputs, function(input)
    return kerf.spec(reference.map(input:shape(), function() return "?" end), input:dtype())
  end)
  expect.identical({ apply(table.unpack(inputs)) }, { kerf.pipeline(specs, apply)(table.unpack(inputs)) })
end

-- `check.new`, and the same call in a pipeline.
function order.check(d, want, inputs, apply, tolerance)
  check.new(d, want, inputs, apply, tolerance)
  order.check_pipeline(inputs, function(...) return apply({}, ...) end)
end

-- The same for a call with several results, whose sizes may depend on the data.
function order.check_several(d, wants, inputs, apply)
  expect.arrays(wants, { apply({}, table.unpack(inputs)) })
  local out = reference.map(wants, function(want) return d:room(want.shape, want.dtype) end)
  for i, result in ipairs { apply({ out = out }, table.unpack(inputs)) } do
    assert(result == out[i], "does not return out")
  end
  expect.arrays(wants, out)
  order.check_pipeline(inputs, function(...) return apply({}, ...) end)
end

return order
