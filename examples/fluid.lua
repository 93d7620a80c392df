-- Stirs dye through an incompressible fluid on a torus, in place, with no allocation in the frame loop.
-- usage: lua5.4 fluid.lua [side [frames [state.npz]]]
local kerf = require "kerf"

local side, frames = tonumber(arg[1]) or 256, tonumber(arg[2]) or 120
local VISCOSITY, WRAP = 0.05, { border = "wrap" }

local line = kerf.range(1, side, 1, "f32")
local cells = kerf.stack({ line:unsqueeze(2):tile { 1, side }, line:unsqueeze(1):tile { side, 1 } }, 3)
local turns = (cells[":, :" .. math.floor(side / 2) + 1] - 1) / side
local waves = ((turns - turns:round()) * (2 * math.pi)):unsqueeze(4) -- radians a cell, in each term of the spectrum
local squared = (waves * waves):sum(3, { keepdims = true })

-- Stam's stable fluid: each cell takes what flows into it, and then the spectrum loses the part that compresses.
local step = kerf.pipeline({ cells:spec(), "f32[N, N]", "number" }, function(velocity, dye, dt)
  local upstream = cells - velocity * dt
  local spectrum = velocity:sample(upstream, WRAP):rfft(2):fft(1)
  local swirl = spectrum - waves * (waves * spectrum):sum(3, { keepdims = true }) / squared:maximum(1e-12)
  local damped = swirl * (squared * (-VISCOSITY * dt)):exp()
  return damped:fft(1, { inverse = true }):irfft(side, 2), dye:sample(upstream, WRAP)
end)

local velocity = kerf.random(1):normal({ side, side, 2 }, "f32"):blur(side / 16, WRAP) * (side / 4)
local dye = cells[":, :, 1"]:le(side / 2):cast "f32"
local state = { velocity, dye }
step:into(state, velocity, dye, 0.5) -- the first frame makes the plan and its scratch memory

local buffers, started = kerf.memory().allocations, kerf.clock()
for _ = 2, frames do step:into(state, velocity, dye, 0.5) end
local each = (kerf.clock() - started) / math.max(frames - 1, 1)
print(("%.3f ms a frame, %d buffers allocated"):format(each * 1000, kerf.memory().allocations - buffers))
if arg[3] then kerf.save(arg[3], { velocity = velocity, dye = dye }) end
