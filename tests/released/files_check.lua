local kerf = require "kerf"
local shell = require "tests.support.shell"

local folder = os.getenv "KERF_BUILD" .. "/released/files/"

local function assert_equal(expected, actual)
  assert.equal(tostring(expected:spec()), tostring(actual:spec()))
  assert.is_true(expected:equals(actual, { equal_nan = true }), "the elements differ")
end

describe("a file that the release saved", function()
  for _, sample in ipairs(require "tests.released.samples") do
    it("opens whole: " .. sample.name, function()
      local path, expected = folder .. sample.name, sample.value
      if sample.save.quality then expected = kerf.frombytes(shell.read(path .. ".pixels"), expected:shape(), "u8") end
      local value, details = kerf.load(path, sample.load)
      if type(expected) == "table" then
        for name, tensor in pairs(expected) do
          assert_equal(tensor, value[name])
          value[name] = nil
        end
        assert.is_nil(next(value))
        assert.same(sample.save.metadata, details)
      else
        assert_equal(expected, value)
        for _, key in ipairs { "columns", "rate", "bits" } do
          assert.same(sample.save[key], details and details[key])
        end
      end
    end)
  end
end)
