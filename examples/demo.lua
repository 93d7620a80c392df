-- A tour in four steps. Run it with `make demo`.
local kerf = require "kerf"

---@param title string
local function heading(title) print(("\n%s\n%s"):format(title, ("-"):rep(#title))) end

--- The shortest of several runs, in milliseconds.
---@param action function
---@return number
local function best_time(action)
  local best = math.huge
  for _ = 1, 7 do
    local started = kerf.clock()
    action()
    best = math.min(best, kerf.clock() - started)
  end
  return best * 1000
end

heading "Split and slice give views"
local grid = kerf.range(1, 24):reshape { 4, 6 }
print(grid)
print(grid:split({ 2, -1 }, 2))
print(grid["2:3, ::-2"])

heading "Shapes need no data"
print(kerf.spec("f32[N, 10]"):split { 5, -1 })
print(select(2, pcall(function() print(kerf.spec("f32[N, 10]"):split({ 3, 4 }, 2)) end)))

heading "A pipeline is checked once"
---@param images kerf.Tensor
---@return kerf.Tensor
local function prepare(images)
  local x = images[":, 17:240, 17:240"]:cast "f32" / 255
  return ((x - { 0.485, 0.456, 0.406 }) / { 0.229, 0.224, 0.225 }):permute({ 1, 4, 2, 3 }):contiguous()
end
local fused = kerf.pipeline({ "u8[B, 256, 256, 3]" }, prepare)
local photos = kerf.random(1):integers(0, 255, { 32, 256, 256, 3 }):cast "u8"
print(fused:explain(photos))

heading "It runs as one pass"
local outputs = { fused(photos) }
assert(outputs[1]:equals(prepare(photos)))
print(("%s to %s"):format(photos:spec(), outputs[1]:spec()))
print(("step by step  %6.1f ms"):format(best_time(function() prepare(photos) end)))
print(("as a pipeline %6.1f ms, with the same bits"):format(best_time(function() fused:into(outputs, photos) end)))
