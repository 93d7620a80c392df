-- Evaluates a size as it prints, with Lua's own arithmetic.
local formula = {}

-- Gives nil for ?.
function formula.value(size, names)
  local text = tostring(size)
  return text ~= "?" and assert(load("return " .. text, "=" .. text, "t", names))() or nil
end

return formula
