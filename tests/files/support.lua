-- What the specs of files share: a folder for each test, sample tensors, and scripts run in a process of their own.
local assert = require "luassert"
local busted = require "busted"
local kerf = require "kerf"

local support = {}

support.DTYPES = { "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64" }

-- Returns what the command printed, and whether it succeeded.
function support.shell(command)
  local pipe = assert(io.popen("exec 2>&1; " .. command))
  local output = pipe:read "a"
  return output, pipe:close() == true
end

local folder

-- The running test's folder, or a file in it.
function support.path(name)
  folder = folder or support.shell("mktemp -d"):match "[^\n]+"
  return name and folder .. "/" .. name or folder
end

-- As Busted's `describe`, but it clears up after each test, and is pending if the format was not built.
function support.describe(name, format, body)
  if not kerf.features()[format] then return busted.pending(name .. ": " .. select(2, kerf.features())[format]) end
  busted.describe(name, function()
    busted.after_each(function()
      if folder then support.shell(("rm -r '%s'"):format(folder)) end
      folder = nil
    end)
    body()
  end)
end

function support.listing() return (support.shell(("LC_ALL=C ls -A '%s'"):format(support.path())):gsub("\n", " ")) end

function support.write(name, bytes)
  local file = assert(io.open(support.path(name), "wb"))
  assert(file:write(bytes))
  assert(file:close())
  return support.path(name)
end

function support.read(name)
  local file = assert(io.open(support.path(name), "rb"))
  local bytes = file:read "a"
  file:close()
  return bytes
end

-- Runs a command in the test's folder, with this checkout in $root and its kerf on Lua's paths.
function support.in_folder(command)
  local build = os.getenv "KERF_BUILD" or "$root/build"
  local paths = ('LUA_PATH="$root/lua/?.lua;$root/lua/?/init.lua;;" LUA_CPATH="%s/lua5.4/lib/?.so;;"'):format(build)
  return support.shell(("root=$PWD; export %s; cd '%s' || exit; %s"):format(paths, support.path(), command))
end

-- Runs Lua code in the test's folder, after the shell commands in `before`.
function support.run(code, before)
  local script = support.write("script.lua", "kerf = require 'kerf'\n" .. code)
  local output, ok = support.in_folder(("%s lua5.4 script.lua"):format(before or ""))
  os.remove(script)
  return output, ok
end

-- Varied elements, the same on every run, that every dtype holds exactly.
function support.sample(shape, dtype)
  local count, period = 1, {}
  for _, size in ipairs(shape) do
    count = count * size
  end
  for i = 1, 1009 do
    period[i] = string.char(i * i * 31 % 1009 % (dtype == "bool" and 2 or 128))
  end
  local bytes = table.concat(period):rep(count // #period + 1):sub(1, count)
  return kerf.frombytes(bytes, shape, "u8"):cast(dtype or "f32")
end

function support.assert_equal(expected, actual)
  assert.equal(tostring(expected:spec()), tostring(actual:spec()))
  assert.is_true(expected:bytes() == actual:bytes(), "the elements differ")
end

-- Asserts that the call fails with a message that has this text in it, and returns the message.
function support.refuses(text, action, ...)
  local ok, message = pcall(action, ...)
  assert.is_false(ok, "expected an error with: " .. text)
  assert.matches(text, message, 1, true)
  return message
end

-- As `refuses`, and the call must have made no tensor.
function support.refuses_early(text, action, ...)
  local before = kerf.memory().allocations
  support.refuses(text, action, ...)
  assert.equal(before, kerf.memory().allocations)
end

return support
