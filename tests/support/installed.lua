-- Using a copy of kerf that has been installed under a prefix.
local shell = require "tests.support.shell"

local installed = {}

-- Starts a command that neither the caller's make nor its Lua paths can help.
installed.CLEAN = "unset MAKEFLAGS MAKELEVEL LUA_PATH LUA_CPATH; "

local PATHS = "LUA_PATH='share/lua/5.4/?.lua;share/lua/5.4/?/init.lua' LUA_CPATH='lib/lua/5.4/?.so' "
local SCRIPT = [[
  local kerf = require "kerf"
  kerf.save("piece.npy", require("kerf.compat").tf.split(kerf.range(1, 4), 2)[2])
  io.write(kerf.load("piece.npy"):sum())
]]

function installed.check(prefix)
  assert(shell.run(installed.CLEAN .. "cd %s && " .. PATHS .. "lua5.4 -e %s", prefix, SCRIPT) == "7")
  local info = shell.run(installed.CLEAN .. "cd %s && bin/kerf info piece.npy && rm piece.npy", prefix)
  assert(info:find "i64%[2%]", info)
end

return installed
