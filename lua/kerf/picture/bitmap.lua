--- A surface that becomes a PNG file. Its lettering is capitals of 3 by 5 dots.
local kerf = require "kerf"
local trace = require "kerf.picture.trace"

---@class kerf.picture.Bitmap: kerf.picture.Surface
---@field private pixels kerf.Tensor u8[height, width, 3]
local Bitmap = {}
Bitmap.__index = Bitmap

local INK, DOT, ADVANCE = { 34, 34, 34 }, 2, 8

--- Each character, then its five rows from the top as octal digits.
local GLYPHS = {}
for character, rows in
  ([[
  075557 126227 271747 371717 455711 574717 674757 771122 875757 975717 A25755 B65656 C34443 D65556 E74647 F74644
  G34553 H55755 I72227 J11152 K55655 L44447 M57755 N65555 O25552 P65644 Q25573 R65655 S34216 T72222 U55557 V55552
  W55775 X55255 Y55222 Z71247 .00002 ,00024 -00700 +02720 :02020 _00007 /11244 %51245 (12221 )42224 [32223 ]62226
  =07070 ?61202]]):gmatch "(%S)(%d+)"
do
  GLYPHS[character] = rows
end
GLYPHS[" "] = "00000"

---@param width integer
---@param height integer
---@return kerf.picture.Surface
function Bitmap.new(width, height)
  local white = kerf.full({ height, width, 3 }, 255, "u8")
  return setmetatable({ pixels = white }, Bitmap)
end

--- What lies off the surface is left out.
function Bitmap:fill(box, color)
  local left, top = math.max(0, box.x), math.max(0, box.y)
  local right, bottom = math.min(self.pixels:size(2), box.x + box.width), math.min(#self.pixels, box.y + box.height)
  if left < right and top < bottom then self.pixels:slice("?:?, ?:?", top + 1, bottom, left + 1, right):fill(color) end
end

function Bitmap:text(x, y, words, anchor)
  words = words:gsub("[\128-\191]", ""):gsub("[a-z]", function(letter) return string.char(letter:byte() - 32) end)
  local start = -#words * ADVANCE * (anchor == "start" and 0 or anchor == "end" and 1 or 0.5)
  for i = 1, #words do
    local rows = GLYPHS[words:sub(i, i)] or GLYPHS["?"]
    for dot = 0, 14 do
      local row, column = math.floor(dot / 3), dot % 3
      if math.floor((rows:byte(row + 1) - 48) / 2 ^ (2 - column)) % 2 == 1 then
        local along, down = start + (i - 1) * ADVANCE + 1 + column * DOT, row * DOT - 5
        local left, top = x + (anchor == "upward" and down or along), y + (anchor == "upward" and -along or down)
        self:fill({ x = left, y = top, width = DOT, height = DOT }, INK)
      end
    end
  end
end

function Bitmap:image(x, y, pixels)
  self.pixels:narrow(1, y + 1, #pixels):narrow(2, x + 1, pixels:size(2)):assign(pixels)
end

function Bitmap:strokes(x, y, strokes, color, dot_size)
  for _, stroke in ipairs(strokes) do
    local size = #stroke > 2 and 2 or dot_size
    local offset = math.floor((size - 1) / 2)
    trace.each_dot(
      { stroke },
      function(across, down)
        self:fill({ x = x + across - offset, y = y + down - offset, width = size, height = size }, color)
      end
    )
  end
end

function Bitmap:bytes() return kerf.encode(self.pixels, "png") end

return Bitmap
