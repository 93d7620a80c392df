-- Turns photos of any size and mode into shards of ImageNet batches, each u8[N, 3, 224, 224] in a .npy file.
-- usage: lua5.4 imagenet_shards.lua [--augment] prefix photo...
local kerf = require "kerf"

local SHORTEST, SIDE, SHARD = 256, 224, 256
local augments = arg[1] == "--augment" and table.remove(arg, 1)
local prefix = assert(arg[2] and table.remove(arg, 1), "usage: imagenet_shards.lua [--augment] prefix photo...")
local random = kerf.random(1)

--- The centre of the photo or, to augment, any square of it, mirrored half the time.
---@param path string
---@return kerf.Tensor
local function square(path)
  local photo = kerf.load(path, { channels = 3 })
  local sizes, origin = {}, {}
  for axis = 1, 2 do
    sizes[axis] = math.floor(SHORTEST * photo:size(axis) / math.min(photo:size(1), photo:size(2)))
    local spare = sizes[axis] - SIDE
    local centred = math.floor(spare / 2) + (spare % 4 == 3 and 1 or 0) -- halves go to even, as in torchvision
    origin[axis] = 1 + (augments and random:integers(0, spare, {}):item() or centred)
  end
  local cut = photo:resize(sizes, { mode = "cubic" }):crop(origin, { SIDE, SIDE })
  return (augments and random:uniform({}):item() < 0.5 and cut:flip(2) or cut):permute { 3, 1, 2 }
end

for first = 1, #arg, SHARD do
  local path = ("%s-%05d.npy"):format(prefix, (first - 1) / SHARD + 1)
  local shard = kerf.writer(path)
  for i = first, math.min(first + SHARD - 1, #arg) do shard:append(square(arg[i]):unsqueeze(1)) end
  shard:close()
  print(path, kerf.inspect(path).spec)
end
