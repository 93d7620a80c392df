-- Random pipelines, as Lua source, with arguments that suit them.
local draw = require "tests.support.draw"
local kerf = require "kerf"
local random_steps = require "tests.support.random_steps"
local reference = require "tests.support.reference"

local MAX_ELEMENTS, MAX_RANK = 3000, 6

local function sorted_steps(groups)
  local steps = {}
  for _, group in ipairs(groups) do
    for name, write in pairs(random_steps[group]) do
      steps[#steps + 1] = { name = name, write = write }
    end
  end
  table.sort(steps, function(a, b) return a.name < b.name end)
  return steps
end

local Builder = {}
Builder.__index = Builder

function Builder:bind(value)
  local name = "v" .. #self.names + 1
  self.names[#self.names + 1], self.scope[name] = name, value
  return name
end

function Builder:add_input(spec, value)
  local case, name = self.case, self:bind(value)
  local n = #case.specs + 1
  case.specs[n], case.arguments[n], self.parameters[n] = spec, value, name
  return name
end

-- Each size is declared as itself, as ?, or by a name that equal sizes may share.
function Builder:add_tensor(shape)
  local d, sizes = self.d, self.case.sizes
  local dtype = d:one_in(2) and "f32" or d:dtype()
  local declared = reference.map(shape, function(size)
    if d:one_in(3) then return d:pick { size, size, "?" } end
    local name = d:pick { "N", "M" } .. size
    sizes[name] = size
    return name
  end)
  local tensor = d:tensor(shape, dtype, d:one_in(3) and self.wild or nil)
  return self:add_input(("%s[%s]"):format(dtype, table.concat(declared, ", ")), tensor)
end

-- The name of a recent value that suits, or nil.
function Builder:find(suits)
  local found = {}
  for _, name in ipairs(self.names) do
    if suits(self.scope[name]) then found[#found + 1] = name end
  end
  return #found > 0 and found[self.d:one_in(3) and self.d:integer(1, #found) or #found] or nil
end

local function is_tensor(value) return type(value) == "userdata" end

function Builder:operand(x)
  local d = self.d
  local kind = d:integer(1, 8)
  if kind == 1 then return d:pick { "2", "3", "0.5", "-1.25" } end
  if kind == 2 then return self:add_input("number", d:integer(-8, 8) / 4) end
  if kind == 3 then return self:add_input("integer", d:integer(0, 9)) end
  if kind == 4 then return self:add_tensor(d:narrower(x:shape())) end
  if kind == 5 then
    local name = "c" .. #self.names
    self.scope[name] = self.scope[name] or d:tensor(d:narrower(x:shape()), x:dtype())
    return name
  end
  return self:find(function(y) return pcall(x:spec().add, x:spec(), is_tensor(y) and y:spec() or y) end)
end

-- Adds a step, unless the eager call is refused or its result is large.
function Builder:try(step)
  local d, name = self.d, self:find(is_tensor)
  local x = self.scope[name]
  local expression = step.write {
    d = d,
    x = x,
    name = name,
    shape = x:shape(),
    operand = function() return self:operand(x) end,
    integer = function(value) return d:one_in(3) and self:add_input("integer", value) or tostring(value) end,
    twin = function()
      return self:find(function(y) return is_tensor(y) and tostring(y:spec()) == tostring(x:spec()) end)
    end,
  }
  if not expression then return end
  local ok, value = pcall(assert(load("return " .. expression, "=step", "t", self.scope)))
  assert(ok or value:find "^step:1: [%w.]+: ", value)
  if not ok or (is_tensor(value) and (value:count() > MAX_ELEMENTS or value:rank() > MAX_RANK)) then return end
  self.lines[#self.lines + 1] = ("local %s = %s"):format(self:bind(value), expression)
  self.case.steps[step.name] = true
end

local random_pipeline = {}

random_pipeline.GROUPS = { "views", "copies", "exact", "rounded", "others", "order", "grids" }

-- `d` comes from draw.lua. The options are `groups` of random_steps.lua, `steps` at most, and `finite` for inputs
-- without NaN or extremes. Gives:
--   specs, body, arguments: for kerf.pipeline(specs, body)(table.unpack(arguments)), and for body(...) itself
--   sizes: the value of each name in the specs
--   constants: the body's globals; replace its tensors (c1, c2, ...) to move them to a device
--   steps: the names of the steps used; source: the whole as text, for a failure's message
function random_pipeline.new(d, options)
  options = options or {}
  local scope = { kerf = kerf, table = table }
  local case = { specs = {}, arguments = {}, sizes = {}, steps = {}, constants = scope }
  local builder = setmetatable({ d = d, case = case, scope = scope, names = {}, parameters = {}, lines = {} }, Builder)
  builder.wild = not options.finite and draw.wild or nil
  builder:add_tensor(d:shape(1, 4, d:one_in(8) and 0 or 1))
  local steps, arithmetic = sorted_steps(options.groups or random_pipeline.GROUPS), nil
  for _, step in ipairs(steps) do
    arithmetic = step.name == "operator" and step or arithmetic
  end
  for _ = 1, d:integer(1, options.steps or 10) do
    builder:try(d:one_in(5) and arithmetic or d:pick(steps))
  end

  local results = d:list(
    d:pick { 1, 1, 2, 3 },
    function(i) return i == 1 and builder.names[#builder.names] or d:pick(builder.names) end
  )
  local lines = { "local " .. table.concat(builder.parameters, ", ") .. " = ...", table.unpack(builder.lines) }
  lines[#lines + 1] = "return " .. table.concat(results, ", ")
  for _, name in ipairs(builder.names) do
    scope[name] = nil
  end
  case.body = assert(load(table.concat(lines, "\n"), "=body", "t", scope))
  case.source = ("-- %s\n%s"):format(table.concat(case.specs, "; "), table.concat(lines, "\n"))
  return case
end

return random_pipeline
