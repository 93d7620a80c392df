---@meta kerf

--- Making tensors
---
--- Indices and axes start at 1, ranges include both ends, and negatives count from the end, as in `string.sub`. An
--- optional `axis` is 1 unless its entry says otherwise. Arguments go by position, so an options table needs those
--- before it: `t:sum(nil, { keepdims = true })`. Nothing is clamped or wrapped silently: bad input raises an error
--- before any data changes.
---
--- The dtypes are `bool i8 i16 i32 i64 u8 u16 u32 u64 f16 bf16 f32 f64`, and NumPy's long names work too. A tensor has
--- 0 to 16 axes. New tensors are row-major and 64-byte aligned.

---@class kerf
---@field version string
local kerf = {}

--- A size that is not known yet, such as `B` or `N-5`.
---@class kerf.Symbol
---@operator add(kerf.Size): kerf.Size
---@operator sub(kerf.Size): kerf.Size
---@operator mul(kerf.Size): kerf.Size
---@operator idiv(kerf.Size): kerf.Size

---@alias kerf.Size integer|number|string|kerf.Symbol
---@alias kerf.Operand kerf.Tensor|number|boolean|table
---@alias kerf.Dtype "bool"|"i8"|"i16"|"i32"|"i64"|"u8"|"u16"|"u32"|"u64"|"f16"|"bf16"|"f32"|"f64"|string

---@class kerf.OutOptions
---@field out? kerf.Tensor # where to write the result: the exact shape and dtype, with any strides

---@class kerf.NewOptions: kerf.OutOptions
---@field device? string # `"cpu"` by default

--- From a number, a boolean or nested tables. The default dtype is `i64` if all the values are Lua integers, `bool` for
--- booleans and `f64` otherwise. A value that the dtype can't hold is an error.
---
---     kerf.tensor({ { 1, 2 }, { 3, 4 } }, "f32") --> f32[2, 2]
---@param data number|boolean|table
---@param dtype? kerf.Dtype
---@return kerf.Tensor
function kerf.tensor(data, dtype) end

--- All zeros, in `f64` by default.
---
---     kerf.zeros({ 2, 3 }, "u8") --> u8[2, 3]
---@param shape kerf.Size[]
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function kerf.zeros(shape, dtype, options) end

--- All ones, in `f64` by default.
---
---     kerf.ones { 3 } --> {1, 1, 1}
---@param shape kerf.Size[]
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function kerf.ones(shape, dtype, options) end

--- One value everywhere, in `f64` by default.
---
---     kerf.full({ 2 }, 7) --> {7, 7}
---@param shape kerf.Size[]
---@param value kerf.Operand
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function kerf.full(shape, value, dtype, options) end

--- The values of a numeric `for`, so `last` is included. The dtype is `i64` if the arguments are integers.
---
---     kerf.range(1, 7, 3) --> {1, 4, 7}
---@param first number|kerf.Size
---@param last number|kerf.Size
---@param step? number|kerf.Size
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function kerf.range(first, last, step, dtype, options) end

--- `n` evenly spaced values, with both ends among them.
---
---     kerf.linspace(0, 1, 3) --> {0, 0.5, 1}
---@param first number
---@param last number
---@param n kerf.Size
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function kerf.linspace(first, last, n, dtype, options) end

--- Copies little-endian, row-major elements from a string of exactly the right length.
---
---     kerf.frombytes("AB", { 2 }, "u8") --> {65, 66}
---@param bytes string
---@param shape kerf.Size[]
---@param dtype kerf.Dtype
---@return kerf.Tensor
function kerf.frombytes(bytes, shape, dtype) end

--- A generator. A seed gives the same values on every machine, with any number of threads.
--- A pipeline whose body captures it draws afresh at each call.
---
---     kerf.random(1):normal { 3 }:equals(kerf.random(1):normal { 3 }) --> true
---@param seed integer
---@return kerf.Random
function kerf.random(seed) end

---@class kerf.Random
local random = {}

--- Floats from 0 up to, but not including, 1.
---
---     kerf.random(1):uniform({ 2, 3 }, "f32") --> f32[2, 3]
---@param shape kerf.Size[]
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function random:uniform(shape, dtype, options) end

--- Floats with a mean of 0 and a standard deviation of 1.
---
---     kerf.random(1):normal { 100 } --> f64[100]
---@param shape kerf.Size[]
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function random:normal(shape, dtype, options) end

--- Integers from `low` to `high`, both included, in `i64` by default.
---
---     kerf.random(1):integers(1, 6, { 1000 }):max() --> 6
---@param low kerf.Size
---@param high kerf.Size
---@param shape kerf.Size[]
---@param dtype? kerf.Dtype
---@param options? kerf.NewOptions
---@return kerf.Tensor
function random:integers(low, high, shape, dtype, options) end

--- The numbers 1 to `n` in random order. Give it to `take` to shuffle rows.
---
---     kerf.random(1):permutation(4):sum() --> 10
---@param n kerf.Size
---@param options? kerf.NewOptions
---@return kerf.Tensor
function random:permutation(n, options) end

--- One index for each row of weights along the last axis, in proportion to them. A single row gives a Lua integer.
--- The weights need not add up to 1, but none may be negative.
---
---     kerf.random(1):choice { { 0, 5, 0 }, { 0.1, 0, 0 } } --> {2, 1}
---@param weights kerf.Operand
---@param options? kerf.OutOptions
---@return kerf.Tensor|integer
function random:choice(weights, options) end

--- A generator in the same state, which then goes its own way.
---
---     kerf.random(1):clone():uniform { 3 }:equals(kerf.random(1):uniform { 3 }) --> true
---@return kerf.Random
function random:clone() end

return kerf
