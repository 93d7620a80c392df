local shell = require "tests.support.shell"

local BUILD = os.getenv "KERF_BUILD" or "build"
-- Neither the caller's make nor its Lua paths may help.
local CLEAN = "unset MAKEFLAGS MAKELEVEL LUA_PATH LUA_CPATH; "
local SCRIPT = [[
  local kerf = require "kerf"
  kerf.save("pieces.npy", require("kerf.compat").tf.split(kerf.range(1, 4), 2)[2])
  io.write(kerf.load("pieces.npy"):sum())
]]

describe("make install #unsanitized", function()
  it("fills the usual folders under DESTDIR and PREFIX, and uninstall empties them", function()
    local stage <close> = shell.folder()
    local prefix = stage.path .. "/opt/my tools"
    local make = CLEAN .. "make --old-file=all BUILD=%s DESTDIR=%s PREFIX='/opt/my tools' %s"
    shell.run(make, BUILD:gsub("^" .. shell.root:gsub("%p", "%%%0") .. "/", ""), stage.path, "install")
    local paths = "LUA_PATH='share/lua/5.4/?.lua;share/lua/5.4/?/init.lua' LUA_CPATH='lib/lua/5.4/?.so' "
    assert.equal("7", shell.run(CLEAN .. "cd %s && " .. paths .. "lua5.4 -e %s", prefix, SCRIPT))
    assert.matches("i64[2]", shell.run(CLEAN .. "cd %s && bin/kerf info pieces.npy && rm pieces.npy", prefix), 1, true)
    shell.run(make, BUILD, stage.path, "uninstall")
    assert.equal("", shell.run("find %s ! -type d", stage.path))
  end)
end)
