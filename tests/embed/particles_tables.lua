-- The simulation's particle step on flat Lua arrays, one for each coordinate, which is quicker than a table a particle.
local GRAVITY, BOUNCE, LIMITS = { 0, 9.81, 0 }, -0.8, { 64.0, 34.0, 1.0 }

return function(particles)
  local positions, velocities = particles.position:transpose():totable(), particles.velocity:transpose():totable()
  return function(dt)
    for k = 1, 3 do
      local position, velocity, pull, limit = positions[k], velocities[k], GRAVITY[k] * dt, LIMITS[k]
      for i = 1, #position do
        local faster = velocity[i] + pull
        local moved = position[i] + faster * dt
        if moved < 0.0 then
          moved, faster = 0.0, faster * BOUNCE
        elseif moved > limit then
          moved, faster = limit, faster * BOUNCE
        end
        position[i], velocity[i] = moved, faster
      end
    end
  end
end
