-- A wind that blows round the island.
---@param position kerf.Tensor f32[2, N]
---@param time number
---@return kerf.Tensor
return function(position, time)
  local outward = position - 32
  return outward:flip(1) * { { -0.2 }, { 0.2 } } - outward * (0.1 + 0.05 * math.sin(time))
end
