--- NumPy's .npz: a zip archive of .npy files.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local named = require "kerf.io.named"
local need = require "kerf.need"
local npy = require "kerf.io.npy"

local npz = { load_options = { "mmap", "names" }, save_options = { "compress" } }

local EMPTY_ARCHIVE = "PK\5\6" .. ("\0"):rep(18)
local LONGEST_NAME = 0xFFFF - #".npy"

---@class kerf.io.Member
---@field index integer
---@field name string
---@field inflated integer its size if it is compressed, or else 0

--- Other files are passed over, as are the folders and, on macOS, the files of attributes that archivers add.
---@param zip table
---@param archive kerf.io.Stream
---@param count integer
---@param archive_bytes integer
---@return kerf.io.Member[]
local function list_members(zip, archive, count, archive_bytes)
  local members, seen, stored_total, other = {}, {}, 0.0, nil
  for index = 1, count do
    local path, size, stored, compressed = zip.member(archive, index)
    stored_total = stored_total + stored
    if stored_total > archive_bytes or size > stored * (compressed and check.MOST_DEFLATION or 1) then
      check.fail("the archive's index claims %.0f bytes for %s, more than the file can hold", size, check.quote(path))
    end
    local name = path:gsub("%.npy$", "")
    if name == path then
      other = other or not path:find "/$" and path or nil
    elseif not path:find "^__MACOSX/.*%f[^/]%._" then
      if seen[name] then check.fail("it has two tensors named %s", check.quote(name)) end
      members[#members + 1], seen[name] = { index = index, name = name, inflated = compressed and size or 0 }, true
    end
  end
  if other and #members == 0 then
    check.fail("it is a zip archive, but %s in it is not a .npy file", check.quote(other))
  end
  return members
end

--- Returns the codec, the archive, and the members that the options ask for.
---@param source kerf.io.Stream
---@param options table
---@param own kerf.io.Own
---@return table, kerf.io.Stream, kerf.io.Member[]
local function open(source, options, own)
  local zip = need.part("zip", "reading .npz")
  local archive, count = zip.open(source)
  return zip, archive, named.to_load(list_members(zip, own(archive), count, source:size()), options.names)
end

--- Moves the archive to the start of a member's elements.
---@param zip table
---@param archive kerf.io.Stream
---@param member kerf.io.Member
---@param options table
---@return kerf.io.NpyHeader
local function enter(zip, archive, member, options)
  zip.select(archive, member.index)
  local header = npy.read_header(archive, options)
  -- libzip compares a member's checksum only at its end, so the elements must reach that far.
  local extra = header.dtype and archive:size() - header.offset - check.bytes(header.shape, header.dtype) or 0
  if extra > 0 then check.fail("it is damaged: %.0f bytes follow the elements", extra) end
  header.name, header.mappable = member.name, header.mappable and member.inflated == 0
  return header
end

---@param source kerf.io.Stream
---@param options table
---@param own kerf.io.Own
---@return table
function npz.inspect(source, options, _, own)
  local zip, archive, members = open(source, options, own)
  local headers, mappable = {}, false
  for i, member in ipairs(members) do
    headers[i] = named.within(member.name, enter, zip, archive, member, options)
    mappable = mappable or headers[i].mappable
  end
  return { tensors = headers, mappable = mappable }
end

---@param source kerf.io.Stream
---@param options table
---@param own kerf.io.Own
---@return table<string, kerf.Tensor>
function npz.load(source, options, _, own)
  local zip, archive, members = open(source, options, own)
  local inflated, tensors = 0.0, {}
  for _, member in ipairs(members) do
    inflated = inflated + member.inflated
  end
  check.limit(options, "max_bytes", inflated, "it decompresses to %.0f bytes")
  local function load_member(member)
    local header = enter(zip, archive, member, options)
    if not (options.mmap and header.mappable) then return npy.read_elements(archive, header) end
    header.offset = zip.position(archive)
    return npy.read_elements(source, header, true)
  end
  for _, member in ipairs(members) do
    tensors[member.name] = named.within(member.name, load_member, member)
  end
  return tensors
end

--- A name becomes a path for whoever unzips the file.
---@param name string
local function check_name(name)
  local path = "/" .. name:gsub("\\", "/")
  local escapes = path:find "^//" or path:find "/%.%./" or path:find "^/%a:"
  if escapes or path:find "^/__MACOSX/" or name:find "[^ -~\128-\255]" or #name > LONGEST_NAME then
    check.fail("the name %s is not safe as a path in a zip archive; rename it, or use .safetensors", check.quote(name))
  end
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function npz.save(sink, value, options)
  local zip = need.part("zip", "writing .npz")
  local paths, sizes, parts, tensors, total = {}, {}, {}, {}, 0
  for i, entry in ipairs(named.to_save(value)) do
    check_name(entry.name)
    local shape, dtype = entry.tensor:shape(), entry.tensor:dtype()
    local header = named.within(entry.name, npy.header, shape, dtype)
    paths[i], sizes[i], tensors[i] = entry.name .. ".npy", #header + check.bytes(shape, dtype), entry.tensor
    parts[2 * i - 1], parts[2 * i] = header, entry.tensor
    total = math.min(total + sizes[i], 2 ^ 53)
  end
  -- libzip writes nothing for an archive with no members.
  if #paths == 0 then return sink:write(0, EMPTY_ARCHIVE) end
  sink:reserve(math.floor(options.compress and total / check.MOST_DEFLATION or total))
  blocks.feed(parts, blocks.meter(tensors, options.progress), function(next_string)
    zip.encode(sink, paths, sizes, options.compress, next_string)
  end)
end

return npz
