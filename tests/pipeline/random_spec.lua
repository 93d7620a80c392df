local draw = require "tests.support.draw"
local expect = require "tests.support.expect"
local formula = require "tests.support.formula"
local kerf = require "kerf"
local random_pipeline = require "tests.support.random_pipeline"
local random_steps = require "tests.support.random_steps"
local reference = require "tests.support.reference"

local function is_tensor(value) return type(value) == "userdata" end

-- `check(d, case, pipeline, eager results)`. A failure shows the pipeline's source.
local function for_pipelines(count, options, check)
  draw.property(count, function(d)
    local case = random_pipeline.new(d, options)
    local ok, problem = pcall(
      function() check(d, case, kerf.pipeline(case.specs, case.body), { case.body(table.unpack(case.arguments)) }) end
    )
    assert(ok, ("%s\n%s"):format(problem, case.source))
  end)
end

local function tensors_of(values)
  local tensors = {}
  for _, value in ipairs(values) do
    tensors[#tensors + 1] = is_tensor(value) and value or nil
  end
  return tensors
end

describe("random pipelines", function()
  it("equal their bodies bit for bit, with every kind of step", function()
    local used = {}
    for_pipelines(3000, {}, function(_, case, pipeline, eager)
      local results = { pipeline(table.unpack(case.arguments)) }
      expect.identical(eager, results)
      for _, result in ipairs(tensors_of(results)) do
        assert(result:is_contiguous())
      end
      for name in pairs(case.steps) do
        used[name] = true
      end
    end)
    for _, steps in pairs(random_steps) do
      for name in pairs(steps) do
        assert(used[name], name .. " never ran")
      end
    end
  end)

  it("equal them when too long for one kernel", function()
    for_pipelines(
      100,
      { steps = 120, groups = { "exact", "rounded" } },
      function(_, case, pipeline, eager) expect.identical(eager, { pipeline(table.unpack(case.arguments)) }) end
    )
  end)

  it("equal them when called by another pipeline", function()
    for_pipelines(500, {}, function(_, case, pipeline, eager)
      local outer = kerf.pipeline(case.specs, function(...) return pipeline(...) end)
      expect.identical(eager, { outer(table.unpack(case.arguments)) })
    end)
  end)

  it("write the same to outputs of any layout, even over their first input", function()
    for_pipelines(1500, {}, function(d, case, pipeline, eager)
      local want, free = reference.map(tensors_of(eager), function(t) return t:clone() end), case.arguments[1]
      local outputs = reference.map(want, function(t)
        if not free or tostring(free:spec()) ~= tostring(t:spec()) then return d:room(t:shape(), t:dtype()) end
        free = nil
        return case.arguments[1]:flip(d:one_in(3) and 1 or {})
      end)
      pipeline:into(outputs, table.unpack(case.arguments))
      expect.identical(want, outputs)
    end)
  end)

  it("infer formulas that become the real sizes", function()
    local known, formulas, sizes = 0, 0, 0
    for_pipelines(2000, {}, function(_, case, pipeline, eager)
      local named, exact = { pipeline:infer() }, { pipeline:infer(table.unpack(case.arguments)) }
      for i, result in ipairs(eager) do
        for axis, size in ipairs(is_tensor(result) and result:shape() or {}) do
          assert(named[i]:dtype() == result:dtype() and named[i]:rank() == result:rank(), tostring(named[i]))
          local value = formula.value(named[i]:size(axis), case.sizes)
          assert(value == nil or value == size, ("%s does not become %s"):format(named[i], result:spec()))
          local is_measured = case.steps.filter or case.steps.nonzero or case.steps.unique
          assert(exact[i]:size(axis) == size or is_measured, ("%s is not %s"):format(exact[i], result:spec()))
          known, sizes = known + (value and 1 or 0), sizes + 1
          formulas = formulas + (tostring(named[i]:size(axis)):find "[-+*/]" and 1 or 0)
        end
      end
      assert(pipeline:explain(table.unpack(case.arguments)):find "pass")
    end)
    assert.is_true(known > 0.8 * sizes and formulas > 0.05 * sizes)
  end)
end)
