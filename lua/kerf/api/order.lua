---@meta

--- Order and groups
---
--- NaN counts as the greatest value, and ties keep their order. A call with several results takes a list of tensors as
--- `out`.

---@class kerf.Tensor
local t = {}

---@class kerf.SortOptions: kerf.OutOptions
---@field descending? boolean # greatest first

--- The values in order along an axis, least first.
---
---     kerf.tensor { 30, 10, 20 }:sort() --> {10, 20, 30}
---@param axis? integer
---@param options? kerf.SortOptions
---@return kerf.Tensor
function t:sort(axis, options) end

--- The indices that would sort an axis. Give them to `gather`; or, for one column's, to `take` to sort whole rows.
---
---     kerf.tensor { 30, 10, 20 }:argsort() --> {2, 3, 1}
---     t = kerf.tensor { { 1, 5 }, { 2, 9 } }
---     t:take(t[":, 2"]:argsort(1, { descending = true })) --> {{2, 9}, {1, 5}}
---@param axis? integer
---@param options? kerf.SortOptions
---@return kerf.Tensor
function t:argsort(axis, options) end

---@class kerf.TopOptions
---@field smallest? boolean # the least values instead
---@field out? kerf.Tensor[] # for the values and the indices

--- The `k` greatest values along an axis, best first, and then their indices. Ties go to the lower index.
---
---     values, indices = kerf.tensor { 5, 9, 1, 9 }:topk(3)
---     values --> {9, 9, 5}
---     indices --> {2, 4, 1}
---@param k kerf.Size
---@param axis? integer
---@param options? kerf.TopOptions
---@return kerf.Tensor values
---@return kerf.Tensor indices
function t:topk(k, axis, options) end

---@class kerf.SearchOptions: kerf.OutOptions
---@field side? "left"|"right" # before its equals (`"left"`, the default), or after them

--- Where each value would go in `t`, which has one axis and is sorted: from 1 to `#t + 1`. A number gives a number.
---
---     kerf.tensor { 10, 20, 30 }:searchsorted { 5, 20, 99 } --> {1, 2, 4}
---@param values kerf.Operand
---@param options? kerf.SearchOptions
---@return kerf.Tensor|any
function t:searchsorted(values, options) end

--- The value below which a fraction `q` of the values lie, interpolated linearly. It reduces as `mean` does, and a list
--- of fractions adds a first axis.
---
---     kerf.range(0, 8):quantile { 0.25, 0.9 } --> {2, 7.2}
---@param q kerf.Operand
---@param axes? integer|integer[]
---@param options? kerf.StatisticOptions
---@return kerf.Tensor|any
function t:quantile(q, axes, options) end

--- The middle value, or the mean of the middle two.
---
---     kerf.tensor { 1, 9, 0 / 0, 2 }:median(nil, { skipnan = true }) --> 2
---@param axes? integer|integer[]
---@param options? kerf.StatisticOptions
---@return kerf.Tensor|any
function t:median(axes, options) end

---@class kerf.CountOptions: kerf.OutOptions
---@field weights? kerf.Operand # one for each element; the result is then their totals, in `f64`

--- How often each integer from 1 to `n` occurs. Any other is an error.
---
---     groups = kerf.tensor { 1, 3, 1 }
---     groups:bincount(3) --> {2, 0, 1}
---     groups:bincount(3, { weights = { 0.5, 7, 2 } }) --> {2.5, 0, 7}
---@param n kerf.Size
---@param options? kerf.CountOptions
---@return kerf.Tensor
function t:bincount(n, options) end

---@class kerf.HistogramOptions
---@field range? (number|kerf.Tensor)[] # `{ low, high }`, by default the extremes. Values outside are not counted
---@field out? kerf.Tensor[] # for the counts and the edges

--- The counts in equal bins, and then their edges. `bins` is their number, or else a table of edges. Each bin includes
--- its lower edge, and the last its upper edge too.
---
---     counts, edges = kerf.tensor { 0, 1, 1, 4 }:histogram(2)
---     counts --> {3, 1}
---     edges --> {0, 2, 4}
---@param bins kerf.Size|number[]
---@param options? kerf.HistogramOptions
---@return kerf.Tensor counts
---@return kerf.Tensor edges
function t:histogram(bins, options) end

--- The distinct values in order, how often each occurs, and each element's position among them. All NaNs are one value.
---
---     values, counts, groups = kerf.tensor { 7, 3, 7 }:unique()
---     values --> {3, 7}
---     counts --> {1, 2}
---     groups --> {2, 1, 2}
---@param options? { out: kerf.Tensor[]? }
---@return kerf.Tensor values
---@return kerf.Tensor counts
---@return kerf.Tensor positions
function t:unique(options) end

--- One row of indices for each element that is true or not zero.
---
---     kerf.tensor { { 0, 5 }, { 7, 0 } }:nonzero() --> {{1, 2}, {2, 1}}
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:nonzero(options) end
