-- Writes the made-up files that the README and the tutorials start from, in the current folder.
local kerf = require "kerf"

local random = kerf.random(2024)

-- Two years of daily weather. The rain gauge has gaps, and a broken thermometer reads -999.
local days = kerf.range(0.0, 730)
local temperature = 11 - 9 * ((days - 15) * (2 * math.pi / 365.25)):cos() + 2.5 * random:normal { #days }
local rain = ((random:normal { #days } * 4 - 1):maximum(0) * 10):round() / 10
local sky = {}
for day, amount in ipairs(rain:totable()) do
  sky[day] = amount > 0 and (temperature[day] < 1 and "snow" or "rain") or day % 3 == 0 and "cloud" or "sun"
end
temperature = (temperature * 10):round() / 10
temperature["401:404"], rain["100::50"] = -999, 0 / 0
local weather = { days * 86400 + 1672531200, sky, temperature, rain }
kerf.save("weather.csv", weather, { columns = { "day", "sky", "temperature", "rain" }, dates = { "day" } })

-- Four minutes from an accelerometer, at 50 readings a second, while its wearer changes activity.
local seconds, activity = kerf.range(0, 11999) / 50, {}
local vigour = (seconds / 10):floor() % 3
for i, level in ipairs(vigour:cast("i64"):totable()) do
  activity[i] = ({ "sit", "walk", "run" })[level + 1]
end
local swing = (seconds * (vigour + 1) * 2 * math.pi):sin() * vigour
local axes = swing:unsqueeze(2) * { 1, 0.5, 3 } + { 0, 0, 9.81 } + 0.2 * random:normal { #seconds, 3 }
axes = (axes * 1000):round() / 1000
axes["777::1500, 2"] = 0 / 0
local x, y, z = axes[":, 1"], axes[":, 2"], axes[":, 3"]
kerf.save("motion.csv", { seconds, activity, x, y, z }, { columns = { "seconds", "activity", "x", "y", "z" } })

-- Three photographs of different sizes.
for i, shape in ipairs { { 480, 640 }, { 600, 400 }, { 300, 300 } } do
  kerf.save(("photo%d.jpg"):format(i), random:integers(0, 255, { 4, 4, 3 }, "u8"):resize(shape))
end
