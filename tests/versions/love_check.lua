-- Looks at the picture that examples/love saved, and at what it printed.
local kerf = require "kerf"

local picture = kerf.load(arg[1]):cast "i32"
assert(tostring(picture:shape()) == "{512, 512, 3}", "the window has the wrong size")

local function near(colour, tolerance) return (picture - colour):abs():max(3):le(tolerance) end

for name, colour in pairs { water = { 24, 80, 150 }, sand = { 214, 196, 130 }, grass = { 70, 140, 68 } } do
  assert(near(colour, 25):sum() > 3000, "there is too little " .. name)
end
local boids = near({ 255, 51, 153 }, 1)
assert(boids:sum() > 5000, "the boids are missing")
assert(boids["-60:, :60"]:mean() < boids:mean() / 2, "the whirl has not drawn the boids out of the corners")

local printed = assert(io.open(arg[2])):read "*a"
assert(printed:find "on: whirl.lua", "the modest mod was turned off")
assert(printed:find "off: greedy.lua:%d+: .*limit on", "the greedy mod was not stopped by its limit")
print "1 passed, 0 failed"
