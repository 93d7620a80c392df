---@meta

--- Structs and a host's memory
---
--- A program that embeds kerf lends scripts its own memory. A sandbox has neither `kerf.borrow` nor `t:pointer`.

---@class kerf
local kerf = {}

---@class kerf.Tensor
local t = {}

---@class kerf.Field
---@field [1] string # its name
---@field [2] string # its dtype and shape, such as `"u16"` or `"f32[3]"`
---@field offset? integer # bytes from the start of the struct

---@class kerf.StructOptions
---@field size? integer # the bytes from one struct to the next, if the fields don't show it
---@field packed? boolean # no padding, where by default fields are aligned as in C

--- Sees `u8` bytes as an array of structs, whose fields are views by name. The bytes are one run, or have an axis for
--- the structs and then one for each struct's bytes. A field is `{ name, spec }`, and may give its `offset` in bytes.
--- `#` counts the structs, and assigning to a field writes to it.
---
---     particles = kerf.zeros({ 160 }, "u8"):structs { { "position", "f32[3]" }, { "team", "u8" } }
---     particles.position --> f32[10, 3]
---     particles.position:strides() --> {16, 4}
---@param fields kerf.Field[]
---@param options? kerf.StructOptions
---@return table<string, kerf.Tensor>
function t:structs(fields, options) end

---@class kerf.BorrowOptions
---@field strides? integer[] # in bytes; row-major by default
---@field readonly? boolean # refuses writes
---@field device? string # where the memory is, `"cpu"` by default
---@field owner? any # kept alive as long as the tensor or any view of it

--- A tensor on other memory, with nothing copied. An FFI array or a LÖVE Data is kept alive, and its size is checked. A
--- Data needs no shape or dtype: an ImageData is `[height, width, channels]`, a SoundData `[frames, channels]`, and any
--- other one run. Nothing can check a light userdata or an FFI pointer: a wrong one crashes the program.
---
---     t = kerf.range(1, 4)
---     kerf.borrow(t:pointer(), { 2 }, "i64", { strides = { 16 }, owner = t }) --> {1, 3}
---@param source lightuserdata|userdata|table
---@param shape? integer[]
---@param dtype? kerf.Dtype
---@param options? kerf.BorrowOptions
---@return kerf.Tensor
function kerf.borrow(source, shape, dtype, options) end

--- The address of the first element, as a light userdata. It is good only while the tensor is alive.
---
---     type(kerf.zeros { 2 }:pointer()) --> userdata
---@return lightuserdata
function t:pointer() end
