---@meta

--- Images and grids
---
--- These work on the leading axes, so an image is `[height, width, channels]`. They make new tensors, and take
--- `{ out = t }`. A `border` says what lies beyond the edges, as the modes of `pad` do.

---@class kerf.Tensor
local t = {}

---@alias kerf.Border "constant"|"edge"|"reflect"|"wrap"

---@class kerf.ResizeOptions: kerf.OutOptions
---@field mode? "linear"|"cubic"|"nearest"|"bilinear"|"bicubic" # `"linear"` (the default), `"cubic"` or `"nearest"`
---@field axes? integer|integer[] # one for each size; the leading ones by default
---@field antialias? boolean # `false` keeps the filter narrow as an axis shrinks, as OpenCV does

--- Resamples axes to new sizes, as for an image. It keeps the dtype. `"bilinear"` and `"bicubic"` are other names for
--- two of the modes.
---
---     kerf.range(1, 2):resize({ 4 }, { mode = "nearest" }) --> {1, 1, 2, 2}
---     kerf.zeros { 8, 3, 60, 80 }:resize({ 30, 40 }, { mode = "cubic", axes = { 3, 4 } }) --> f64[8, 3, 30, 40]
---@param sizes kerf.Size[]
---@param options? kerf.ResizeOptions
---@return kerf.Tensor
function t:resize(sizes, options) end

---@class kerf.ConvolveOptions: kerf.OutOptions
---@field border? kerf.Border|"valid" # `"constant"` by default. `"valid"` keeps only the results that need no border
---@field value? number|kerf.Tensor # the constant, 0 by default
---@field axes? integer|integer[] # one for each axis of the kernel; the leading ones by default

--- Weighs each element's neighbours by a kernel, which is flipped, as in `scipy.ndimage.convolve`. The dtype is that of
--- `t * kernel`, so cast an integer image first unless the kernel is of floats.
---
---     kerf.tensor { 0, 1, 0, 0 }:convolve { 1, 2, 3 } --> {1, 2, 3, 0}
---@param kernel kerf.Tensor|table
---@param options? kerf.ConvolveOptions
---@return kerf.Tensor
function t:convolve(kernel, options) end

---@class kerf.BlurOptions: kerf.OutOptions
---@field border? kerf.Border # `"reflect"` by default
---@field value? number|kerf.Tensor # the constant, 0 by default
---@field axes? integer|integer[] # the first two by default

--- A Gaussian blur with a standard deviation of `sigma` elements. It keeps the dtype.
---
---     kerf.tensor({ 0, 0, 200, 0, 0 }, "u8"):blur(0.5) --> {0, 21, 157, 21, 0}
---@param sigma number
---@param options? kerf.BlurOptions
---@return kerf.Tensor
function t:blur(sigma, options) end

---@class kerf.SampleOptions: kerf.OutOptions
---@field mode? "linear"|"nearest" # `"linear"` (the default) or `"nearest"`
---@field border? kerf.Border # `"constant"` by default
---@field value? kerf.Operand # the constant, which a NaN position gives too; 0 by default

--- The values at positions between the elements, where element `i` is at `i`. The last axis of `points` has a
--- coordinate for each of as many leading axes of `t`. It keeps the dtype.
---
---     kerf.tensor { { 0.0, 10 }, { 20, 30 } }:sample { { 1, 1.5 }, { 1.5, 1.5 } } --> {5, 15}
---@param points kerf.Tensor|table
---@param options? kerf.SampleOptions
---@return kerf.Tensor
function t:sample(points, options) end

--- Rotates, scales, shears or shifts. Each element of the result is the `sample` at `matrix` times its own position
--- followed by 1, so the matrix has a row for each size, and one more column.
---
---     kerf.range(10.0, 40, 10):warp({ { 0.5, 1 } }, { 3 }) --> {15, 20, 25}
---@param matrix kerf.Tensor|number[][]
---@param sizes kerf.Size[]
---@param options? kerf.SampleOptions
---@return kerf.Tensor
function t:warp(matrix, sizes, options) end
