-- Times the step of examples/love beside the same step as a loop over FFI arrays. It needs LuaJIT.
local ffi = require "ffi"
local flock = dofile "examples/love/flock.lua"
local kerf = require "kerf"

local COUNT, FRAMES, DT = tonumber(arg[1]) or 10000, 300, 1 / 60
local SIDE, SPEED, COHESION, ALIGNMENT, SEPARATION = flock.SIDE, 6, 2, 3, 1.5
local WIDE = SIDE + 2 -- the grid has an empty border
local floor, sqrt, min, max = math.floor, math.sqrt, math.min, math.max

local boids = ffi.new("struct { float x, y, vx, vy; }[?]", COUNT)
local cells = ffi.new("struct { float x, y, steer_x, steer_y, count, pull_x, pull_y; }[?]", WIDE * WIDE)

local function gather()
  ffi.fill(cells, ffi.sizeof(cells))
  for i = 0, COUNT - 1 do
    local b = boids[i]
    local c = cells[(floor(b.y) + 1) * WIDE + floor(b.x) + 1]
    c.x, c.y, c.count = c.x + b.x, c.y + b.y, c.count + 1
    c.steer_x, c.steer_y = c.steer_x + b.x * COHESION + b.vx * ALIGNMENT, c.steer_y + b.y * COHESION + b.vy * ALIGNMENT
  end
end

local function pull()
  for i = WIDE + 1, WIDE * (WIDE - 1) - 2 do
    local x, y, count = 0, 0, 0
    for row = i - WIDE, i + WIDE, WIDE do
      local a, b, c = cells[row - 1], cells[row], cells[row + 1]
      x, y = x + a.steer_x + b.steer_x + c.steer_x, y + a.steer_y + b.steer_y + c.steer_y
      count = count + a.count + b.count + c.count
    end
    local c = cells[i]
    c.pull_x, c.pull_y = x / count - c.x * SEPARATION, y / count - c.y * SEPARATION
  end
end

local function move()
  for i = 0, COUNT - 1 do
    local b = boids[i]
    local c = cells[(floor(b.y) + 1) * WIDE + floor(b.x) + 1]
    local push, thrust = c.count * SEPARATION - COHESION, SPEED - ALIGNMENT - sqrt(b.vx * b.vx + b.vy * b.vy)
    local vx = b.vx + (c.pull_x + b.x * push + b.vx * thrust) * DT
    local vy = b.vy + (c.pull_y + b.y * push + b.vy * thrust) * DT
    local x, y = b.x + vx * DT, b.y + vy * DT
    local inside_x, inside_y = min(max(x, 0), SIDE - 0.001), min(max(y, 0), SIDE - 0.001)
    b.x, b.y, b.vx, b.vy = inside_x, inside_y, inside_x == x and vx or -vx, inside_y == y and vy or -vy
  end
end

kerf.threads(1)
local random = kerf.random(1)
local position, velocity = random:uniform({ 2, COUNT }, "f32") * SIDE, random:normal({ 2, COUNT }, "f32")
local state, columns = { position, velocity }, kerf.borrow(boids, { COUNT, 4 }, "f32"):transpose()
local steps = {
  ffi = function() gather(); pull(); move() end,
  kerf = function() flock.step:into(state, position, velocity, DT) end,
}

-- Both take each step from the same state, in turns. A boid on the very edge may bounce in only one of them.
local times = { ffi = {}, kerf = {} }
for frame = 1, FRAMES do
  columns:assign(kerf.concat(state))
  for name, step in pairs(steps) do
    local start = kerf.clock()
    step()
    times[name][frame] = (kerf.clock() - start) * 1e3
  end
  assert((columns - kerf.concat(state)):abs():gt(1e-2):sum() <= 4, "the two steps disagree")
end
for _, list in pairs(times) do table.sort(list) end
local loop, pipeline = times.ffi[FRAMES / 2], times.kerf[FRAMES / 2]
local line = "%d boids, median step: FFI loop %.3f ms, kerf %.3f ms, kerf / FFI %.2f"
print(line:format(COUNT, loop, pipeline, pipeline / loop))
