--- Tables of named tensors, as .npz and .safetensors hold them.
local check = require "kerf.io.check"
local streams = require("kerf.core").streams
local text = require "kerf.text"

local named = {}

--- The tensors to save, in order of name. Those that are only in the table's array part become arr_0, arr_1 and so on,
--- as in NumPy, so that the pieces of a split can be saved with or without names.
---@param value any
---@return { name: string, tensor: kerf.Tensor }[]
function named.to_save(value)
  if streams.is_tensor(value) then value = { value } end
  if type(value) ~= "table" then
    check.fail("the value must be a tensor or a table of them, such as { weights = t }, not %s", check.quote(value))
  end
  local names, by_name, has_name = {}, {}, {}
  for key, tensor in pairs(value) do
    if not streams.is_tensor(tensor) then check.tensor(tensor, "entry " .. check.quote(key)) end
    if type(key) == "string" then
      if not check.is_utf8(key) then check.fail("the name %s is not UTF-8 text", check.quote(key)) end
      names[#names + 1], by_name[key], has_name[tensor] = key, tensor, true
    elseif not check.size(key) or key == 0 then
      check.fail("a tensor's name must be a string, not %s", check.quote(key))
    end
  end
  for key, tensor in pairs(value) do
    if type(key) == "number" and not has_name[tensor] then
      local name = ("arr_%.0f"):format(key - 1)
      if value[name] then check.fail("entry %.0f would be saved as %s, which is taken", key, check.quote(name)) end
      names[#names + 1], by_name[name] = name, tensor
    end
  end
  text.sort(names)
  local list = {}
  for i, name in ipairs(names) do
    list[i] = { name = name, tensor = by_name[name] }
  end
  return list
end

--- The entries to load: those that `wanted` names, or else all.
---@generic Entry: { name: string }
---@param entries Entry[]
---@param wanted string[]?
---@return Entry[]
function named.to_load(entries, wanted)
  if not wanted then return entries end
  local by_name, names, chosen, seen = {}, {}, {}, {}
  for i, entry in ipairs(entries) do
    by_name[entry.name], names[i] = entry, entry.name
  end
  for _, name in ipairs(wanted) do
    if not by_name[name] then check.fail("it has no tensor %s, only %s", check.quote(name), check.quote_list(names)) end
    if not seen[name] then chosen[#chosen + 1] = by_name[name] end
    seen[name] = true
  end
  return chosen
end

--- Calls `action`, and puts the tensor's name before any message that it raises.
---@param name string
---@param action function
---@return any
function named.within(name, action, ...)
  local ok, result = pcall(action, ...)
  if ok then return result end
  error(type(result) == "string" and ("tensor %s: %s"):format(check.quote(name), check.reason(result)) or result, 0)
end

return named
