-- Boids over an island that a worker thread makes, steered by mods. Space asks for another island.
-- Run it with `love examples/love`. Given a path, it saves a picture of the window there and quits.
local kerf = require "kerf"

-- LuaJIT can't tell 2.0 from 2, and no dtype here should depend on a number's value.
kerf.settings { numbers = "float" }

local flock = require "flock"
local mods = require "mods"

local BOIDS, SIDE, DT, FRAMES_BEFORE_PICTURE = 10000, 512, 1 / 60, 150

-- The terrain: a tensor on an ImageData's own pixels.
local ground = love.image.newImageData(SIDE, SIDE)
local pixels, image = kerf.borrow(ground), love.graphics.newImage(ground)
pixels:fill(255)

local seeds, tickets, worker = love.thread.newChannel(), love.thread.newChannel(), love.thread.newThread "terrain.lua"
worker:start(seeds, tickets, SIDE)
seeds:push(3)

-- The boids: a triangle for each, written straight into the bytes that the Mesh uploads.
local random = kerf.random(1)
local position, velocity = random:uniform({ 2, BOIDS }, "f32") * flock.SIDE, random:normal({ 2, BOIDS }, "f32")
local state = { position, velocity }
local vertices = love.data.newByteData(BOIDS * 3 * 2 * 4)
local mesh = love.graphics.newMesh({ { "VertexPosition", "float", 2 } }, BOIDS * 3, "triangles", "stream")
local corners = kerf.borrow(vertices, { BOIDS, 3, 2 }, "f32"):permute({ 2, 3, 1 }):unstack()

local outline = kerf.pipeline(state, function(place, heading)
  local ahead = heading / (heading:norm(1) + 1e-6)
  local centre, aside = place * (SIDE / flock.SIDE), ahead:flip(1) * { { -1 }, { 1 } }
  return centre + ahead * 3, centre - ahead + aside, centre - ahead - aside
end)

-- Mods see the positions through a view, which they can neither write to nor free.
local seen = kerf.borrow(position:pointer(), position:shape(), "f32", { readonly = true, owner = position })[":"]
local loaded = mods.load "mods"

local frame, has_ground = 0, false
---@type string?
local picture_path

---@param arguments string[]
function love.load(arguments) picture_path = arguments[1] end

---@param key string
function love.keypressed(key)
  if key == "space" then seeds:push(frame) end
end

function love.quit()
  seeds:push(false)
  worker:wait()
end

---@param ticket string
local function take_ground(ticket)
  pixels["..., 1:3"] = kerf.attach(ticket)
  image:replacePixels(ground)
  has_ground = true
end

function love.update()
  frame = frame + 1
  local ticket = tickets:pop()
  if ticket then kerf.scope(take_ground, ticket) end
  for _, mod in ipairs(loaded) do mods.apply(mod, seen, velocity, frame * DT, DT) end
  flock.step:into(state, position, velocity, DT)
  outline:into(corners, position, velocity)
  mesh:setVertices(vertices)
end

local function draw_status()
  local lines = { ("%d boids"):format(BOIDS) }
  for i, mod in ipairs(loaded) do lines[i + 1] = mod.failure and "off: " .. mod.failure or "on: " .. mod.name end
  love.graphics.setColor(0, 0, 0, 0.6)
  love.graphics.rectangle("fill", 0, 0, SIDE, 66)
  love.graphics.setColor(1, 1, 1)
  love.graphics.printf(table.concat(lines, "\n"), 6, 4, SIDE - 12)
  return lines
end

function love.draw()
  love.graphics.draw(image)
  love.graphics.setColor(1, 0.2, 0.6)
  love.graphics.draw(mesh)
  local status = draw_status()
  if not picture_path or not has_ground or frame < FRAMES_BEFORE_PICTURE then return end
  love.graphics.captureScreenshot(function(window)
    kerf.save(picture_path, kerf.borrow(window)["..., 1:3"])
    print(table.concat(status, "\n"))
    love.event.quit()
  end)
end
