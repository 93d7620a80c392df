---@meta

--- Specs and pipelines
---
--- A spec is a dtype and a shape without data. Every op takes specs and gives specs, by the rule that checks real
--- calls. A pipeline traces a function once with such stand-ins, and then runs it fused.

---@class kerf
local kerf = {}

---@class kerf.Tensor
local t = {}

---@class kerf.Pipeline
---@overload fun(...: kerf.Tensor|number): kerf.Tensor|any, ...: kerf.Tensor|any
local p = {}

--- A spec, from text or from a shape and a dtype. A size is a number, a name or `?`, and `f32[*]` has an unknown rank.
--- A size that is not a number supports `+ - * //`, and can be passed back to any op.
---
---     kerf.spec "f32[N, 3]":split { 5, -1 } --> {f32[5, 3], f32[N-5, 3]}
---     kerf.spec({ "B", "?" }, "u8") --> u8[B, ?]
---@param shape string|kerf.Size[]
---@param dtype? kerf.Dtype
---@return kerf.Tensor
function kerf.spec(shape, dtype) end

--- `a // b`, for numbers, sizes and tensors, in code that LuaJIT must read too.
---
---     kerf.idiv(7, 2) --> 3
---@param a kerf.Size|kerf.Tensor
---@param b kerf.Size|kerf.Tensor
---@return any
function kerf.idiv(a, b) end

--- The tensor's dtype and shape, as a spec.
---
---     kerf.zeros({ 2, 3 }, "f32"):spec() --> f32[2, 3]
---@return kerf.Tensor
function t:spec() end

--- Calls `body` once, with a stand-in for each spec in `inputs`, and raises any shape error then. An input declared
--- `"number"` or `"integer"` is a Lua number at each call. Calling the pipeline checks the arguments and gives new
--- tensors, equal to those that `body` would give.
---
--- Lua can't overload `if` or `==`. So inside `body`, `if x:any()` is always true, and `size == 3` is false for a size
--- that is not known.
---
---     scale = kerf.pipeline({ "i64[N]", "number" }, function(x, k) return x * k + 1 end)
---     scale(kerf.range(1, 3), 0.5) --> {1.5, 2, 2.5}
---@param inputs (string|kerf.Tensor)[]
---@param body fun(...: kerf.Tensor): ...: any
---@return kerf.Pipeline
function kerf.pipeline(inputs, body) end

--- Runs the pipeline and writes to `outputs`, which may be views of the inputs. While shapes and strides repeat, it
--- allocates nothing.
---
---     t = kerf.range(1, 3)
---     kerf.pipeline({ "i64[N]" }, function(x) return x * 2 end):into({ t }, t);
---     t --> {2, 4, 6}
---@param outputs kerf.Tensor[]
---@param ... kerf.Tensor|number
---@return any
function p:into(outputs, ...) end

--- The results' specs, for the declared inputs or for those given.
---
---     p = kerf.pipeline({ "f32[B, 6]" }, function(x) return x:split(2, 2)[1] end)
---     p:infer "f32[8, 6]" --> f32[8, 3]
---@param ... kerf.Tensor|string
---@return kerf.Tensor|any ...
function p:infer(...) end

--- A table of the steps: their shapes, which are views, which are fused, and the passes and bytes moved.
---
---     kerf.pipeline({ "u8[64, 3]" }, function(x) return x:cast "f32" / 255 end):explain()
---@param ... kerf.Tensor|string
---@return string
function p:explain(...) end

--- Releases the pipeline's buffers and constants now. Calling it is then an error.
---
---     kerf.pipeline({ "f32[N]" }, function(x) return x + 1 end):free()
function p:free() end
