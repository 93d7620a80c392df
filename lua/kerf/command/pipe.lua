--- Standard input and output in the place of files.
local check = require "kerf.io.check"
local formats = require "kerf.io.formats"
local kerf = require "kerf"
local streams = require("kerf.core").streams
local terminal = require "kerf.terminal"

local pipe = { NAME = "-" }

local IS_TEXT = { csv = true, tsv = true, txt = true, dat = true, svg = true }

local held

--- All of standard input. A pipe can't be read twice or mapped, so it is kept in memory.
---@return string
function pipe.read()
  if held then return held end
  local bytes, problem = io.stdin:read "*a"
  if not bytes then error("can't read standard input: " .. tostring(problem), 0) end
  if bytes == "" then error("standard input is empty", 0) end
  held = bytes
  return held
end

--- The stated format, or else the one that the content shows. Text shows none, and is taken as CSV.
---@param stated string?
---@return string
function pipe.format(stated)
  if stated then return assert(formats.expected(stated)) end
  local ok, format = pcall(formats.to_read, streams.of(pipe.read():sub(1, 4096)))
  if ok then return format end
  if not tostring(format):find "^its format is unknown" then error("standard input: " .. tostring(format), 0) end
  return "csv"
end

--- As `kerf.inspect`, for the bytes of a file.
---@param bytes string
---@param format string
---@param options table
---@return table
function pipe.inspect(bytes, format, options)
  local stream = streams.of(bytes)
  format = formats.to_read(stream, format)
  local info = formats.open(format, "load", options).inspect(stream, options, format, function(own) return own end)
  for _, tensor in ipairs(info.tensors) do
    tensor.spec = tensor.dtype and kerf.spec(tensor.shape, tensor.dtype)
    tensor.bytes = tensor.dtype and tensor.shape[1] ~= "?" and check.bytes(tensor.shape, tensor.dtype) or nil
    if not tensor.name then
      info.spec, info.shape = tensor.spec, tensor.shape
    end
  end
  info.format, info.size, info.mappable = format, #bytes, false
  return info
end

---@param format string
function pipe.check_output(format)
  if terminal.size("stdout") and not IS_TEXT[format] then
    error(("%s would garble the terminal; send it to a file or a pipe, or pass --to csv"):format(format), 0)
  end
end

---@param bytes string
function pipe.write(bytes)
  local ok, problem = io.stdout:write(bytes)
  if not ok then error("can't write the output: " .. tostring(problem), 0) end
end

return pipe
