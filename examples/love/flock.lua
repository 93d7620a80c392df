--- One step of a flock of boids in a square of cells. A boid's neighbours are those in its cell and the eight round it.
--- Positions and velocities are a row of x and a row of y, in cells.
local kerf = require "kerf"

local SIDE, SPEED = 64, 6
local COHESION, ALIGNMENT, SEPARATION = 2, 3, 1.5

local step = kerf.pipeline({ "f32[2, N]", "f32[2, N]", "number" }, function(position, velocity, dt)
  local cell = (position[2]:floor() * SIDE + position[1]:floor() + 1):cast "i32"

  ---@param values kerf.Tensor a row or more, with a column for each boid
  ---@return kerf.Tensor
  local function by_cell(values)
    return kerf.zeros({ values:size(1), SIDE * SIDE }, "f32"):scatter(cell, values, 2, { reduce = "sum" })
  end
  local places, crowd = by_cell(position), cell:bincount(SIDE * SIDE):cast "f32"
  local near = kerf.concat { places * COHESION + by_cell(velocity) * ALIGNMENT, crowd:unsqueeze(1) }
  near = near:reshape({ 3, SIDE, SIDE }):pad { { 0, 0 }, { 1, 1 }, { 1, 1 } }
  near = near:rolling(3, "sum", 2):rolling(3, "sum", 3):flatten(2, 3)

  -- A boid steers to its neighbours' mean place and velocity and away from each in its cell, and seeks its own speed.
  local pull = (near["1:2"] / near[3] - places * SEPARATION):take(cell, 2)
  local push = (crowd * SEPARATION - COHESION):take(cell)
  local thrust = SPEED - ALIGNMENT - (velocity[1] ^ 2 + velocity[2] ^ 2):sqrt()
  local heading = velocity + (pull + position * push + velocity * thrust) * dt

  local moved = position + heading * dt
  local inside = moved:clamp(0, SIDE - 0.001)
  return inside, kerf.where(inside:eq(moved), heading, -heading)
end)

return { SIDE = SIDE, step = step }
