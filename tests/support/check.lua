-- What every op promises, checked in one call.
local expect = require "tests.support.expect"
local reference = require "tests.support.reference"

local check = {}

-- `apply(tensor)` shares its memory and has the values of `want`, and `apply(spec)` has that shape.
function check.view(want, tensor, apply)
  local view = apply(tensor)
  expect.array(want, view)
  expect.array(want, view:clone())
  assert(view:shares(tensor) and view ~= tensor, "not a view")
  expect.shaped(expect.describe(view), apply(tensor:spec()))
end

-- `apply(options, inputs...)` makes `want` as new data, writes it to an `out` of any layout, and infers it from specs.
function check.new(d, want, inputs, apply, tolerance)
  local result = apply({}, table.unpack(inputs))
  expect.array(want, result, tolerance)
  assert(result:is_contiguous(), "not contiguous")
  for _, input in ipairs(inputs) do
    assert(not result:shares(input), "aliases an input")
  end
  local out = d:room(want.shape, want.dtype)
  assert(apply({ out = out }, table.unpack(inputs)) == out, "does not return out")
  expect.array(want, out, tolerance)
  expect.shaped(expect.describe(result), apply({}, table.unpack(reference.map(inputs, result.spec))))
end

return check
