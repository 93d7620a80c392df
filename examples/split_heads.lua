#!/usr/bin/env lua5.4
--- Splits a fused attention weight, [inputs, 3 * heads * size], into q, k and v, each [heads, inputs, size].
local kerf = require "kerf"

local USAGE = [=[
usage: split_heads.lua [FILE [FOLDER [HEADS [LAYER]]]]
  FILE    a .npy of the weight, or GPT-2's model.safetensors; without one, a weight is made up
  FOLDER  where q.npy, k.npy and v.npy go (default: .)
  HEADS   the number of heads (default: 12)
  LAYER   a layer of the model, counted from 0, or a tensor's name (default: 0)]=]

--- The file is mapped, so only the pages of this one weight are ever read.
---@param path string?
---@param layer string
---@return kerf.Tensor
local function find_weight(path, layer)
  if not path then return kerf.range(1, 768 * 2304, 1, "f32"):view { 768, 2304 } end
  local loaded = kerf.load(path, { mmap = true })
  if type(loaded) ~= "table" then return loaded end
  local name = loaded[layer] and layer or ("h.%s.attn.c_attn.weight"):format(layer)
  return loaded[name] or loaded["transformer." .. name] or error(("%s has no tensor %s"):format(path, name), 0)
end

---@param path string?
---@param folder string?
---@param heads string?
---@param layer string?
local function main(path, folder, heads, layer)
  local head_count = math.tointeger(tonumber(heads or 12))
  if not head_count or path and path:find "^%-" then error(USAGE, 0) end
  local weight, names = find_weight(path, layer or "0"), { "q", "k", "v" }
  print("weight", weight:spec())
  for i, piece in ipairs(weight:split(3, 2)) do
    -- Still a view: the elements move once, on their way to the file.
    local by_head = piece:rearrange("input (head size) -> head input size", { head = head_count })
    local target = ("%s/%s.npy"):format(folder or ".", names[i])
    kerf.save(target, by_head)
    print(names[i], by_head:spec(), target)
  end
end

local ok, reason = pcall(main, ...)
if not ok then
  io.stderr:write(tostring(reason), "\n")
  os.exit(1)
end
