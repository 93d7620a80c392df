-- Looks at the picture that examples/love saved: each kind of ground is there, and so are whole coins.
local kerf = require "kerf"

local picture = kerf.load(arg[1])["::3, ::3, 1:3"]:cast "i32"
assert(tostring(picture:shape()) == "{144, 256, 3}", "the window has the wrong size")

local function pixels_near(colour, tolerance) return (picture - colour):abs():max(3):le(tolerance):sum() end

for name, colour in pairs { water = { 40, 90, 170 }, sand = { 214, 196, 130 }, grass = { 80, 160, 70 } } do
  assert(pixels_near(colour, 9) > 2000, "there is too little " .. name)
end
assert(pixels_near({ 255, 220, 60 }, 0) > 200, "the coins are missing")
assert(pixels_near({ 0, 0, 0 }, 0) == 0, "a sprite's clear pixels were drawn")
print "1 passed, 0 failed"
