-- Assertions on tensors, specs and errors. They are far quicker than luassert's, which matters in property tests.
local reference = require "tests.support.reference"

local expect = {}

-- The dtypes and shapes of a tensor or spec, or of a list of them, as in "f32[2, 3] f32[N, 3]".
function expect.describe(value)
  if type(value) == "userdata" then return tostring(value:spec()) end
  return table.concat(reference.map(value, expect.describe), " ")
end

function expect.shaped(want, value)
  local got = expect.describe(value)
  if got ~= want then error(("got %s, want %s"):format(got, want), 2) end
end

-- NaN equals NaN. `tolerance` is relative to the wanted value, or to 1 if that is smaller.
function expect.close(want, got, tolerance)
  if got == want or (got ~= got and want ~= want) then return true end
  return tolerance ~= nil
    and math.abs(want) < math.huge
    and math.abs(got - want) <= tolerance * math.max(math.abs(want), 1)
end

-- A tensor has the dtype, shape and values of a reference array.
function expect.array(want, tensor, tolerance)
  expect.shaped(("%s[%s]"):format(want.dtype, table.concat(want.shape, ", ")), tensor)
  local got = reference.of(tensor)
  for i, value in ipairs(want) do
    if math.type(value) ~= math.type(got[i]) or not expect.close(value, got[i], tolerance) then
      error(("element %d of %s is %s, want %s"):format(i, expect.describe(tensor), got[i], value), 2)
    end
  end
end

function expect.arrays(want, tensors)
  if #tensors ~= #want then error(("got %d tensors, want %d"):format(#tensors, #want), 2) end
  for i, array in ipairs(want) do
    expect.array(array, tensors[i])
  end
end

local function show(value)
  if type(value) == "userdata" then return show(value:totable()) end
  if type(value) == "table" then return "{" .. table.concat(reference.map(value, show), ", ") .. "}" end
  return math.type(value) == "float" and ("%.17g"):format(value):gsub("^%-nan", "nan") or tostring(value)
end

-- Tensors, lists and numbers compare by their values alone.
function expect.values(want, got)
  if show(got) ~= show(want) then error(("got %s, want %s"):format(show(got), show(want)), 2) end
end

-- A value as text, with a tensor's dtype, shape and every bit.
function expect.fingerprint(value)
  if type(value) == "userdata" then return tostring(value:spec()) .. value:bytes() end
  if type(value) == "table" then return table.concat(reference.map(value, expect.fingerprint), "|") end
  return math.type(value) == "float" and "float" .. string.pack("d", value) or tostring(value)
end

-- Two lists of tensors and numbers are equal bit for bit.
function expect.identical(want, got)
  for i = 1, math.max(#want, #got) do
    if expect.fingerprint(got[i]) ~= expect.fingerprint(want[i]) then
      error(("result %d is\n%s\nwant\n%s"):format(i, got[i], want[i]), 2)
    end
  end
end

-- The same, but for the sign and payload of a NaN, which arithmetic doesn't promise.
function expect.identical_but_for_nans(want, got)
  local function plain(value)
    if type(value) ~= "userdata" then return value ~= value and "nan" or value end
    if not value:dtype():find "f" then return value end
    return require("kerf").where(value:isnan(), value:clone():fill(0 / 0), value)
  end
  if pcall(expect.identical, want, got) then return end
  expect.identical(reference.map(want, plain), reference.map(got, plain))
end

-- `call` raises an error that holds `text`, at a line of the spec that made the call. Gives the message.
function expect.refusal(text, call)
  local ok, message = pcall(function() return (call()) end)
  if ok then error("accepted, want a refusal with: " .. text, 2) end
  if not message:find(text, 1, true) then error(("the message %q lacks %q"):format(message, text), 2) end
  if not message:find "^[^\n]-%.lua:%d+: " or message:find "^[^\n:]*lua/kerf/" then
    error(("the message %q does not start with the caller's line"):format(message), 2)
  end
  return message
end

return expect
