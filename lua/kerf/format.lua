--- What `tostring` gives for tensors and split results.
local kerf = require "kerf"
local text = require "kerf.text"

local format = {}

--- The spec, and whatever else is unusual: `f32[2, 3] on cuda:0`.
---@param t kerf.Tensor
---@return string
function format.heading(t)
  if kerf.type(t) ~= "tensor" then return tostring(t) end
  if not t:is_alive() then
    local known, spec = pcall(t.spec, t)
    return (known and tostring(spec) or "tensor") .. " (freed)"
  end
  return tostring(t:spec()) .. (t:device() == "cpu" and "" or " on " .. t:device())
end

---@param t kerf.Tensor
---@return string
function format.tensor(t)
  local heading = format.heading(t)
  if not t:is_alive() or t:count() == 0 then return heading end
  if t:rank() == 0 then return heading .. " " .. text.number(t:to("cpu"):item(), t:dtype()) end
  return heading .. "\n" .. require("kerf.grid").text(t)
end

--- The first values in row-major order, as many as fit in `width`.
---@param t kerf.Tensor
---@param width integer
---@return string
local function preview(t, width)
  local values, used = {}, 0
  ---@param part kerf.Tensor
  ---@return boolean room_left
  local function add(part)
    if part:rank() == 0 then
      local value = text.number(part:to("cpu"):item(), part:dtype(), 4)
      used = used + #value + 1
      values[#values + 1] = used <= width and value or "..."
      return used <= width
    end
    for i = 1, #part do
      if not add(part:select(1, i)) then return false end
    end
    return true
  end
  if t:count() > 0 then add(t) end
  return table.concat(values, " ")
end

--- One row for each tensor or spec: its label, its heading and its first values.
---@param count integer
---@param entry fun(i: integer): string, any gives a label and a value
---@param most number rows, past which the middle is left out
---@return string
function format.listing(count, entry, most)
  local rows = {}
  for row, i in ipairs(text.ends(count, most, math.floor(math.min(count, most) / 2) - 1)) do
    rows[row] = { "", "..." }
    if i > 0 then
      local label, value = entry(i)
      local has_values = kerf.type(value) == "tensor" and value:is_alive()
      rows[row] = { "", label, format.heading(value), has_values and preview(value, 36) or "" }
    end
  end
  return text.columns(rows)
end

--- The name of each piece that has one.
---@param pieces any
---@return table<any, string>
function format.names(pieces)
  local names = {}
  -- Names lie after the array part, so the search can skip what may be millions of pieces.
  for key, piece in next, pieces, #pieces > 1000 and #pieces or nil do
    if type(key) == "string" then names[piece] = text.name(key) end
  end
  return names
end

---@param pieces table an array of tensors or specs, perhaps with names too
---@param most number? rows: 12 by default
---@return string
function format.pieces(pieces, most)
  local names = format.names(pieces)
  ---@param i integer
  ---@return string, any
  local function entry(i) return names[pieces[i]] and i .. " " .. names[pieces[i]] or tostring(i), pieces[i] end
  return text.count(#pieces, "piece") .. (#pieces > 0 and "\n" .. format.listing(#pieces, entry, most or 12) or "")
end

--- What `getmetatable` gives for pieces, before and after kerf.limit has sealed it.
local PIECES = { [require("kerf.core").pieces_metatable] = true, ["kerf.pieces"] = true }

--- For a value that `tostring` abbreviates: all its text, or a function that hands that to `write` a part at a time.
---@param value any
---@return string|fun(write: fun(part: string))|nil
function format.whole(value)
  if type(value) == "table" and PIECES[getmetatable(value)] then return format.pieces(value, math.huge) end
  if require("kerf.frame").is(value) then
    return function(write) require("kerf.sheet").write(value, write) end
  end
  if type(value) == "table" then return require("kerf.listing").text(value, true) end
  if kerf.type(value) ~= "tensor" or not value:is_alive() or value:count() == 0 or value:rank() == 0 then return nil end
  return function(write)
    write(format.heading(value))
    require("kerf.grid").write(value, write)
  end
end

return format
