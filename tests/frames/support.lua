-- These specs run on every supported Lua.
local kerf = require "kerf"

local support = { MB = 2 ^ 20 }

function support.refusal(text, call, ...)
  local ok, message = pcall(call, ...)
  if ok then error("accepted, want a refusal with: " .. text, 2) end
  if not message:find(text, 1, true) then error(("the message %q lacks %q"):format(message, text), 2) end
  return message
end

-- Runs `action` when the collector finds the object that this gives dead.
function support.finalized(action)
  if not newproxy then return setmetatable({}, { __gc = action }) end
  local proxy = newproxy(true)
  getmetatable(proxy).__gc = action
  return proxy
end

function support.settle()
  collectgarbage "restart"
  collectgarbage()
  collectgarbage()
end

function support.used() return kerf.memory().used end

-- Lua 5.1 can't yield through pcall.
support.can_yield = jit or _VERSION ~= "Lua 5.1"

return support
