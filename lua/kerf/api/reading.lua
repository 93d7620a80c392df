---@meta

--- Reading and writing elements
---
--- `#t` is the size of the first axis. `t[i]` is a Lua value if `t` has one axis, and a view otherwise, and `t[i] = x`
--- assigns. `ipairs(t)` works. `u64` values from 2^63 read and write as negative integers, as in `string.pack`.

---@class kerf
local kerf = {}

--- A tensor; or a spec or a pipeline's stand-in, which take the same ops.
---@class kerf.Tensor
---@field [integer|string] kerf.Tensor|any
---@operator add(kerf.Operand): kerf.Tensor
---@operator sub(kerf.Operand): kerf.Tensor
---@operator mul(kerf.Operand): kerf.Tensor
---@operator div(kerf.Operand): kerf.Tensor
---@operator idiv(kerf.Operand): kerf.Tensor
---@operator mod(kerf.Operand): kerf.Tensor
---@operator pow(kerf.Operand): kerf.Tensor
---@operator band(kerf.Operand): kerf.Tensor
---@operator bor(kerf.Operand): kerf.Tensor
---@operator bxor(kerf.Operand): kerf.Tensor
---@operator shl(kerf.Operand): kerf.Tensor
---@operator shr(kerf.Operand): kerf.Tensor
---@operator unm: kerf.Tensor
---@operator bnot: kerf.Tensor
---@operator len: integer
local t = {}

--- The sizes, as an array that prints as `{2, 3}`.
---
---     kerf.zeros { 2, 3 }:shape()[2] --> 3
---@return integer[]
function t:shape() end

--- The size of one axis.
---
---     kerf.zeros { 2, 3 }:size(-1) --> 3
---@param axis integer
---@return integer
function t:size(axis) end

--- The number of axes. For a spec that doesn't know, `nil`.
---
---     kerf.zeros { 2, 3 }:rank() --> 2
---@return integer
function t:rank() end

--- The number of elements.
---
---     kerf.zeros { 2, 3 }:count() --> 6
---@return integer
function t:count() end

--- The short name of the elements' type.
---
---     kerf.zeros({ 2 }, "float32"):dtype() --> f32
---@return kerf.Dtype
function t:dtype() end

--- The bytes from one element to the next along each axis. They may be negative or zero.
---
---     kerf.zeros({ 2, 3 }, "f32"):strides()[1] --> 12
---@return integer[]
function t:strides() end

--- The bytes that the elements would take side by side.
---
---     kerf.zeros({ 2, 3 }, "f32"):nbytes() --> 24
---@return integer
function t:nbytes() end

---@class kerf.Description
---@field shape integer[]
---@field count integer
---@field dtype kerf.Dtype
---@field device string
---@field bytes integer
---@field view boolean
---@field contiguous boolean
---@field writable boolean
---@field min? number|boolean
---@field max? number|boolean
---@field mean? number
---@field nans integer
---@field infinities integer
---@field dates? boolean

---@class kerf.ColumnDescription
---@field name? any
---@field type string
---@field missing integer
---@field min? any
---@field max? any
---@field mean? number
---@field quartiles? number[]
---@field distinct? integer
---@field commonest? { value: string|boolean, count: integer }[]

--- A table that prints as a summary. It has `shape`, `count`, `dtype`, `device`, `bytes`, `view`, `contiguous`,
--- `writable`, `min`, `max`, `mean`, `nans` and `infinities`. `min` and `max` skip NaNs, and `mean` skips infinities
--- too.
---
--- Given all axes but one, it sums up along them, and has a row for each index of the other, as `kerf.describe` has for
--- each column of a table.
---
---     kerf.tensor { 1, 0 / 0, 3 }:describe().mean --> 2
---     kerf.tensor { { 1, 10 }, { 3, 50 } }:describe(1)[2].quartiles --> {20, 30, 40}
---@param axes? integer|integer[]
---@return kerf.Description|any
function t:describe(axes) end

--- As `t:describe`, for a tensor. For a table it gives rows by position and by name, which print as a listing. In the
--- REPL it is the global `describe` too.
---
--- A row for a checkpoint's tensor or a split's piece is that tensor's description. A row for a named column has its
--- `name`, its `type` and how many are `missing`; then `min`, `max`, `mean` and the three `quartiles` of numbers and
--- dates; or the `commonest` three values of text, each with its `value` and `count`, and how many are `distinct`.
---
---     kerf.describe { weight = kerf.ones { 2, 3 }, bias = kerf.zeros { 2 } }.weight.count --> 6
---     kerf.describe { sky = { "sun", "fog", "sun" } }.sky.commonest[1].value --> sun
---@param value kerf.Tensor|table
---@param axes? integer|integer[]
---@return any
function kerf.describe(value, axes) end

--- The element at one index per axis. It allocates nothing.
---
---     kerf.tensor { { 1, 2 }, { 3, 4 } }:get(2, 1) --> 3
---@param ... integer
---@return any
function t:get(...) end

--- Takes one index per axis, then the value to store there. It allocates nothing.
---
---     t = kerf.zeros { 2, 2 }
---     t:set(1, -1, 5)
---     t --> {{0, 5}, {0, 0}}
---@param ... number|boolean
function t:set(...) end

--- The only element, as a Lua value.
---
---     kerf.tensor { { 7 } }:item() --> 7
---@return any
function t:item() end

--- The elements as nested Lua tables.
---
---     kerf.range(1, 3):totable()[3] --> 3
---@return any
function t:totable() end

--- The elements as a string, little-endian and row-major.
---
---     kerf.tensor({ 72, 105 }, "u8"):bytes() --> Hi
---@return string
function t:bytes() end

--- Copies `source` into `t`, broadcasting and casting it, and returns `t`. They may overlap. `t[expr] = source` does
--- the same to a slice.
---
---     kerf.zeros { 2, 2 }:assign(kerf.range(1, 2)) --> {{1, 2}, {1, 2}}
---@param source kerf.Operand
---@return kerf.Tensor
function t:assign(source) end

--- Writes a number everywhere, or a table (such as a colour) along the last axes, and returns `t`.
---
---     kerf.zeros({ 2, 3 }, "u8"):fill { 255, 128, 0 } --> {{255, 128, 0}, {255, 128, 0}}
---@param value kerf.Operand
---@return kerf.Tensor
function t:fill(value) end

---@class kerf.EqualsOptions: kerf.OutOptions
---@field equal_nan? boolean # whether NaN matches NaN

--- Whether the dtypes, shapes and values are the same. Lua's `==` only tells whether two tensors are one object.
---
---     kerf.range(1, 2):equals(kerf.tensor { 1, 2 }) --> true
---@param other kerf.Tensor
---@param options? kerf.EqualsOptions
---@return boolean
function t:equals(other, options) end

---@class kerf.CloseOptions: kerf.EqualsOptions
---@field rtol? number # 1e-5 by default
---@field atol? number # 1e-8 by default

--- Whether every element is within `atol + rtol * abs(other)` of the other's.
---
---     kerf.tensor { 0.1 + 0.2 }:allclose(kerf.tensor { 0.3 }) --> true
---@param other kerf.Operand
---@param options? kerf.CloseOptions
---@return boolean
function t:allclose(other, options) end

--- `"tensor"`, `"spec"`, `"stand-in"`, `"size"`, `"pipeline"`, `"random"` or `"structs"`; `nil` for any other value.
---
---     kerf.type(kerf.spec "f32[N]") --> spec
---@param value any
---@return "tensor"|"spec"|"stand-in"|"size"|"pipeline"|"random"|"structs"|nil
function kerf.type(value) end

--- The names of a tensor's methods, in order.
---
---     kerf.methods()[1] --> abs
---@return string[]
function kerf.methods() end
