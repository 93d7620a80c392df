-- lua random_pipelines.lua N runs N seeded random pipelines on the GPU, fused and step by step, beside the CPU.
local draw = require "tests.support.draw"
local elements = require "tests.support.elements"
local expect = require "tests.support.expect"
local kerf = require "kerf"
local random_pipeline = require "tests.support.random_pipeline"
local reference = require "tests.support.reference"

local function is_tensor(value) return type(value) == "userdata" end

-- A transfer makes a tensor contiguous, so it is stored in another order and turned back.
local function on_gpu(value, d)
  if not is_tensor(value) then return value end
  if value:rank() == 0 or d:one_in(2) then return value:to "cuda" end
  local axis = d:integer(1, value:rank())
  return value:flip(axis):transpose(axis, -1):to("cuda"):transpose(axis, -1):flip(axis)
end

local function compare(wanted, results, is_exact)
  assert(#results == #wanted)
  for i, want in ipairs(wanted) do
    local got = results[i]
    if is_tensor(want) then expect.shaped(expect.describe(want), got) end
    if is_exact or not (is_tensor(want) and elements.is_float(want:dtype()) or math.type(want) == "float") then
      expect.values(want, got)
    elseif is_tensor(want) then
      expect.array(reference.of(want), got:to "cpu", math.max(4 * elements.epsilon(want:dtype()), 1e-12))
    else
      assert(expect.close(want, got, 1e-12), ("got %s, want %s"):format(got, want))
    end
  end
end

local function check(d, case, is_exact)
  local wanted, pipeline = { case.body(table.unpack(case.arguments)) }, kerf.pipeline(case.specs, case.body)
  local arguments = reference.map(case.arguments, function(value) return on_gpu(value, d) end)
  local fused = { pipeline(table.unpack(arguments)) }
  for _, result in ipairs(fused) do assert(not is_tensor(result) or result:device() == "cuda:0") end
  compare(wanted, fused, is_exact)
  for name, value in pairs(case.constants) do case.constants[name] = is_tensor(value) and value:to "cuda" or value end
  compare(wanted, { case.body(table.unpack(arguments)) }, is_exact)
end

draw.property(tonumber((...)), function(d)
  local is_exact = not d:one_in(4)
  local groups = { "views", "copies", "exact", not is_exact and "rounded" or nil }
  local case = random_pipeline.new(d, { groups = groups, finite = not is_exact })
  local ok, problem = pcall(check, d, case, is_exact)
  if not ok then error(("%s\n%s"):format(problem, case.source), 0) end
end)
print "The GPU agrees."
