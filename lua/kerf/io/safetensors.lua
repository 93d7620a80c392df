--- safetensors: the length of a JSON header, the header, then every tensor's elements with no gaps.
local blocks = require "kerf.io.blocks"
local check = require "kerf.io.check"
local files = require("kerf.core").files
local float8 = require "kerf.io.float8"
local named = require "kerf.io.named"
local need = require "kerf.need"
local text = require "kerf.text"

local safetensors = { load_options = { "mmap", "names", "float8" }, save_options = { "metadata" } }

local METADATA, LENGTH_BYTES, ALIGNMENT = "__metadata__", 8, 64

local CODES, DTYPES = {}, {}
for code in ("BOOL I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64"):gmatch "[^ ]+" do
  CODES[check.lower(code)], DTYPES[code] = code, check.lower(code)
end

local UNSUPPORTED = { F = " (narrow floats)", C = " (complex numbers)" }

---@class kerf.io.Entry: kerf.io.Layout
---@field name string
---@field first integer counted from the end of the header
---@field last integer
---@field unsupported string?
---@field float8 string? the code of one that is widened to `dtype`

--- A private instance: the host may have configured the shared one.
---@param purpose string
---@return table
function safetensors.new_json(purpose)
  local json = need.part("json", purpose).new()
  json.decode_invalid_numbers(false)
  json.decode_max_depth(8)
  return json
end

---@param value any
---@return integer[]?
local function sizes_in(value)
  if type(value) ~= "table" or (next(value) ~= nil and #value == 0) then return nil end
  local sizes = {}
  for i, size in ipairs(value) do
    sizes[i] = check.size(size)
    if not sizes[i] then return nil end
  end
  return sizes
end

---@param name string
---@param fields any
---@param widened string? the dtype to load float8 as
---@return kerf.io.Entry
local function parse_entry(name, fields, widened)
  if type(fields) ~= "table" then fields = {} end
  local shape, offsets = sizes_in(fields.shape), sizes_in(fields.data_offsets)
  if not (shape and offsets and #offsets == 2 and offsets[1] <= offsets[2] and type(fields.dtype) == "string") then
    error("the header gives it no valid dtype, shape and data_offsets", 0)
  end
  local entry = { name = name, dtype = DTYPES[fields.dtype], shape = shape, first = offsets[1], last = offsets[2] }
  local bytes = check.bytes(shape, entry.dtype or "u8")
  if widened and float8.CODES[fields.dtype] then entry.float8, entry.dtype = fields.dtype, widened end
  if not entry.dtype then
    local kind = UNSUPPORTED[fields.dtype:match "^([FC])[468]"] or ""
    entry.unsupported = ("dtype %s%s is not supported"):format(check.quote(fields.dtype), kind)
    if float8.CODES[fields.dtype] then entry.unsupported = entry.unsupported .. ' without { float8 = "f32" }' end
  elseif bytes ~= entry.last - entry.first then
    check.fail("its shape needs %.0f bytes, but the header gives it %.0f", bytes, entry.last - entry.first)
  end
  return entry
end

--- The format forbids gaps and overlaps. That also bounds what loading allocates, and exposes a repeated name.
---@param entries kerf.io.Entry[]
---@return integer the data's length
local function check_packing(entries)
  table.sort(entries, function(a, b)
    if a.first ~= b.first then return a.first < b.first end
    if a.last ~= b.last then return a.last < b.last end
    return text.precedes(a.name, b.name)
  end)
  local position = 0
  for _, entry in ipairs(entries) do
    if entry.first ~= position then
      local fault = entry.first < position and "overlaps another tensor" or "follows data that no tensor has"
      check.fail("the header is damaged: tensor %s %s", check.quote(entry.name), fault)
    end
    position = entry.last
  end
  return position
end

---@param metadata table
local function check_metadata(metadata)
  for key, value in pairs(metadata) do
    if not (type(key) == "string" and type(value) == "string" and check.is_utf8(key) and check.is_utf8(value)) then
      check.fail("metadata must map UTF-8 strings to strings, not %s to %s", check.quote(key), check.quote(value))
    end
  end
end

---@param source kerf.io.Stream
---@param options table
---@return kerf.io.Entry[]
---@return table<string, string> metadata
---@return integer data_offset
local function read_header(source, options)
  check.present(source, LENGTH_BYTES + 1, "the header")
  local start = source:read(0, LENGTH_BYTES + 1)
  if start:sub(-1) ~= "{" then check.fail "it does not start as a .safetensors file does" end
  local length = check.unsigned(start, 1, LENGTH_BYTES)
  check.present(source, LENGTH_BYTES + 0.0 + length, "the header")
  check.limit(options, "max_header", length, "the header has %.0f bytes")
  local json = safetensors.new_json "reading .safetensors"
  local ok, header = pcall(json.decode, source:read(LENGTH_BYTES, length))
  if not ok then check.fail("the header is not valid JSON: %s", check.printable(tostring(header))) end

  local metadata, entries = header[METADATA] ~= json.null and header[METADATA] or {}, {}
  if type(metadata) ~= "table" then check.fail "the header's metadata is not a table" end
  check_metadata(metadata)
  local widened = options.float8 and float8.check_dtype(options.float8)
  for name, fields in pairs(header) do
    if name ~= METADATA then entries[#entries + 1] = named.within(name, parse_entry, name, fields, widened) end
  end
  local last = LENGTH_BYTES + length + check_packing(entries)
  check.present(source, last, "the data")
  if last < source:size() then check.fail("it ends with %.0f bytes that no tensor has", source:size() - last) end
  return named.to_load(entries, options.names), metadata, LENGTH_BYTES + length
end

---@param source kerf.io.Stream
---@param options table
---@return table
function safetensors.inspect(source, options)
  local entries, metadata = read_header(source, options)
  return { tensors = entries, metadata = metadata, mappable = true }
end

---@param source kerf.io.Stream
---@param options table
---@return table<string, kerf.Tensor>
---@return table<string, string>
function safetensors.load(source, options)
  local entries, metadata, offset = read_header(source, options)
  for _, entry in ipairs(entries) do
    if entry.unsupported then
      check.fail("tensor %s: %s; choose others with { names = {...} }", check.quote(entry.name), entry.unsupported)
    end
  end
  local fetch, tensors = options.mmap and files.map or source.read_tensor, {}
  for _, entry in ipairs(entries) do
    local read = entry.float8 and float8.read or fetch
    tensors[entry.name] = read(source, offset + entry.first, entry.shape, entry.dtype, entry.float8)
  end
  return tensors, metadata
end

--- Written by hand around cjson's strings: it would shuffle the keys, round large numbers and write [] as {}.
---@param entries { name: string, tensor: kerf.Tensor }[]
---@param metadata table<string, string>
---@return string
local function format_header(entries, metadata)
  local json, fields, position = safetensors.new_json "writing .safetensors", {}, 0
  for key, value in pairs(metadata) do
    fields[#fields + 1] = json.encode(key) .. ":" .. json.encode(value)
  end
  text.sort(fields)
  fields = { fields[1] and ('"%s":{%s}'):format(METADATA, table.concat(fields, ",")) }
  for _, entry in ipairs(entries) do
    if entry.name == METADATA then check.fail("the name %s is reserved", check.quote(METADATA)) end
    local shape, dtype, sizes = entry.tensor:shape(), entry.tensor:dtype(), {}
    for axis, size in ipairs(shape) do
      sizes[axis] = ("%d"):format(size)
    end
    local last = position + check.bytes(shape, dtype)
    fields[#fields + 1] = ('%s:{"dtype":"%s","shape":[%s],"data_offsets":[%d,%d]}'):format(
      json.encode(entry.name),
      CODES[dtype],
      table.concat(sizes, ","),
      position,
      last
    )
    position = last
  end
  local header = "{" .. table.concat(fields, ",") .. "}"
  header = header .. (" "):rep(-(LENGTH_BYTES + #header) % ALIGNMENT)
  return check.little_endian(#header, LENGTH_BYTES) .. header
end

---@param sink kerf.io.Stream
---@param value any
---@param options table
function safetensors.save(sink, value, options)
  local by_name, entries, tensors = named.to_save(value), {}, {}
  check_metadata(options.metadata or {})
  -- With the widest first, every tensor is aligned for a reader that maps the file.
  for _, width in ipairs { 8, 4, 2, 1 } do
    for _, entry in ipairs(by_name) do
      if check.WIDTH[entry.tensor:dtype()] == width then
        entries[#entries + 1], tensors[#tensors + 1] = entry, entry.tensor
      end
    end
  end
  sink:write(0, format_header(entries, options.metadata or {}))
  local meter, total = blocks.meter(tensors, options.progress)
  sink:reserve(total)
  for _, tensor in ipairs(tensors) do
    blocks.write(sink, tensor, meter)
  end
end

return safetensors
