-- A worker thread. For each seed that it is sent, it makes an island and sends back a ticket for its pixels.
local kerf = require "kerf"

kerf.settings { numbers = "float" }

local seeds, tickets, side = ...
local palette = kerf.decode(love.filesystem.read "palette.png")[1] -- from deep water up to snow

---@param seed integer
---@return kerf.Tensor u8[side, side, 3]
local function island(seed)
  local random, across = kerf.random(seed), kerf.linspace(-1, 1, side, "f32") ^ 2
  local height = 0.66 - (across + across:unsqueeze(2)) * 0.33
  for octave = 2, 7 do
    local noise = random:uniform({ 2 ^ octave, 2 ^ octave }, "f32") - 0.5
    height = height + noise:resize({ side, side }, { mode = "cubic" }) * 0.5 ^ (octave - 1)
  end
  local land = height:maximum(0.5)
  local light = 1 + (land - land:roll(1, 1):roll(1, 2)) * 14
  local colour = palette:take((height * #palette):ceil():cast "i32", 1, { border = "edge" })
  return (colour * light:unsqueeze(3)):clamp(0, 255):cast "u8"
end

for seed in function() return seeds:demand() or nil end do
  kerf.scope(function() tickets:push(island(seed):share()) end)
end
