-- Moves particles that fall and bounce, in place, with no allocation in the frame loop.
-- usage: lua5.4 particles.lua [count [frames]]
local kerf = require "kerf"

local GRAVITY, BOUNCE = { 0, -9.81, 0 }, -0.8
local count, frames = tonumber(arg[1]) or 100000, tonumber(arg[2]) or 240

-- Every wall of the box from 0 to 10 turns a particle back.
local step = kerf.pipeline({ "f32[N, 3]", "f32[N, 3]", "number" }, function(position, velocity, dt)
  local faster = velocity + kerf.tensor(GRAVITY, "f32") * dt
  local moved = position + faster * dt
  return moved:clamp(0, 10), kerf.where(moved:lt(0) | moved:gt(10), faster * BOUNCE, faster)
end)

local random = kerf.random(1)
local position, velocity = random:uniform({ count, 3 }, "f32") * 10, random:normal({ count, 3 }, "f32")
local state = { position, velocity }

local buffers, started = kerf.memory().allocations, kerf.clock()
for _ = 1, frames do
  step:into(state, position, velocity, 1 / 60)
end
local seconds = kerf.clock() - started
buffers = kerf.memory().allocations - buffers

print(
  ("%d particles, %d frames: %.3f ms a frame, %d buffers allocated"):format(
    count,
    frames,
    seconds / frames * 1000,
    buffers
  )
)
print(("mean height %.4f, all within [%g, %g]"):format(position[":, 2"]:mean(), position:min(), position:max()))
