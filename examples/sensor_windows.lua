-- Cuts a table of sensor readings into standardised windows, for training and for validation.
-- usage: lua5.4 sensor_windows.lua [readings.csv [windows.safetensors]]
-- The input has one row per moment and one column per sensor. Without one, it uses noisy waves.
local kerf = require "kerf"

local LENGTH, STEP = 50, 25

---@return kerf.Tensor
local function noisy_waves()
  local time = kerf.range(1, 2000):unsqueeze(2)
  return (time * { 0.02, 0.05, 0.11 }):sin() * { 1, 5, 40 } + kerf.random(1):normal { 2000, 3 }
end

local to_windows = kerf.pipeline({ "f64[Rows, Sensors]" }, function(readings)
  -- The cut in time comes first, so that no validation row reaches a training window or the statistics.
  local train, validation = table.unpack(readings:partition { 0.8, 0.2 })
  local mean, deviation = train:mean(1), train:std(1):maximum(1e-12)

  ---@param rows kerf.Tensor
  ---@return kerf.Tensor
  local function windows(rows) return ((rows - mean) / deviation):cast("f32"):windows(LENGTH, STEP) end

  return { train = windows(train), validation = windows(validation), mean = mean, deviation = deviation }
end)

local readings = arg[1] and kerf.load(arg[1]) or noisy_waves()
local complete = readings:filter(~readings:isnan():any(2))
local sets = to_windows(complete)
sets.train = sets.train:take(kerf.random(7):permutation(#sets.train))

print(("%d rows, %d with gaps"):format(#readings, #readings - #complete))
print(("train %s, validation %s"):format(sets.train:spec(), sets.validation:spec()))
if arg[2] then kerf.save(arg[2], sets) end
