---@meta

--- Memory, devices and threads
---
--- Allocating paces Lua's collector, so dropped tensors don't pile up. The CUDA code has run under emulation only.

---@class kerf
local kerf = { cuda = {} }

---@class kerf.Tensor
local t = {}

--- Releases a tensor's memory now, as `local t <close>` does at the end of its block. Using it or its views is then an
--- error. On a view it does nothing.
---
---     t = kerf.zeros { 1000 }
---     t:free()
---     t:is_alive() --> false
function t:free() end

--- Whether the memory is still there.
---
---     kerf.zeros { 2 }:is_alive() --> true
---@return boolean
function t:is_alive() end

--- Whether the memory belongs to another tensor.
---
---     kerf.zeros { 4 }["1:2"]:is_view() --> true
---@return boolean
function t:is_view() end

--- Whether the elements lie side by side, in row-major order.
---
---     kerf.zeros { 4 }["::2"]:is_contiguous() --> false
---@return boolean
function t:is_contiguous() end

--- False for a mapped file, and for a view in which elements share an address.
---
---     kerf.zeros { 1 }:broadcast { 3 }:is_writable() --> false
---@return boolean
function t:is_writable() end

--- Whether two tensors use one storage, even different parts of it.
---
---     t = kerf.zeros { 4 }
---     t:split(2)[1]:shares(t) --> true
---@param other kerf.Tensor
---@return boolean
function t:shares(other) end

--- `"cpu"`, or a name such as `"cuda:0"`.
---
---     kerf.zeros { 2 }:device() --> cpu
---@return string
function t:device() end

--- Copies to `"cpu"`, `"cuda"` or `"cuda:N"`, in CUDA's own numbering. If `t` is there already, it gives a view.
---
---     kerf.range(1, 2):to(kerf.cuda.available() and "cuda" or "cpu"):to "cpu" --> {1, 2}
---@param device string
---@param options? kerf.OutOptions
---@return kerf.Tensor
function t:to(device, options) end

--- `true` if tensors can be moved to `"cuda"`, or else `false` and the reason.
---
---     kerf.cuda.available()
---@return boolean available
---@return string? reason
function kerf.cuda.available() end

--- The number of CUDA devices.
---
---     kerf.cuda.count()
---@return integer
function kerf.cuda.count() end

--- Waits until the CUDA devices have finished their work. Call it before reading the clock.
---
---     if kerf.cuda.available() then kerf.cuda.synchronize() end
function kerf.cuda.synchronize() end

--- Gives back the GPU memory that kerf keeps for reuse, so that other libraries can have it. Tensors that are no longer
--- reachable hold theirs until they are collected.
---
---     collectgarbage()
---     kerf.cuda.trim()
function kerf.cuda.trim() end

--- A table of the bytes of tensor data `used` now and at their `peak`, and the number of `allocations` so far.
---
---     kerf.memory().used
---@return { used: integer, peak: integer, allocations: integer }
function kerf.memory() end

--- The number of threads that ops on the CPU may use. With `n`, it sets that first.
---
---     kerf.threads()
---@param n? integer
---@return integer
function kerf.threads(n) end

--- Wall time in seconds, for measuring.
---
---     start = kerf.clock()
---     kerf.clock() - start
---@return number
function kerf.clock() end
