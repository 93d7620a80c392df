--- kerf.reader: a file's rows, a batch at a time.
local call = require "kerf.io.call"
local check = require "kerf.io.check"
local formats = require "kerf.io.formats"

local DEFAULT_ROWS = 2 ^ 16

--- Returns the format's function for the next batch, and its name.
---@param own kerf.io.Own
---@param path any
---@param given any
---@return function, string
local function open(own, path, given)
  local files, options = call.files(path), { rows = math.floor(DEFAULT_ROWS) }
  for key, value in pairs(call.options(given)) do
    options[key] = value
  end
  local source = own(files.open(path))
  local format = formats.to_read(source, options.format, path)
  local module = formats.open(format, "batch", options)
  if not module.batches then check.fail("tables, .npy, raw bytes and sound come in batches, but not %s", format) end
  options.rows = math.floor(options.rows)
  return module.batches(source, options, format, own), format
end

--- Gives what a generic `for` takes. Must be reached from the user's code through tail calls alone.
---@param path any
---@param options any
---@return function, nil, nil, table
return function(path, options)
  local held, next_batch, format = {}, nil, ""
  local function close()
    next_batch = nil
    call.close(held)
  end
  local function step(own)
    call.files(path)
    -- An error ends the reading.
    for _, stream in ipairs(held) do
      own(stream)
    end
    local take = next_batch
    next_batch = nil
    local batch, details = (take or close)()
    if not batch then return nil end
    own(nil)
    next_batch = take
    return batch, formats.remember(details, format)
  end
  local function iterate() return call.run("reader", path, step) end
  return call.run("reader", path, function(own)
    next_batch, format = open(function(stream)
      held[#held + 1] = stream
      return own(stream)
    end, path, options)
    own(nil)
    return { iterate, nil, nil, setmetatable({}, { __close = close }) }
  end, true)
end
