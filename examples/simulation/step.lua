-- The simulation's script. It runs once at each load, and returns the function for one frame.
local kerf, world = ...

local GRAVITY, BOUNCE, OUTSIDE = 9.81, -0.8, 3
local LIMITS = { 64, 34, 1 }

local move = kerf.pipeline({ "f32[N, 3]", "f32[N, 3]", "number" }, function(position, velocity, dt)
  local faster = velocity + kerf.tensor({ 0, GRAVITY, 0 }, "f32") * dt
  local moved = position + faster * dt
  local inside = moved:clamp(0, LIMITS)
  return inside, kerf.where(inside:ne(moved), faster * BOUNCE, faster)
end)

local look = kerf.pipeline({ "u8[H, W]", "integer", "integer" }, function(tiles, row, column)
  return tiles:crop({ row - 4, column - 4 }, { 9, 9 }, { value = OUTSIDE })
end)

-- A frame that makes no table and no view allocates nothing, so they are all made here.
local position, velocity, cell = world.particles.position, world.particles.velocity, world.agents.cell
local state, views = { position, velocity }, {}
for i = 1, #cell do
  views[i] = { world.senses.view[i] }
end

return function(dt)
  move:into(state, position, velocity, dt)
  for i = 1, #views do
    look:into(views[i], world.tiles, cell:get(i, 1), cell:get(i, 2))
  end
end
