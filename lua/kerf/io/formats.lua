--- Which format a name or some content means, and which options go with it.
local check = require "kerf.io.check"

local formats = {}

--- Each format's module, and the optional part that it needs.
---@type table<string, { module: string, part: string? }>
formats.ALL = {
  npy = { module = "kerf.io.npy" },
  npz = { module = "kerf.io.npz", part = "zip" },
  safetensors = { module = "kerf.io.safetensors", part = "json" },
  png = { module = "kerf.io.png", part = "png" },
  jpeg = { module = "kerf.io.jpeg", part = "jpeg" },
  shards = { module = "kerf.io.shards", part = "json" },
  wav = { module = "kerf.io.wav", part = "wav" },
  flac = { module = "kerf.io.sound", part = "wav" },
  ogg = { module = "kerf.io.sound", part = "wav" },
  csv = { module = "kerf.io.csv", part = "csv" },
  tsv = { module = "kerf.io.csv", part = "csv" },
  txt = { module = "kerf.io.csv", part = "csv" },
  raw = { module = "kerf.io.raw" },
}

local ALIASES = { jpg = "jpeg", jpe = "jpeg", jfif = "jpeg", wave = "wav", oga = "ogg", dat = "txt", tab = "tsv" }
local KNOWN = "npy, npz, safetensors, png, jpg, wav, flac, ogg, csv, tsv, txt and raw"

--- How files start, what to call them, and the format that reads them. NUL bytes are matched as \1, for LuaJIT's sake.
local SIGNATURES = {
  { "^\147NUMPY", "a NumPy array", "npy" },
  { "^\137PNG\r\n\26\n", "a PNG image", "png" },
  { "^\255\216\255", "a JPEG image", "jpeg" },
  { "^R[IF][F6][FX4]....WAVE", "WAV sound", "wav" },
  { "^....\1\1\1\1{", "a safetensors file", "safetensors" },
  { "^PK\3\4.*%[Content_Types%]", "an Excel workbook or another Office file" },
  { "^PK\3\4.*data%.pkl", "a PyTorch checkpoint" },
  { "^PK[\3\5][\4\6]", "a zip archive", "npz" },
  { "^\208\207\17\224", "an Excel workbook or another Office file" },
  { "^\31\139\8", "compressed with gzip" },
  { "^\137HDF", "an HDF5 file" },
  { "^\128[\2-\5][^\1]", "a Python pickle" },
  { "^GGUF[\1-\9]", "a GGUF model" },
  { "^PAR1\21", "a Parquet table" },
  { "^GIF8[79]a", "a GIF image" },
  { "^RIFF....WEBP", "a WebP image" },
  { "^BM....\1\1\1\1", "a BMP image" },
  { "^II%*\1", "a TIFF image" },
  { "^MM\1%*", "a TIFF image" },
  { "^\1\1..ftyp", "a HEIC, AVIF or MP4 file" },
  { "^ID3[\2-\4]", "MP3 sound" },
  { "^OggS\1", "Ogg sound", "ogg" },
  { "^fLaC[\1\128]", "FLAC sound", "flac" },
  { "^FORM....AIF", "AIFF sound" },
  { "^%%PDF%-", "a PDF document" },
  { "^%s*<!?[DdHh][OoTt][CcMm][TtLl]", "a web page" },
  { "^version https://git%-lfs", "a Git LFS pointer (run `git lfs pull` for the real file)" },
}

---@param name string? an extension or a format's name, in any letter case
---@return string?
local function named(name)
  name = name and check.lower(name):gsub("^%.", "")
  return formats.ALL[name] and name or ALIASES[name]
end

--- The format that the caller stated, or else the one that the path's extension means.
---@param stated any
---@param path string?
---@return string?
function formats.expected(stated, path)
  if stated == nil and path and check.lower(path:sub(-23)) == ".safetensors.index.json" then return "shards" end
  if stated == nil then return named(path and path:sub(-16):match "%.([^./]*)$") end
  return type(stated) == "string" and named(stated)
    or error(("%s is not a format; kerf has %s"):format(check.quote(stated), KNOWN), 0)
end

---@param stated any
---@param path string?
---@return string
function formats.to_write(stated, path)
  return formats.expected(stated, path)
    or error(("%s names no format; kerf writes %s"):format(path and "the extension" or "the call", KNOWN), 0)
end

--- Pictures from the web often bear another format's extension.
local IMAGES = { png = true, jpeg = true }
--- A .dat or .raw file may hold anything.
local ANYTHING = { txt = true, raw = true }

--- The expected format, if the content doesn't contradict it. With none expected, the content decides.
---@param source kerf.io.Stream
---@param stated any
---@param path string?
---@return string
function formats.to_read(source, stated, path)
  local expected = formats.expected(stated, path)
  if expected == "raw" and stated then return expected end
  if source:size() == 0 then check.fail "it is empty" end
  local start = source:read(0, math.min(source:size(), 256)):gsub("%z", "\1")
  for _, signature in ipairs(SIGNATURES) do
    local description, format = signature[2], signature[3]
    if start:find(signature[1]) then
      -- A safetensors file starts with a length, which may look like anything.
      if expected == "safetensors" and start:find "^....\1\1\1\1{" then return expected end
      if format and format == (expected or format) then return format end
      if format and not stated and (IMAGES[format] and IMAGES[expected] or ANYTHING[expected]) then return format end
      local remedy = format and ('rename it, or pass { format = "%s" }'):format(format) or "kerf can't read that"
      check.fail("it is %s%s; %s", description, expected and ", not " .. expected or "", remedy)
    end
  end
  return expected or error(("its format is unknown; pass { format = } with one of %s"):format(KNOWN), 0)
end

---@param low number
---@param high number
---@return fun(value: any): boolean
local function between(low, high)
  return function(value)
    return type(value) == "number" and value >= low and value <= high and value == math.floor(value)
  end
end

---@param name string
---@return fun(value: any): boolean
local function is_a(name)
  return function(value) return type(value) == name end
end

---@param value any
---@return boolean
local function is_list(value)
  if type(value) ~= "table" then return false end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
  end
  for i = 1, count do
    if value[i] == nil then return false end
  end
  return true
end

local is_line = between(1, 2 ^ 53)

---@param value any
---@return boolean
local function is_line_range(value)
  if not (is_list(value) and is_line(value[1])) then return false end
  return #value == 1 or #value == 2 and is_line(value[2]) and value[2] >= value[1]
end

---@param value any
---@return boolean
local function is_delimiter(value) return type(value) == "string" and value:find "^[,;\t |:]$" ~= nil end

---@param value any
---@return boolean
local function is_spellings(value)
  for _, word in ipairs(is_list(value) and value or { false }) do
    if type(word) ~= "string" and type(word) ~= "number" then return false end
  end
  return #value <= 64
end

local BOOLEAN, LIMIT = { is_a "boolean", "true or false" }, { between(0, math.huge), "a whole number or math.huge" }

--- Each option's test, and what to say when it fails.
local OPTIONS = {
  format = { is_a "string", "a format's name" },
  progress = { is_a "function", "a function" },
  mmap = BOOLEAN,
  compress = BOOLEAN,
  max_header = LIMIT,
  max_pixels = LIMIT,
  max_bytes = LIMIT,
  names = { is_list, "a list of names" },
  metadata = { is_a "table", "a table of strings" },
  quality = { between(1, 100), "a whole number from 1 to 100" },
  rate = { between(1, 2 ^ 31 - 1), "a positive whole number" },
  bits = { between(1, 64), "a sample's size in bits" },
  columns = { is_list, "a list" },
  dtype = { is_a "string", "a dtype's name" },
  delimiter = { is_delimiter, 'one of , ; | : " " "\\t"' },
  decimal = { function(value) return value == "." or value == "," end, '"." or ","' },
  header = { function(value) return type(value) == "boolean" or is_line(value) end, "true, false or a line's number" },
  lines = { is_line_range, "{ first } or { first, last }" },
  channels = { function(value) return value == 1 or value == 3 or value == 4 end, "1, 3 or 4" },
  indices = BOOLEAN,
  palette = { require("kerf.core").streams.is_tensor, "a u8 tensor of colours" },
  float8 = { is_a "string", "a float dtype's name" },
  loud = BOOLEAN,
  named = BOOLEAN,
  quotes = BOOLEAN,
  comments = BOOLEAN,
  guard = BOOLEAN,
  text = { function(value) return value == true or is_list(value) end, "true or a list of columns" },
  dates = { is_list, "a list of columns" },
  missing = { is_spellings, 'a list of up to 64 spellings, such as { "?" }' },
  empty_rows = { function(value) return value == "keep" or value == "skip" end, '"keep" or "skip"' },
  rows = { between(1, 2 ^ 53), "a positive whole number" },
  shape = { is_list, "a list of sizes" },
  offset = { between(0, 2 ^ 53), "a number of bytes" },
}

--- Limits suit every format, so that one table of them can serve a whole program.
local ALWAYS = {
  load = { "format", "max_header", "max_pixels", "max_bytes" },
  batch = { "rows", "format", "max_header", "max_pixels", "max_bytes" },
  save = { "format", "progress" },
}

--- Returns the format's module, once the options prove to be its own.
---@param format string
---@param action "load"|"batch"|"save"
---@param options table
---@return table
function formats.open(format, action, options)
  local module, verb = require(formats.ALL[format].module), action == "save" and "save" or "load"
  for key, value in pairs(options) do
    local accepted = table.concat(module[verb .. "_options"], ", ") .. ", " .. table.concat(ALWAYS[action], ", ")
    local option = OPTIONS[key]
    if not (option and accepted:find("%f[%w_]" .. key .. "%f[^%w_]")) then
      accepted = accepted:gsub("^, ", "")
      check.fail("unknown option %s; to %s %s there are %s", check.quote(key), verb, format, accepted)
    end
    if not option[1](value) then check.fail("`%s` must be %s, not %s", key, option[2], check.quote(value)) end
  end
  return module
end

--- The details that `load` has given, and whether each is metadata, whose keys are anyone's choice and never options.
local is_metadata = setmetatable({}, { __mode = "k" })
local DETAILS = check.set_of { "columns", "dates", "rate", "bits", "palette" }

---@param details table?
---@param format string
---@return table?
function formats.remember(details, format)
  if details then is_metadata[details] = formats.ALL[format].part == "json" end
  return details
end

---@param options table
---@return any
function formats.stated(options)
  if not is_metadata[options] then return options.format end
end

--- Makes `save(path, load(other))` work: of another file's details, it keeps what this format can hold.
---@param given table options, or details
---@param format string
---@return table
function formats.to_options(given, format)
  local held, options = check.set_of(require(formats.ALL[format].module).save_options), {}
  if is_metadata[given] then return { metadata = held.metadata and given or nil } end
  for key, value in pairs(given) do
    local is_foreign = is_metadata[given] ~= nil and DETAILS[key] and not held[key]
    if not (is_foreign or key == "empty_rows" and type(value) == "number") then options[key] = value end
  end
  return options
end

return formats
