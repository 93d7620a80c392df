-- Turns a batch of images into the normalised patches that a vision transformer reads.
-- usage: lua5.4 image_patches.lua [images.npy [patches.npy]]
-- The input is u8[batch, height, width, 3], at least 224 pixels each way. Without one, it uses noise.
local kerf = require "kerf"

local SIDE, PATCH = 224, 16
local MEAN, DEVIATION = { 0.485, 0.456, 0.406 }, { 0.229, 0.224, 0.225 }

local to_patches = kerf.pipeline({ "u8[B, H, W, 3]" }, function(images)
  local top, left = (images:size(2) - SIDE) // 2 + 1, (images:size(3) - SIDE) // 2 + 1
  local centre = images:narrow(2, top, SIDE):narrow(3, left, SIDE)
  local normalised = (centre:cast "f32" / 255 - MEAN) / DEVIATION
  return normalised:rearrange("b (h p) (w q) c -> b (h w) (p q c)", { p = PATCH, q = PATCH })
end)

local images = arg[1] and kerf.load(arg[1]) or kerf.random(1):integers(0, 255, { 8, 256, 320, 3 }):cast "u8"
print(to_patches:explain(images))

local patches = to_patches(images)
print(("%s, mean %.3f"):format(patches:spec(), patches:mean()))
if arg[2] then kerf.save(arg[2], patches) end
