local check = require "tests.support.check"
local compat = require "kerf.compat"
local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local reference = require "tests.support.reference"

describe("compat", function()
  local t = kerf.zeros({ 4, 10 }, "f32")

  it("tf.split counts axes from 0, and gives contiguous pieces", function()
    draw.property(150, function(d)
      local tensor, array = d:tensor(d:shape(1))
      local axis, written = d:position(#array.shape)
      local sizes = d:parts(array.shape[axis], d:integer(1, 4))
      local pieces = compat.tf.split(tensor, reference.with(sizes, 1, -1), written > 0 and written - 1 or written)
      expect.arrays(reference.pieces(array, axis, sizes), pieces)
      for _, piece in ipairs(pieces) do
        assert(piece:is_contiguous())
      end
    end)
  end)

  it("tf.split quotes the caller's axis, and takes an unknown one on a spec", function()
    expect.refusal(
      "can't split axis 1 of f32[4, 10] (size 10) into pieces of size {3, 4}",
      function() compat.tf.split(t, { 3, 4 }, 1) end
    )
    expect.refusal("axis 2 is out of range", function() compat.tf.split(t, 2, 2) end)
    expect.shaped("f32[?, ?] f32[?, ?]", compat.tf.split(t:spec(), 2, "?"))
  end)

  it("xla.slice starts at 0 and excludes its limits", function()
    draw.property(200, function(d)
      local tensor, want = d:tensor()
      local starts, limits, strides = {}, {}, {}
      for axis, size in ipairs(want.shape) do
        starts[axis], strides[axis] = d:integer(0, size), d:pick { 1, 1, 2, 3, math.maxinteger }
        limits[axis] = d:integer(starts[axis], size)
        want = reference.pick(want, axis, reference.range(starts[axis] + 1, limits[axis], strides[axis]))
      end
      check.view(want, tensor, function(x) return compat.xla.slice(x, starts, limits, strides) end)
    end)
  end)

  it("xla.slice has a message for each refusal", function()
    for message, bounds in pairs {
      ["do not match the rank 2"] = { { 0 }, { 1 } },
      ["the start -1 is negative, on dimension 0"] = { { -1, 0 }, { 1, 1 } },
      ["the limit 11 is past the size 10 of dimension 1"] = { { 0, 0 }, { 1, 11 } },
      ["the start 3 is past the limit 2"] = { { 3, 0 }, { 2, 1 } },
      ["the stride is 0"] = { { 0, 0 }, { 1, 1 }, { 1, 0 } },
      ["the stride -1 is negative"] = { { 0, 0 }, { 1, 1 }, { -1, 1 } },
    } do
      expect.refusal(message, function() compat.xla.slice(t, table.unpack(bounds)) end)
    end
  end)

  it("numpy.index clamps as Python does", function()
    local function clamped(bound, size, low)
      return math.max(low, math.min(bound < 0 and bound + size or bound, size + low))
    end
    for size = 0, 3 do
      for _, step in ipairs { 1, 2, -1, -2 } do
        local low = step < 0 and -1 or 0
        for start = -5, 5 do
          for stop = -5, 5 do
            local want =
              reference.range(clamped(start, size, low), clamped(stop, size, low) - (step < 0 and -1 or 1), step)
            expect.values(want, compat.numpy.index(kerf.range(0, size - 1), ("%d:%d:%d"):format(start, stop, step)))
          end
        end
      end
    end
  end)

  it("numpy.index takes None and ..., and always gives a tensor", function()
    expect.shaped("f32[1, 4] f32[]", { compat.numpy.index(t, "None, ..., -1"), compat.numpy.index(t, "0, 9") })
    expect.refusal("index 4 is out of bounds for axis 0", function() compat.numpy.index(t, "4") end)
  end)

  it("works inside pipelines", function()
    local p = kerf.pipeline(
      { "i64[N]" },
      function(x)
        return compat.tf.split(x, 2)[2], compat.xla.slice(x, { 1 }, { 4 }, { 2 }), compat.numpy.index(x, "-2:99")
      end
    )
    expect.values({ { 4, 5, 6 }, { 2, 4 }, { 5, 6 } }, { p(kerf.range(1, 6)) })
  end)
end)
