---@meta

--- Splitting, slicing and other views
---
--- A view shares its source's memory, and costs the same at any size. Writing to it changes the source. A view in which
--- two elements share an address, as after `broadcast`, is read-only.
---
--- The four ways to split return an array of views. With `copy` or `out` the source is read once, however many pieces
--- there are. There may be at most 2^24 pieces.

---@class kerf.Tensor
local t = {}

---@class kerf.SplitOptions
---@field names? string[] # keys for the pieces, beside their numbers
---@field copy? boolean # makes the pieces new and contiguous
---@field contiguous? boolean # as `copy`, but pieces that are already contiguous and 64-byte aligned stay views
---@field out? kerf.Tensor[] # tensors to write the pieces to

---@class kerf.BatchOptions: kerf.SplitOptions
---@field drop_last? boolean # leaves out a short last piece

---@alias kerf.Pieces { [integer|string]: kerf.Tensor }

--- A number is a count of equal pieces, and must divide the axis. A table gives the pieces' sizes, which must add up to
--- the axis; one `-1` takes the rest.
---
---     kerf.range(1, 6):split(3) --> {{1, 2}, {3, 4}, {5, 6}}
---     kerf.range(1, 6):split { 1, -1, 2 } --> {{1}, {2, 3, 4}, {5, 6}}
---     kerf.zeros { 8, 96 }:split(3, -1, { names = { "q", "k", "v" } }).k --> f64[8, 32]
---@param sizes kerf.Size|kerf.Size[]
---@param axis? integer
---@param options? kerf.SplitOptions
---@return kerf.Pieces
function t:split(sizes, axis, options) end

--- A number gives exactly that many pieces, whose sizes differ by at most 1, larger first. A table gives fractions that
--- add up to 1; each cut falls at the nearest index.
---
---     kerf.range(1, 5):partition(2) --> {{1, 2, 3}, {4, 5}}
---     kerf.zeros { 100, 4 }:partition { 0.8, 0.2 } --> {f64[80, 4], f64[20, 4]}
---@param parts integer|number[]
---@param axis? integer
---@param options? kerf.SplitOptions
---@return kerf.Pieces
function t:partition(parts, axis, options) end

--- Pieces of one size, of which the last may be shorter.
---
---     kerf.range(1, 5):batches(2) --> {{1, 2}, {3, 4}, {5}}
---@param size kerf.Size
---@param axis? integer
---@param options? kerf.BatchOptions
---@return kerf.Pieces
function t:batches(size, axis, options) end

--- One piece for each index, without that axis.
---
---     kerf.tensor { { 1, 2 }, { 3, 4 } }:unstack(2) --> {{1, 3}, {2, 4}}
---@param axis? integer
---@param options? kerf.SplitOptions
---@return kerf.Pieces
function t:unstack(axis, options) end

--- A view of a part. `t[expr]` is the same, and `t[expr] = x` assigns to it. The expression has one item per axis, with
--- commas between; missing axes are taken whole. An item is an index (`3`, `-1`), which drops its axis; a range that
--- includes both ends (`2:5`, `2:`, `:-2`, `:`); a range with a step (`1:9:2`, `::-1`); `...` for all other axes; or
--- `new` for a new axis of size 1. A bound outside the axis is an error, but `4:3` is empty.
---
--- Each `?` takes the next argument. Items may also be arguments of their own: `3`, `{ 2, 5 }`, `{ 1, 9, 2 }`, `{ step
--- = -1 }` or `{}`.
---
---     t = kerf.range(1, 12):reshape { 3, 4 }
---     t["2:3, -1"] --> {8, 12}
---     t:slice("1, ?:?", 2, 3) --> {2, 3}
---     t:slice({ step = -1 }, 1) --> {9, 5, 1}
---@param ... string|integer|table
---@return kerf.Tensor
function t:slice(...) end

--- `length` indices of one axis, from `first`.
---
---     kerf.range(1, 5):narrow(1, 2, 3) --> {2, 3, 4}
---@param axis integer
---@param first kerf.Size|kerf.Tensor
---@param length kerf.Size
---@return kerf.Tensor
function t:narrow(axis, first, length) end

--- One index of an axis, without that axis.
---
---     kerf.tensor { { 1, 2 }, { 3, 4 } }:select(2, 1) --> {1, 3}
---@param axis integer
---@param index kerf.Size|kerf.Tensor
---@return kerf.Tensor
function t:select(axis, index) end

--- Reverses an axis, or several.
---
---     kerf.range(1, 3):flip() --> {3, 2, 1}
---@param axis? integer|integer[]
---@return kerf.Tensor
function t:flip(axis) end

--- Reorders the axes: the result's axis `i` is the source's `axes[i]`.
---
---     kerf.zeros { 480, 640, 3 }:permute { 3, 1, 2 } --> f64[3, 480, 640]
---@param axes integer[]
---@return kerf.Tensor
function t:permute(axes) end

--- Swaps two axes, by default the last two.
---
---     kerf.tensor { { 1, 2 }, { 3, 4 } }:transpose() --> {{1, 3}, {2, 4}}
---@param a? integer
---@param b? integer
---@return kerf.Tensor
function t:transpose(a, b) end

--- The same elements in another shape, with one `-1` inferred. It copies only if no view can do that.
---
---     kerf.range(1, 4):reshape { -1, 2 } --> {{1, 2}, {3, 4}}
---@param shape kerf.Size[]
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:reshape(shape, options) end

--- As `reshape`, but raises an error where that would copy.
---
---     kerf.zeros { 6 }:view { 2, 3 } --> f64[2, 3]
---@param shape kerf.Size[]
---@return kerf.Tensor
function t:view(shape) end

--- A view of the same bytes as another dtype. If the width differs, the last axis changes, and must be contiguous.
---
---     kerf.tensor({ 1, 258 }, "u16"):bitcast "u8" --> {1, 0, 2, 1}
---@param dtype kerf.Dtype
---@return kerf.Tensor
function t:bitcast(dtype) end

--- Merges a run of axes, by default all. It copies only if it must.
---
---     kerf.zeros { 8, 28, 28 }:flatten(2, 3) --> f64[8, 784]
---@param first? integer
---@param last? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:flatten(first, last, options) end

--- Drops an axis of size 1, or by default all of them.
---
---     kerf.zeros { 1, 3, 1 }:squeeze() --> f64[3]
---@param axis? integer|integer[]
---@return kerf.Tensor
function t:squeeze(axis) end

--- Adds an axis of size 1, at that position in the result.
---
---     kerf.zeros { 3 }:unsqueeze(-1) --> f64[3, 1]
---@param axis integer
---@return kerf.Tensor
function t:unsqueeze(axis) end

--- Repeats axes of size 1, and adds leading axes, without copying.
---
---     kerf.range(1, 2):broadcast { 2, 2 } --> {{1, 2}, {1, 2}}
---@param shape kerf.Size[]
---@return kerf.Tensor
function t:broadcast(shape) end

--- Sliding windows: the axis becomes two, the windows and their elements. The step is 1 by default, and an incomplete
--- last window is dropped.
---
---     kerf.range(1, 5):windows(3, 2) --> {{1, 2, 3}, {3, 4, 5}}
---@param size kerf.Size
---@param step? kerf.Size
---@param axis? integer
---@return kerf.Tensor
function t:windows(size, step, axis) end

--- Windows over the leading axes, as for a sprite sheet. The steps are the sizes by default.
---
---     kerf.zeros { 64, 48, 4 }:tiles { 16, 16 } --> f64[4, 3, 16, 16, 4]
---@param sizes kerf.Size[]
---@param steps? kerf.Size[]
---@return kerf.Tensor
function t:tiles(sizes, steps) end

--- Splits, reorders and merges axes in the notation of einops. It copies only if it must.
---
---     kerf.zeros { 32, 32, 3 }:rearrange("(h p) (w q) c -> (h w) (p q c)", { p = 8, q = 8 }) --> f64[16, 192]
---@param pattern string
---@param sizes? table<string, kerf.Size>
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:rearrange(pattern, sizes, options) end
