--- A sharded checkpoint: NAME.safetensors.index.json says which file beside it holds each tensor.
local call = require "kerf.io.call"
local check = require "kerf.io.check"
local formats = require "kerf.io.formats"
local named = require "kerf.io.named"
local safetensors = require "kerf.io.safetensors"
local text = require "kerf.text"

local shards = { load_options = safetensors.load_options, save_options = {} }

--- The files to open, in order, and the names to take from each.
---@param source kerf.io.Stream
---@param options table
---@return string[], table<string, string[]>
local function read_index(source, options)
  check.limit(options, "max_header", source:size(), "the index has %.0f bytes")
  local ok, index = pcall(safetensors.new_json("reading a checkpoint's index").decode, source:read(0, source:size()))
  if not ok then check.fail("the index is not valid JSON: %s", check.printable(tostring(index))) end
  local map, entries, files, names = type(index) == "table" and index.weight_map, {}, {}, {}
  if type(map) ~= "table" then error('the index has no "weight_map"', 0) end
  for name, file in pairs(map) do
    -- The index comes with a download, and must not reach outside its folder.
    local is_inside = type(file) == "string" and not (("/" .. file):find "[/\\]%.?%.?[/\\]" or file:find "[:%c]")
    if type(name) ~= "string" or not is_inside then
      check.fail("the index puts %s in %s, which is not a file in its folder", check.quote(name), check.quote(file))
    end
    entries[#entries + 1] = { name = name, file = file }
  end
  table.sort(entries, function(a, b) return text.precedes(a.name, b.name) end)
  for _, entry in ipairs(named.to_load(entries, options.names)) do
    if not names[entry.file] then files[#files + 1], names[entry.file] = entry.file, {} end
    table.insert(names[entry.file], entry.name)
  end
  text.sort(files)
  return files, names
end

--- Calls `use` with each shard that is needed, open, and the options for it. Only one is open at a time.
---@param source kerf.io.Stream
---@param options table
---@param own kerf.io.Own
---@param path string?
---@param use fun(shard: kerf.io.Stream, options: table): table<string, string>
---@return table<string, string> metadata of all the shards
local function each_shard(source, options, own, path, use)
  if not path then check.fail "a checkpoint's index needs the files beside it; use kerf.load" end
  local files, names = read_index(source, options)
  local folder, metadata = path and path:match "^.*[/\\]" or "", {}
  for _, file in ipairs(files) do
    local ok, result = pcall(function()
      local shard = own(call.files(path).open(folder .. file))
      formats.to_read(shard, "safetensors")
      local found = use(shard, setmetatable({ names = names[file] }, { __index = options }))
      shard:close()
      return found
    end)
    if not ok then check.fail("shard %s: %s", check.quote(file), check.reason(tostring(result))) end
    for key, value in pairs(result) do
      metadata[key] = value
    end
  end
  return metadata
end

---@param source kerf.io.Stream
---@param options table
---@param own kerf.io.Own
---@param path string?
---@return table
function shards.inspect(source, options, _, own, path)
  local info = { tensors = {}, size = 0, mappable = true }
  info.metadata = each_shard(source, options, own, path, function(shard, chosen)
    local found = safetensors.inspect(shard, chosen)
    for _, entry in ipairs(found.tensors) do
      table.insert(info.tensors, entry)
    end
    info.size = info.size + shard:size()
    return found.metadata
  end)
  return info
end

---@param source kerf.io.Stream
---@param options table
---@param own kerf.io.Own
---@param path string?
---@return table<string, kerf.Tensor>
---@return table<string, string>
function shards.load(source, options, _, own, path)
  local tensors = {}
  return tensors, each_shard(source, options, own, path, function(shard, chosen)
    local found, metadata = safetensors.load(shard, chosen)
    for name, tensor in pairs(found) do
      tensors[name] = tensor
    end
    return metadata
  end)
end

function shards.save() check.fail "kerf reads a sharded checkpoint, but writes one .safetensors file" end

return shards
