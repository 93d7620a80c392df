-- pcall for a call that kerf may refuse. Any other error, such as one that Lua raises inside kerf, passes through.
local function check(ok, ...)
  if ok then return true, ... end
  local message = ...
  if type(message) ~= "string" or message:find '^[^\n"]*lua/kerf/[%w/_]+%.lua:%d+:' then error(message, 0) end
  return false, message
end

return function(call, ...) return check(pcall(call, ...)) end
