-- Cuts a sprite atlas into views, and draws each frame straight into an ImageData.
-- Run it with `love examples/love`. Given a path, it saves a picture of the window there and quits.
local atlas = require "atlas"
local kerf = require "kerf"

local WIDTH, HEIGHT, ZOOM, SIDE = 256, 144, 3, atlas.SIDE
local COINS, FRAMES_BEFORE_PICTURE = 6, 30

--- A tensor on an ImageData's own pixels, which it keeps alive.
---@param data table a LÖVE ImageData in the format rgba8
---@return kerf.Tensor
local function pixels_of(data)
  return kerf.borrow(data:getPointer(), { data:getHeight(), data:getWidth(), 4 }, "u8", { owner = data })
end

local sheet = pixels_of(love.image.newImageData(atlas.COLUMNS * SIDE, atlas.ROWS * SIDE))
atlas.paint(sheet)
local sprites = sheet:tiles { SIDE, SIDE }:split(2, 1, { names = { "ground", "coin" } })
local ground, coin = sprites.ground[1], sprites.coin[1]:unstack()

-- A map of tile numbers, from water up to rock, becomes one large picture.
local wave = (kerf.range(1, 24) * (math.pi / 6)):sin()
local map = ((wave:unsqueeze(2) + wave:roll(5)) * 1.1 + 3):clamp(1, 4):cast "i32"
local world = ground:take(map):rearrange "row column y x c -> (row y) (column x) c"

local camera = kerf.pipeline({ world, "integer", "integer" }, function(picture, top, left)
  return picture:crop({ top, left }, { HEIGHT, WIDTH }, { mode = "wrap" })
end)
local overlay = kerf.pipeline({ "u8[H, W, 4]", "u8[H, W, 4]" }, function(sprite, behind)
  return kerf.where(sprite["..., 4:4"]:gt(0), sprite, behind)
end)

local data = love.image.newImageData(WIDTH, HEIGHT)
local screen, image = pixels_of(data), love.graphics.newImage(data)
image:setFilter("nearest", "nearest")

local frame = 0
---@type string?
local picture_path

---@param arguments string[]
function love.load(arguments) picture_path = arguments[1] end

function love.update()
  frame = frame + 1
  camera:into({ screen }, world, math.floor(frame / 2), frame)
  for i = 1, COINS do
    local top, left = math.floor(HEIGHT / 2 + 40 * math.sin(frame / 20 + i)), 36 * i - 14
    local place = screen:narrow(1, top, SIDE):narrow(2, left, SIDE)
    overlay:into({ place }, coin[(math.floor(frame / 8) + i) % #coin + 1], place)
  end
  image:replacePixels(data)
end

function love.draw()
  love.graphics.draw(image, 0, 0, 0, ZOOM, ZOOM)
  if not picture_path or frame ~= FRAMES_BEFORE_PICTURE then return end
  love.graphics.captureScreenshot(function(window)
    kerf.save(picture_path, pixels_of(window))
    love.event.quit()
  end)
end
