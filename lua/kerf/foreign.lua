--- Memory that other libraries own: the arrays and pointers of LuaJIT's FFI, and LÖVE's Data.
local foreign = {}

--- What kerf.borrow needs to know.
---@class kerf.Loan
---@field address lightuserdata|userdata a light userdata, or a `void *`
---@field bytes integer? how many there are, if that is known
---@field shape integer[]?
---@field dtype string?
---@field keeper any what must live as long as the tensor

--- A pixel of each format, as a dtype and channels. Those that pack their channels into one word have one.
local CHANNELS = { r = 1, rg = 2, rgba = 4 }
local SAMPLES = { ["8"] = "u8", ["16"] = "u16", ["16f"] = "f16", ["32f"] = "f32" }
local PACKED = { rgba4 = "u16", rgb5a1 = "u16", rgb565 = "u16", rgb10a2 = "u32", rg11b10f = "u32" }

---@param value any
---@param name string
---@return boolean
local function has_method(value, name)
  local ok, method = pcall(function() return value[name] end)
  return ok and type(method) == "function"
end

---@param value any
---@return boolean
function foreign.is_data(value) return has_method(value, "getPointer") and has_method(value, "getSize") end

---@param data table a LÖVE Data
---@return integer[]? shape
---@return string? dtype
local function own_layout(data)
  if has_method(data, "getSampleCount") then
    return { data:getSampleCount(), data:getChannelCount() }, data:getBitDepth() == 8 and "u8" or "i16"
  end
  if not (has_method(data, "getFormat") and has_method(data, "getWidth")) then return nil, nil end
  local format = data:getFormat()
  local channels, sample = format:match "^(%a+)(%d+f?)$"
  local dtype = PACKED[format] or CHANNELS[channels] and SAMPLES[sample]
  return dtype and { data:getHeight(), data:getWidth(), PACKED[format] and 1 or CHANNELS[channels] }, dtype
end

---@param data table a LÖVE Data
---@return kerf.Loan
local function loan_of_data(data)
  local loan = { address = data:getPointer(), bytes = data:getSize(), keeper = data }
  loan.shape, loan.dtype = own_layout(data)
  -- A view has a reference of its own, so the memory outlasts a call of the Data's `release`.
  local has_view, view = pcall(function() return require("love.data").newDataView(data, 0, loan.bytes) end)
  if has_view then loan.keeper = view end
  return loan
end

---@param cdata userdata
---@return kerf.Loan?
local function loan_of_cdata(cdata)
  local ffi = require "ffi"
  local is_address, address = pcall(ffi.cast, "void *", cdata)
  if not is_address or tonumber(cdata) then return nil end
  return { address = address, bytes = ffi.sizeof(cdata), keeper = cdata }
end

--- For an FFI pointer, `bytes` is the size of the pointer. The caller tells those from arrays.
---@param value any
---@return kerf.Loan? loan nil unless the value is of either library
function foreign.loan(value)
  if type(value) == "cdata" then return loan_of_cdata(value) end
  return foreign.is_data(value) and loan_of_data(value) or nil
end

return foreign
