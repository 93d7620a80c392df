--- Named columns, as `kerf.load` gives them: a plain table that also prints, and can choose its rows.
local kerf = require "kerf"
local text = require "kerf.text"

local frame = {}

local methods = {}
local Frame = { __index = methods, __metatable = "kerf.frame" }

--- The names and columns that each frame was made with, and the tensors that hold dates.
local origins, dates = setmetatable({}, { __mode = "k" }), setmetatable({}, { __mode = "k" })
local WEAK_VALUES = { __mode = "v" }

--- Of two columns with one name, the first has it.
---@param columns any[] tensors of one axis, and arrays of strings
---@param names string[]?
---@return table
function frame.new(columns, names)
  local origin = { names = {}, columns = setmetatable({}, WEAK_VALUES) }
  for i, name in ipairs(names or {}) do
    origin.names[i], origin.columns[i] = name, columns[i]
    if name ~= "" and not columns[name] then columns[name] = columns[i] end
  end
  origins[columns] = origin
  return setmetatable(columns, Frame)
end

---@param value any
---@return boolean
function frame.is(value) return type(value) == "table" and getmetatable(value) == Frame.__metatable end

---@param column kerf.Tensor of Unix seconds
function frame.mark_dates(column) dates[column] = true end

---@param column any
---@return boolean
function frame.is_dates(column) return dates[column] == true end

--- Such as "text", "date" or "f64".
---@param column any
---@return string
function frame.type_of(column)
  if type(column) == "table" then return "text" end
  return dates[column] and "date" or column:dtype()
end

--- The columns of any table in order, and their names, of which some may be empty. A column that was stored under a
--- frame's name takes the old one's place. Others that have only a name come last, in order of name.
---@param value table
---@return any[] columns
---@return string[] names
function frame.columns(value)
  local origin, columns, names, position, keys, is_placed = origins[value], {}, {}, {}, {}, {}
  for i, column in ipairs(value) do
    local name = origin and origin.names[i] or ""
    local stored = not is_placed[name] and rawget(value, name)
    columns[i], names[i] = stored and stored ~= origin.columns[i] and stored or column, name
    is_placed[name] = true
    if name == "" and column == column then position[column] = position[column] or i end
  end
  for key in pairs(value) do
    keys[#keys + 1] = type(key) == "string" and not (origin and is_placed[key]) and key or nil
  end
  text.sort(keys)
  for _, key in ipairs(keys) do
    local i = position[value[key]] or #columns + 1
    if columns[i] then position[value[key]] = nil end
    columns[i], names[i] = value[key], key
  end
  return columns, names
end

--- What to call a column.
---@param names string[]
---@param i integer
---@return string
function frame.label(names, i) return names[i] ~= "" and names[i] or tostring(i) end

--- As `columns`, for work that needs them all to be of one length. Arrays of numbers become tensors.
---@param value table
---@return any[] columns
---@return string[] names
---@return integer rows
function frame.checked_columns(value)
  local columns, names = frame.columns(value)
  for i, column in ipairs(columns) do
    local name = text.name(frame.label(names, i))
    if type(column) == "table" and #column > 0 and type(column[1]) ~= "string" then columns[i] = kerf.tensor(column) end
    if type(columns[i]) ~= "table" and not (kerf.type(columns[i]) == "tensor" and columns[i]:rank() == 1) then
      error(("column %s must be a tensor of one axis or an array of strings"):format(name), 0)
    end
    if #column ~= #columns[1] then
      error(("column %s has %s, but the first has %d"):format(name, text.count(#column, "row"), #columns[1]), 0)
    end
  end
  return columns, names, columns[1] and #columns[1] or 0
end

--- A frame of some rows and columns.
---@param value table
---@param rows kerf.Tensor their positions, which must be in range
---@param chosen integer[]? positions of columns; by default all
---@return table
function frame.part(value, rows, chosen)
  local columns, names = frame.checked_columns(value)
  local taken, kept, positions = {}, {}, nil
  for i = 1, #(chosen or columns) do
    local column = columns[chosen and chosen[i] or i]
    kept[i] = names[chosen and chosen[i] or i]
    if type(column) == "table" then
      taken[i], positions = {}, positions or rows:totable()
      for row, position in ipairs(positions) do
        taken[i][row] = column[position]
      end
    else
      taken[i] = column:take(rows)
      dates[taken[i]] = dates[column]
    end
  end
  return frame.new(taken, kept)
end

--- Makes a method that chooses rows as the tensor method of the same name does, and so refuses the same.
---@param name string
---@return fun(self: table, choice: any): table
local function row_chooser(name)
  local function choose(self, choice)
    local all = kerf.range(1, select(3, frame.checked_columns(self)))
    return frame.part(self, all[name](all, choice):flatten())
  end
  return function(self, choice)
    if not frame.is(self) then error(("%s: call it with a colon, as in columns:%s(...)"):format(name, name), 2) end
    local ok, result = pcall(choose, self, choice)
    if ok then return result end
    error(("%s: %s"):format(name, text.reason(result, true)), 2)
  end
end

methods.take, methods.filter = row_chooser "take", row_chooser "filter"

function methods.describe(...) return require("kerf.summary").describe(...) end

function Frame:__tostring() return require("kerf.sheet").text(self, 80) end

return frame
