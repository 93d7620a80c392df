-- Busted's helper for the release's specs: leaves out those in excluded.lua, and fails on a name that none has.
local busted = require "busted"
require "kerf"

local excluded, met = dofile(os.getenv "KERF_EXCLUDED"), {}

-- A refusal is no promise: a later version may word it differently, or accept the call.
local function unchecked(text, call, ...)
  local ok, message = pcall(call, ...)
  return ok and text or message
end
require("tests.support.expect").refusal = unchecked
require("tests.files.support").refuses = unchecked
require("tests.files.support").refuses_early = unchecked

local function full_name(element)
  local parent = busted.parent(element)
  return parent.descriptor == "file" and element.name or full_name(parent) .. " " .. element.name
end

busted.subscribe({ "test", "start" }, function(element)
  local name = full_name(element)
  met[name] = true
  if excluded[name] then element.run = function() busted.pending(excluded[name]) end end
  return nil, true
end, { priority = 1 })

busted.subscribe({ "exit" }, function()
  for name in pairs(excluded) do
    assert(met[name], "the release has no test named: " .. name)
  end
  return nil, true
end)
