---@meta kerf.compat

--- Ported code
---
--- `require "kerf.compat"` has the tables `tf`, `xla` and `numpy`. They keep their originals' conventions: indices
--- start at 0, and ranges leave out their end. They take tensors, specs and stand-ins.

local tf, xla, numpy = {}, {}, {}

--- TensorFlow's Split and SplitV. The pieces are contiguous.
---
---     require("kerf.compat").tf.split(kerf.range(1, 4), { 1, -1 }, 0) --> {{1}, {2, 3, 4}}
---@param x kerf.Tensor
---@param num_or_sizes kerf.Size|kerf.Size[]
---@param axis? kerf.Size
---@return kerf.Pieces
function tf.split(x, num_or_sizes, axis) end

--- XLA's Slice. Bounds must lie inside the axes, and strides must be positive.
---
---     require("kerf.compat").xla.slice(kerf.range(1, 6), { 1 }, { 5 }, { 2 }) --> {2, 4}
---@param x kerf.Tensor
---@param starts kerf.Size[]
---@param limits kerf.Size[]
---@param strides? integer[]
---@return kerf.Tensor
function xla.slice(x, starts, limits, strides) end

--- NumPy's basic indexing, with its clamping. The result is always a tensor.
---
---     require("kerf.compat").numpy.index(kerf.range(1, 6), "4:100") --> {5, 6}
---@param x kerf.Tensor
---@param expression string
---@return kerf.Tensor
function numpy.index(x, expression) end

return { tf = tf, xla = xla, numpy = numpy }
