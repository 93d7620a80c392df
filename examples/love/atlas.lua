-- Paints a sprite atlas, so that the example needs no picture file: ground tiles above, a spinning coin below.
local kerf = require "kerf"

local atlas = { SIDE = 16, COLUMNS = 4, ROWS = 2 }

local GROUND = { { 40, 90, 170, 255 }, { 214, 196, 130, 255 }, { 80, 160, 70, 255 }, { 120, 115, 110, 255 } }
local COIN_WIDTHS = { 1, 0.7, 0.25, 0.7 }

---@param pixels kerf.Tensor u8[ROWS * SIDE, COLUMNS * SIDE, 4]
function atlas.paint(pixels)
  local cells, random = pixels:tiles { atlas.SIDE, atlas.SIDE }, kerf.random(7)
  local x = kerf.linspace(-1.1, 1.1, atlas.SIDE):reshape { 1, atlas.SIDE, 1 }
  local y = x:transpose(1, 2)
  for i = 1, atlas.COLUMNS do
    cells[1][i]:assign(random:integers(-9, 9, { atlas.SIDE, atlas.SIDE, 1 }) * { 1, 1, 1, 0 } + GROUND[i])
    local radius = (x / COIN_WIDTHS[i]) ^ 2 + y ^ 2
    local gold = kerf.where(radius:lt(0.55), { 255, 220, 60, 255 }, { 170, 110, 20, 255 })
    cells[2][i]:assign(kerf.where(radius:lt(1), gold, 0))
  end
end

return atlas
