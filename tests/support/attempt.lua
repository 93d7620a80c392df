-- pcall for a call that kerf may refuse. Any other error, such as one that Lua raises inside kerf, passes through.
-- Files, pictures and sound put their name in place of an error's position, so Lua's own words are looked for too.
local LUA_WORDS = {
  "attempt to call", "attempt to compare", "attempt to concatenate", "attempt to get", "attempt to index",
  "attempt to perform arithmetic", "bad argument #", "number has no integer", "'for' ", "invalid value",
}

local function check(ok, ...)
  if ok then return true, ... end
  local message = ...
  if type(message) ~= "string" or message:find '^[^\n"]*lua/kerf/[%w/_]+%.lua:%d+:' then error(message, 0) end
  local reason = message:gsub("^%S+:%d+: ", ""):match "^[%l.]+: (.*)" or ""
  for _, words in ipairs(LUA_WORDS) do
    if reason:find(words, 1, true) == 1 then error(message, 0) end
  end
  return false, message
end

return function(call, ...) return check(pcall(call, ...)) end
