-- Files packed by hand from each format's specification, so that reading is not tested against kerf's own writing.
local pack = {}

function pack.npy_header(text, major)
  major = major or 1
  return "\x93NUMPY" .. string.pack(major == 1 and "<BBs2" or "<BBs4", major, 0, text .. "\n")
end

function pack.npy(descr, shape, data, fortran, major)
  local text = ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }"):format(descr, fortran and "True" or "False", shape)
  return pack.npy_header(text, major) .. (data or "")
end

function pack.safetensors(json, data) return string.pack("<s8", json) .. (data or "") end

local function crc32(bytes)
  local crc = 0xFFFFFFFF
  for i = 1, #bytes do
    crc = crc ~ bytes:byte(i)
    for _ = 1, 8 do
      crc = crc >> 1 ~ 0xEDB88320 * (crc & 1)
    end
  end
  return crc ~ 0xFFFFFFFF
end

-- One stored block.
local function deflate(bytes) return string.pack("<BI2I2", 1, #bytes, #bytes ~ 0xFFFF) .. bytes end

local function zlib(bytes)
  local low, high = 1, 0
  for i = 1, #bytes do
    low = (low + bytes:byte(i)) % 65521
    high = (high + low) % 65521
  end
  return "\x78\x01" .. deflate(bytes) .. string.pack(">I2I2", high, low)
end

-- Each member is { name, bytes, deflated =, claimed_size = }.
function pack.zip(members)
  local body, index = "", ""
  for _, member in ipairs(members) do
    local name, bytes = member[1], member[2]
    local stored, method = member.deflated and deflate(bytes) or bytes, member.deflated and 8 or 0
    local size = member.claimed_size or #bytes
    local fields = string.pack("<I2I2I2I2I2I4I4I4I2I2", 20, 0, method, 0, 33, crc32(bytes), #stored, size, #name, 0)
    index = index .. "PK\1\2\20\0" .. fields .. string.pack("<I2I2I2I4I4", 0, 0, 0, 0, #body) .. name
    body = body .. "PK\3\4" .. fields .. name .. stored
  end
  return body .. index .. "PK\5\6" .. string.pack("<I2I2I2I2I4I4I2", 0, 0, #members, #members, #index, #body, 0)
end

function pack.png_chunk(name, bytes)
  return string.pack(">I4", #bytes) .. name .. bytes .. string.pack(">I4", crc32(name .. bytes))
end

-- `image` has width, height, bits, color, the rows with their filter bytes, and maybe chunks and interlace.
function pack.png(image)
  local header = (">I4I4BBxxB"):pack(image.width, image.height, image.bits, image.color, image.interlace or 0)
  local start = "\x89PNG\r\n\x1A\n" .. pack.png_chunk("IHDR", header) .. (image.chunks or "")
  return start .. pack.png_chunk("IDAT", zlib(image.rows)) .. pack.png_chunk("IEND", "")
end

function pack.with_orientation(jpeg, orientation, order)
  local directory = string.pack(order .. "I2I4I2I2I2I4I2I2I4", 42, 8, 1, 0x0112, 3, 1, orientation, 0, 0)
  local exif = "Exif\0\0" .. (order == "<" and "II" or "MM") .. directory
  return jpeg:sub(1, 2) .. "\xFF\xE1" .. string.pack(">I2", #exif + 2) .. exif .. jpeg:sub(3)
end

-- `sound` has tag, channels, bits and data, and maybe chunks, size and big_endian.
function pack.wav(sound)
  local order, block = sound.big_endian and ">" or "<", sound.channels * sound.bits // 8
  local format = string.pack(order .. "I2I2I4I4I2I2", sound.tag, sound.channels, 8000, 8000 * block, block, sound.bits)
  local data = "data" .. string.pack(order .. "I4", sound.size or #sound.data) .. sound.data
  local body = "WAVEfmt " .. string.pack(order .. "s4", format) .. (sound.chunks or "") .. data
  return (sound.big_endian and "RIFX" or "RIFF") .. string.pack(order .. "s4", body)
end

return pack
