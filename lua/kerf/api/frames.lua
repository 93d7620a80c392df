---@meta

--- Frames, mods and threads
---
--- For scripts that run every frame, that come from strangers, or that run in several Lua states at once.

---@class kerf
local kerf = {}

---@class kerf.Tensor
local t = {}

--- Calls `body` and gives its results. Then, or on an error, it frees every tensor made inside, but for those that it
--- returns (in tables too, or through a view) and those marked by `t:keep()`. The collector has no part in it, so the
--- size of Lua's heap doesn't matter. Scopes nest, and each belongs to its coroutine.
---
---     x = kerf.range(1, 3)
---     kerf.scope(function() twice = x * 2; return twice + 1 end) --> {3, 5, 7}
---     twice:is_alive() --> false
---@param body function
---@param ... any
---@return any ...
function kerf.scope(body, ...) end

--- Gives `t`, whose memory no scope will free. Use it for a tensor that is stored, not returned.
---
---     kerf.scope(function() cached = kerf.ones({ 2 }):keep() end)
---     cached:is_alive() --> true
---@return kerf.Tensor
function t:keep() end

---@class kerf.LimitOptions
---@field memory? number # the most bytes that kerf may hold beyond what it holds now
---@field work? number # the most elements that all its calls together may visit
---@field sandbox? boolean # no files, addresses, tickets, settings or control of threads

--- Calls `body` under limits, and gives its results. A call that would pass one raises an error before it starts. Code
--- inside can only tighten them. `body` can't yield, but it may resume coroutines, which are limited too.
---
---     x = kerf.ones { 1000 }
---     kerf.limit({ work = 1e6, memory = 2 ^ 24 }, x.sum, x) --> 1000
---     (pcall(kerf.limit, { work = 1e6 }, function() while true do x:sum() end end)) --> false
---@param limits kerf.LimitOptions
---@param body function
---@param ... any
---@return any ...
function kerf.limit(limits, body, ...) end

---@class kerf.SettingOptions
---@field numbers? "default"|"float" # with `"float"`, whole numbers count as floats in operands and in data

--- Changes the settings of this Lua state, and gives the earlier ones. LuaJIT can't tell `2.0` from `2`, so there a
--- dtype can depend on a number's value, unless `numbers` is `"float"`. Indices and sizes are not affected.
---
---     before = kerf.settings { numbers = "float" }
---     kerf.tensor({ 200 }, "u8") * 2 --> {400}
---     kerf.settings(before)
---@param settings? kerf.SettingOptions
---@return kerf.SettingOptions
function kerf.settings(settings) end

--- A ticket for this tensor's memory: a string, which any channel between threads can carry. The memory stays until
--- the ticket is used. Borrowed memory can't be shared.
---
---     type(kerf.zeros { 2 }:share()) --> string
---@return string ticket
function t:share() end

--- The tensor that a ticket stands for, in any Lua state of this process. Nothing is copied, and nothing orders the two
--- states' reads and writes. A ticket serves once.
---
---     t = kerf.zeros { 2 }
---     kerf.attach(t:share()):fill(7)
---     t --> {7, 7}
---@param ticket string
---@return kerf.Tensor
function kerf.attach(ticket) end
