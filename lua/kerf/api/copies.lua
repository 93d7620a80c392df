---@meta

--- Joining, padding and picking
---
--- These make new tensors, which never share memory with their inputs. Each also takes `{ out = t }`, and then writes
--- there and returns `t`. Where that overlaps an input, the result is as if the input had been copied first.

---@class kerf
local kerf = {}

---@class kerf.Tensor
local t = {}

---@class kerf.EdgeOptions: kerf.OutOptions
---@field mode? "constant"|"edge"|"reflect"|"wrap" # `"constant"` (the default), `"edge"`, `"reflect"` or `"wrap"`
---@field value? kerf.Operand # the constant, 0 by default

--- A contiguous copy.
---
---     t = kerf.range(1, 3)
---     t:clone():shares(t) --> false
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:clone(options) end

--- A view if `t` is contiguous already, and otherwise a copy.
---
---     kerf.zeros { 2, 3 }:transpose():contiguous():is_contiguous() --> true
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:contiguous(options) end

--- Joins tensors of one dtype along an axis that they have. It undoes `split`.
---
---     kerf.concat { kerf.range(1, 2), kerf.range(8, 9) } --> {1, 2, 8, 9}
---@param list kerf.Tensor[]
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function kerf.concat(list, axis, options) end

---@class kerf.StackOptions: kerf.OutOptions
---@field pad? kerf.Operand # fills each out at its ends to the largest shape

--- Joins tensors of one shape and dtype along a new axis. It undoes `unstack`.
---
---     kerf.stack { kerf.range(1, 2), kerf.range(8, 9) } --> {{1, 2}, {8, 9}}
---     kerf.stack({ kerf.range(1, 1), kerf.range(8, 9) }, 1, { pad = 0 }) --> {{1, 0}, {8, 9}}
---@param list kerf.Tensor[]
---@param axis? integer
---@param options? kerf.StackOptions
---@return kerf.Tensor
function kerf.stack(list, axis, options) end

--- Adds `{ before, after }` elements to each leading axis.
---
---     kerf.range(1, 3):pad({ { 1, 2 } }, { mode = "edge" }) --> {1, 1, 2, 3, 3, 3}
---@param widths kerf.Size[][]
---@param options? kerf.EdgeOptions
---@return kerf.Tensor
function t:pad(widths, options) end

--- A window on the leading axes, which may hang over any edge. Here 0 and negatives lie before the start. An integer
--- tensor with an origin in each row gives all those windows, stacked.
---
---     kerf.range(1, 3):crop({ 0 }, { 3 }) --> {0, 1, 2}
---     kerf.range(1, 3):crop(kerf.tensor { { 1 }, { 3 } }, { 2 }) --> {{1, 2}, {3, 0}}
---@param origin (kerf.Size|kerf.Tensor)[]|kerf.Tensor
---@param sizes kerf.Size[]
---@param options? kerf.EdgeOptions
---@return kerf.Tensor
function t:crop(origin, sizes, options) end

--- Repeats the tensor, with one count for each axis.
---
---     kerf.range(1, 2):tile { 2 } --> {1, 2, 1, 2}
---@param repeats kerf.Size[]
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:tile(repeats, options) end

--- Shifts along an axis. What leaves one end enters at the other.
---
---     kerf.range(1, 4):roll(1) --> {4, 1, 2, 3}
---@param shift kerf.Size
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:roll(shift, axis, options) end

---@class kerf.PickOptions: kerf.OutOptions
---@field border? "constant"|"edge"|"reflect"|"wrap" # allows any index: 0 and less lie before the start, as in `crop`
---@field value? kerf.Operand # for the border `"constant"`, 0 by default

--- Picks indices along an axis, in any order. `indices` is a table or an integer tensor, whose axes replace that one.
---
---     kerf.range(10, 40, 10):take { 3, 1, -1 } --> {30, 10, 40}
---@param indices kerf.Tensor|table
---@param axis? integer
---@param options? kerf.PickOptions
---@return kerf.Tensor
function t:take(indices, axis, options) end

--- Picks one element for each index, from the line along the axis in which that index stands. `indices` has as many
--- axes as `t`, and the others broadcast.
---
---     kerf.tensor { { 1, 2 }, { 3, 4 } }:gather({ { 2 }, { 1 } }, 2) --> {{2}, {3}}
---     kerf.range(1, 3):gather({ 0, 4 }, 1, { border = "wrap" }) --> {3, 1}
---@param indices kerf.Tensor|table
---@param axis? integer
---@param options? kerf.PickOptions
---@return kerf.Tensor
function t:gather(indices, axis, options) end

--- Writes `values` in place at indices along an axis, and returns `t`.
---
---     kerf.zeros { 3 }:put({ 1, 3 }, 9) --> {9, 0, 9}
---@param indices kerf.Tensor|table
---@param values kerf.Operand
---@param axis? integer
---@return kerf.Tensor
function t:put(indices, values, axis) end

---@class kerf.ScatterOptions: kerf.OutOptions
---@field reduce? "sum"|"min"|"max" # `"sum"`, `"min"` or `"max"` combines each value with what is there, in order

--- `put` into a copy of `t`. The indices choose whole slices, as in `take`.
---
---     kerf.zeros { 3 }:scatter({ 1, 3, 1 }, { 5, 6, 7 }, 1, { reduce = "sum" }) --> {12, 0, 6}
---@param indices kerf.Tensor|table
---@param values kerf.Operand
---@param axis? integer
---@param options? kerf.ScatterOptions
---@return kerf.Tensor
function t:scatter(indices, values, axis, options) end

--- Keeps the indices of an axis at which `mask` is true.
---
---     t = kerf.range(1, 5)
---     t:filter(t:gt(3)) --> {4, 5}
---@param mask kerf.Tensor|boolean[]
---@param axis? integer
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:filter(mask, axis, options) end

--- Turns classes from 1 to `n` into rows with a single 1.
---
---     kerf.tensor { 2, 1 }:onehot(3) --> {{0, 1, 0}, {1, 0, 0}}
---@param n kerf.Size
---@param dtype? kerf.Dtype
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:onehot(n, dtype, options) end
