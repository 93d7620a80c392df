-- Compares every boid with every other. That is more than a mod may do, so the game turns it off.
---@param position kerf.Tensor f32[2, N]
---@return kerf.Tensor
return function(position) return (position:unsqueeze(2) - position:unsqueeze(3)):mean(3) end
