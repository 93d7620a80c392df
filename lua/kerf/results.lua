-- A pipeline's body may return tables of results. The C side sees a flat list, and a form to rebuild them from.
local core = require "kerf.core"
local text = require "kerf.text"

local results = {}

local MAX_DEPTH, MAX_ITEMS = 16, 2 ^ 18
local unpack = require("kerf.versions").unpack

--- One table that the body returned. Each part is the position of a result in the flat list, or a nested table.
---@class kerf.ResultTable
---@field keys (integer|string)[]
---@field parts (integer|kerf.ResultTable)[]
---@field metatable table?

--- Its array part holds the key of each result, by which `into` may find its destination.
---@class kerf.ResultForm
---@field [integer] integer|string
---@field top kerf.ResultTable

--- The array part in order, then the names, in byte order.
---@param items table
---@return (integer|string)[]
local function ordered_keys(items)
  local keys, names, count = {}, {}, 0
  for key in next, items do
    if type(key) == "string" then names[#names + 1] = key else count = count + 1 end
  end
  for i = 1, count do
    if rawget(items, i) == nil then error("a table of results must be an array without gaps, or have named keys", 0) end
    keys[i] = i
  end
  text.sort(names)
  for _, name in ipairs(names) do keys[#keys + 1] = name end
  return keys
end

---@param items table
---@param flat { leaves: any[], form: table, visits: integer }
---@param depth integer
---@return kerf.ResultTable
local function walk(items, flat, depth)
  if depth > MAX_DEPTH then error(("tables of results nest more than %d deep"):format(MAX_DEPTH), 0) end
  local metatable = getmetatable(items)
  if metatable == "kerf.pieces" then metatable = core.pieces_metatable end -- as kerf.limit hides it
  local shape = { keys = ordered_keys(items), parts = {}, metatable = type(metatable) == "table" and metatable or nil }
  local numbered = {}
  for i, key in ipairs(shape.keys) do
    local item = rawget(items, key)
    flat.visits = flat.visits + 1
    if flat.visits > MAX_ITEMS then error(("there are more than %d results"):format(MAX_ITEMS), 0) end
    if type(item) == "table" then
      shape.parts[i] = walk(item, flat, depth + 1)
    elseif type(key) == "string" and numbered[item] then
      shape.parts[i] = numbered[item] -- a second key for one piece, as split's `names` gives
    else
      local position = #flat.leaves + 1
      flat.leaves[position], flat.form[position], shape.parts[i] = item, key, position
      if type(key) == "number" and type(item) == "userdata" then numbered[item] = position end
    end
  end
  return shape
end

--- Gives the flat list, and then its form, nil if no table was returned, or a message.
---@param ... any
---@return any[]
---@return kerf.ResultForm|string|nil
function results.flatten(...)
  local returned, has_tables = { ... }, false
  for i = 1, select("#", ...) do
    if returned[i] == nil then return returned, ("result %d is nil"):format(i) end
    has_tables = has_tables or type(returned[i]) == "table"
  end
  if not has_tables then return returned, nil end
  local flat = { leaves = {}, form = {}, visits = 0 }
  local ok, top = pcall(walk, returned, flat, 0)
  if not ok then return returned, tostring(top) end
  flat.form.top = top
  return flat.leaves, flat.form
end

---@param shape kerf.ResultTable
---@param leaves any[]
---@return table
local function build(shape, leaves)
  local items = {}
  for i, part in ipairs(shape.parts) do
    items[shape.keys[i]] = type(part) == "table" and build(part, leaves) or leaves[part]
  end
  return setmetatable(items, shape.metatable)
end

---@param leaves any[]
---@param form kerf.ResultForm
---@return any ...
function results.rebuild(leaves, form) return unpack(build(form.top, leaves)) end

return results
