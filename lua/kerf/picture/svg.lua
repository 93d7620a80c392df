--- A surface that becomes an SVG file. Its numbers are all whole, so the host's decimal mark can't get in.
local kerf = require "kerf"

---@class kerf.picture.Svg: kerf.picture.Surface
---@field private parts string[]
local Svg = {}
Svg.__index = Svg

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ['"'] = "&quot;" }
local BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

---@param bytes string
---@return string
local function base64(bytes)
  local missing = -#bytes % 3
  local triples = kerf.frombytes(bytes .. ("\0"):rep(missing), { (#bytes + missing) / 3, 3 }, "u8"):cast "i32"
  local words = (triples * { 65536, 256, 1 }):sum(2, { keepdims = true })
  local digits = kerf.frombytes(BASE64, { 64 }, "u8"):take(words:idiv { 262144, 4096, 64, 1 } % 64 + 1):bytes()
  return digits:sub(1, #digits - missing) .. ("="):rep(missing)
end

---@param color integer[]
---@return string
local function hex(color) return ("#%02x%02x%02x"):format(color[1], color[2], color[3]) end

---@private
---@param pattern string
function Svg:add(pattern, ...) self.parts[#self.parts + 1] = pattern:format(...) end

---@param width integer
---@param height integer
---@return kerf.picture.Surface
function Svg.new(width, height)
  local self = setmetatable({ parts = {} }, Svg)
  local head = '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="%d" '
    .. 'height="%d" viewBox="0 0 %d %d" font-family="sans-serif" font-size="12" fill="#222">'
  self:add(head, width, height, width, height)
  self:fill({ x = 0, y = 0, width = width, height = height }, { 255, 255, 255 })
  return self
end

function Svg:fill(box, color)
  if box.height == 0 then return end
  self:add('<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>', box.x, box.y, box.width, box.height, hex(color))
end

function Svg:text(x, y, words, anchor)
  -- XML has no way to write U+FFFE and U+FFFF.
  local escaped = words:gsub('[&<>"]', ENTITIES):gsub("\239\191[\190\191]", "?")
  local place = anchor == "upward" and 'transform="translate(%d %d) rotate(-90)"' or 'x="%d" y="%d"'
  local alignment = anchor == "upward" and "middle" or anchor
  self:add('<text %s dy="4" text-anchor="%s">%s</text>', place:format(x, y), alignment, escaped)
end

function Svg:image(x, y, pixels)
  local head = ('<image x="%d" y="%d" width="%d" height="%d"'):format(x, y, pixels:size(2), #pixels)
  self.parts[#self.parts + 1] = head
    .. ' xlink:href="data:image/png;base64,'
    .. base64(kerf.encode(pixels, "png"))
    .. '"/>'
end

function Svg:strokes(x, y, strokes, color, dot_size)
  local joined, dots = {}, {}
  for _, stroke in ipairs(strokes) do
    local points = {}
    for i = 1, #stroke, 2 do
      points[#points + 1] = ("%.0f %.0f"):format(10 * stroke[i] + 5, 10 * stroke[i + 1] + 5)
    end
    table.insert(#points > 1 and joined or dots, "M" .. table.concat(points, " ") .. (#points > 1 and "" or "h1"))
  end
  local head = ('<path transform="translate(%d %d) scale(.1)" fill="none" stroke="%s"'):format(x, y, hex(color))
  for i, list in ipairs { joined, dots } do
    local look = (' stroke-width="%d" stroke-linecap="round" stroke-linejoin="round"'):format(
      i == 1 and 15 or 10 * dot_size
    )
    self.parts[#self.parts + 1] = list[1] and head .. look .. ' d="' .. table.concat(list, "\n") .. '"/>'
  end
end

function Svg:bytes() return table.concat(self.parts, "\n") .. "\n</svg>\n" end

return Svg
