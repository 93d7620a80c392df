---@meta

--- Sums and extremes
---
--- Given an axis, a table of axes or `keepdims`, a reduction returns a tensor. Given none, it covers every element and
--- returns a Lua value. Float sums are at least as accurate as pairwise ones, and no result on the CPU depends on the
--- number of threads.

---@class kerf.Tensor
local t = {}

---@class kerf.ReduceOptions: kerf.OutOptions
---@field keepdims? boolean # keeps the reduced axes, with size 1

---@class kerf.StatisticOptions: kerf.ReduceOptions
---@field skipnan? boolean # leaves out NaNs

---@class kerf.SpreadOptions: kerf.StatisticOptions
---@field ddof? integer # taken from the count before dividing: 0 by default, and 1 for a sample

--- The sum.
---
---     t = kerf.tensor { { 1, 2 }, { 3, 4 } }
---     t:sum() --> 10
---     t:sum(1) --> {4, 6}
---@param axes? integer|integer[]
---@param options? kerf.StatisticOptions
---@return kerf.Tensor|any
function t:sum(axes, options) end

--- The mean.
---
---     kerf.tensor { { 1, 2 }, { 3, 4 } }:mean(-1) --> {1.5, 3.5}
---@param axes? integer|integer[]
---@param options? kerf.StatisticOptions
---@return kerf.Tensor|any
function t:mean(axes, options) end

--- The least value, or NaN if there is one.
---
---     kerf.tensor { 3, 1, 2 }:min() --> 1
---@param axes? integer|integer[]
---@param options? kerf.StatisticOptions
---@return kerf.Tensor|any
function t:min(axes, options) end

--- The greatest value, or NaN if there is one.
---
---     kerf.tensor { 3, 1, 2 }:max() --> 3
---@param axes? integer|integer[]
---@param options? kerf.StatisticOptions
---@return kerf.Tensor|any
function t:max(axes, options) end

--- The standard deviation.
---
---     kerf.tensor { 1, 5 }:std() --> 2
---@param axes? integer|integer[]
---@param options? kerf.SpreadOptions
---@return kerf.Tensor|any
function t:std(axes, options) end

--- The variance.
---
---     kerf.tensor { 1, 5 }:var(nil, { ddof = 1 }) --> 8
---@param axes? integer|integer[]
---@param options? kerf.SpreadOptions
---@return kerf.Tensor|any
function t:var(axes, options) end

--- The product.
---
---     kerf.range(1, 4):prod() --> 24
---@param axes? integer|integer[]
---@param options? kerf.ReduceOptions
---@return kerf.Tensor|any
function t:prod(axes, options) end

--- The Euclidean length.
---
---     kerf.tensor { { 3, 4 }, { 0, 2 } }:norm(2) --> {5, 2}
---@param axes? integer|integer[]
---@param options? kerf.ReduceOptions
---@return kerf.Tensor|any
function t:norm(axes, options) end

--- The index of the first least value, from 1.
---
---     kerf.tensor { 3, 1, 2 }:argmin() --> 2
---@param axes? integer|integer[]
---@param options? kerf.ReduceOptions
---@return kerf.Tensor|any
function t:argmin(axes, options) end

--- The index of the first greatest value, from 1.
---
---     kerf.tensor { { 1, 9 }, { 7, 2 } }:argmax(2) --> {2, 1}
---@param axes? integer|integer[]
---@param options? kerf.ReduceOptions
---@return kerf.Tensor|any
function t:argmax(axes, options) end

--- Whether any element is true or not zero.
---
---     kerf.range(1, 3):gt(2):any() --> true
---@param axes? integer|integer[]
---@param options? kerf.ReduceOptions
---@return kerf.Tensor|any
function t:any(axes, options) end

--- Whether every element is true or not zero.
---
---     kerf.range(1, 3):gt(2):all() --> false
---@param axes? integer|integer[]
---@param options? kerf.ReduceOptions
---@return kerf.Tensor|any
function t:all(axes, options) end

--- The running sum along an axis.
---
---     kerf.range(1, 4):cumsum() --> {1, 3, 6, 10}
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:cumsum(axis, options) end

--- Each element less the one before it, along an axis. For `bool`, whether they differ. An empty axis stays empty,
--- except that a pipeline refuses one whose size has a name; declare it as `?`.
---
---     kerf.tensor { 1, 4, 9 }:diff() --> {3, 5}
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:diff(axis, options) end

--- `exp` of each element, scaled to add up to 1 along an axis: the first, unless another is given.
---
---     kerf.tensor { { 0, 0 }, { 1000, 0 } }:softmax(-1) --> {{0.5, 0.5}, {1, 0}}
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:softmax(axis, options) end

--- One value for each whole window along an axis. The time does not grow with `size`, and a NaN or an infinity affects
--- only the windows that hold it.
---
---     kerf.tensor { 1, 3, 8, 2 }:rolling(2, "mean") --> {2, 5.5, 5}
---@param size kerf.Size
---@param statistic "sum"|"mean"|"min"|"max" # `"sum"`, `"mean"`, `"min"` or `"max"`
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:rolling(size, statistic, axis, options) end
