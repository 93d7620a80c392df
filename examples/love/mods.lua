-- Runs strangers' scripts under limits. Each gives a function from the boids' positions and the time to a force.
local kerf = require "kerf"

local mods = {}

local LIMITS = { work = 1e6, memory = 2 ^ 22, sandbox = true }
local STRONGEST = 8

---@class Mod
---@field name string
---@field force function?
---@field failure string?

--- A mod gets tables of its own, so that what it changes in them reaches nobody else.
---@param library table
---@return table
local function own(library)
  local copy = {}
  for name, value in pairs(library) do copy[name] = type(value) == "table" and own(value) or value end
  return copy
end

--- An error stops the mod, not the game.
---@param mod Mod
---@param body function
local function attempt(mod, body)
  local ok, failure = pcall(kerf.limit, LIMITS, body)
  if not ok then mod.force, mod.failure = nil, type(failure) == "string" and failure or "it raised an error" end
end

---@param folder string
---@return Mod[]
function mods.load(folder)
  local list = {}
  for i, name in ipairs(love.filesystem.getDirectoryItems(folder)) do
    list[i] = { name = name }
    attempt(list[i], function()
      local globals = { kerf = own(kerf), math = own(math), ipairs = ipairs }
      list[i].force = assert(load(love.filesystem.read(folder .. "/" .. name), "@" .. name, "t", globals))()
    end)
  end
  return list
end

--- What a mod gives is checked and used inside its limit, since it may be anything.
---@param mod Mod
---@param position kerf.Tensor read-only
---@param velocity kerf.Tensor
---@param time number
---@param dt number
function mods.apply(mod, position, velocity, time, dt)
  local function push()
    local force = velocity:clone():assign(mod.force(position, time))
    velocity:add(kerf.where(force:isnan(), 0, force:clamp(-STRONGEST, STRONGEST)) * dt, { out = velocity })
  end
  if mod.force then attempt(mod, function() kerf.scope(push) end) end
end

return mods
