-- Flies a flock of boids on a spatial grid, in place, with no allocation in the frame loop.
-- usage: lua5.4 boids.lua [count [frames [flock.npy]]]
local flock = dofile((arg[0]:gsub("boids%.lua$", "love/flock.lua")))
local kerf = require "kerf"

local count, frames = tonumber(arg[1]) or 10000, tonumber(arg[2]) or 600

local random = kerf.random(1)
local position, velocity = random:uniform({ 2, count }, "f32") * flock.SIDE, random:normal({ 2, count }, "f32")
local state = { position, velocity }

-- The first call plans the step and takes its working memory.
flock.step:into(state, position, velocity, 1 / 60)
local buffers, started = kerf.memory().allocations, kerf.clock()
for _ = 2, frames do
  flock.step:into(state, position, velocity, 1 / 60)
end
local seconds = kerf.clock() - started
buffers = kerf.memory().allocations - buffers

local each = seconds / math.max(frames - 1, 1) * 1000
print(("%d boids, %d frames: %.3f ms a frame, %d buffers allocated"):format(count, frames, each, buffers))
if arg[3] then kerf.save(arg[3], kerf.stack(state)) end
