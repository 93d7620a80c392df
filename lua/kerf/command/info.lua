--- `kerf info`: what files hold, from their headers. A table has none to tell that, so a small one is read.
local display = require "kerf.repl.display"
local frame = require "kerf.frame"
local json = require "kerf.command.json"
local kerf = require "kerf"
local source = require "kerf.command.source"
local terminal = require "kerf.terminal"
local text = require "kerf.text"

local info = {}

--- A name or value is cut at this width for a person, and never for a pipe.
local WIDEST = terminal.size("stdout") and 400 or math.huge

local LARGEST_TABLE_READ = 2 ^ 26

--- Adds a table's `types`, and its `rows` if it is read to its end. One with more than numbers holds no tensor.
---@param path string
---@param chosen table
---@param found table
local function survey_table(path, chosen, found)
  local dtype, is_read, columns = found.tensors[1].dtype, false, nil
  if found.size <= LARGEST_TABLE_READ then
    chosen.named = true
    is_read, columns = pcall(source.load, path, chosen)
  end
  found.types = {}
  for i, kind in ipairs(found.kinds) do
    found.types[i] = is_read and frame.type_of(columns[i]) or kind == "number" and dtype or kind
    if found.types[i] ~= dtype then found.tensors = {} end
  end
  if is_read then
    found.rows = #columns[1]
    for _, tensor in ipairs(found.tensors) do
      tensor.shape = { found.rows, #columns }
      tensor.spec, tensor.bytes = kerf.spec(tensor.shape, dtype), #columns * columns[1]:nbytes()
    end
  end
  found.remark = not is_read and (columns and display.cause(columns) or "the types are those of its first rows") or nil
end

---@param path string
---@param options kerf.command.Options
---@return table
local function inspect(path, options)
  local chosen = source.load_options(options)
  local found = source.inspect(path, chosen)
  if found.kinds then survey_table(path, chosen, found) end
  return found
end

---@param tensors table[]
---@return string
local function list_tensors(tensors)
  local by_name, rows = {}, {}
  for _, tensor in ipairs(tensors) do
    by_name[tensor.name or ""] = tensor
  end
  for i, name in ipairs(text.sorted_keys(by_name)) do
    local tensor = by_name[name]
    local spec = tensor.spec and tostring(tensor.spec) or ("[%s]"):format(table.concat(tensor.shape, ", "))
    rows[i] = { "", spec, tensor.bytes and text.bytes(tensor.bytes) or "", text.safe(tensor.unsupported or "") }
    if tensor.name then table.insert(rows[i], 2, text.name(name, WIDEST)) end
  end
  return text.columns(rows, { [tensors[1].name and 4 or 3] = true })
end

---@param found table from `kerf.inspect`
---@return string[][]
local function list_details(found)
  local rows = {}
  local function add(key, value) rows[#rows + 1] = { "", text.name(key, WIDEST), text.name(value, WIDEST) } end
  if found.rate then add("rate", ("%d Hz, %.2f s"):format(found.rate, found.shape[1] / found.rate)) end
  if found.bits then add("bits", tostring(found.bits)) end
  if found.columns and found.tensors[1] then add("columns", table.concat(found.columns, ", ")) end
  for i, kind in ipairs(not found.tensors[1] and found.types or {}) do
    add(frame.label(found.columns or { [i] = "" }, i), kind)
  end
  if found.remark then add("note:", found.remark) end
  for _, key in ipairs(text.sorted_keys(found.metadata or {})) do
    add(key, found.metadata[key])
  end
  return rows
end

---@param path string
---@param found table from `kerf.inspect`
local function print_file(path, found)
  local count = not found.spec and ", " .. text.count(#found.tensors, "tensor") or ""
  if found.types and not found.tensors[1] then
    count = (found.rows and ", " .. text.count(found.rows, "row") or "") .. ", " .. text.count(#found.types, "column")
  end
  print(("%s: %s, %s%s"):format(text.safe(source.name(path)), found.format, text.bytes(found.size), count))
  if #found.tensors > 0 then print(list_tensors(found.tensors)) end
  local details = list_details(found)
  if #details > 0 then print((found.metadata and "metadata\n" or "") .. text.columns(details)) end
end

---@param path string
---@param found table from `kerf.inspect`
local function print_json(path, found)
  local fields = { file = path, tensors = {}, metadata = found.metadata and json.object(found.metadata) }
  for key in ("format size mappable rate bits orientation delimiter columns types rows remark"):gmatch "%a+" do
    fields[key] = found[key]
  end
  for i, tensor in ipairs(found.tensors) do
    local own = { name = tensor.name, dtype = tensor.dtype, bytes = tensor.bytes, unsupported = tensor.unsupported }
    own.shape = {}
    for axis, size in ipairs(tensor.shape) do
      own.shape[axis] = type(size) == "number" and size or json.null
    end
    fields.tensors[i] = json.object(own)
  end
  print(json.encode(json.object(fields)))
end

--- Goes on past a file that it can't read, and returns whether there was none.
---@param options kerf.command.Options
---@return boolean
function info.run(options)
  local all_read = true
  for _, path in ipairs(options.files) do
    local ok, found = pcall(inspect, path, options)
    if ok then
      local print_found = options.json and print_json or print_file
      print_found(path, found)
    else
      io.stdout:flush()
      io.stderr:write("kerf: ", display.cause(found), "\n")
      all_read = false
    end
  end
  return all_read
end

return info
