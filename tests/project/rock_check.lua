-- Run by `make test-rock`, on a clone of the last commit.
local installed = require "tests.support.installed"
local shell = require "tests.support.shell"

local BUILD = assert(os.getenv "KERF_BUILD")

-- Each Lua's name and version, the folder that has it and its LuaRocks, and its headers.
local LUAS = {
  { "lua5.4", "5.4", "/usr/bin", "/usr/include/lua5.4" },
  { "lua5.1", "5.1", "/usr/bin", "/usr/include/lua5.1" },
  { "lua5.2", "5.2", "/usr/bin", "/usr/include/lua5.2" },
  { "lua5.3", "5.3", "/usr/bin", "/usr/include/lua5.3" },
  { "lua5.5", "5.5", BUILD .. "/tools/lua5.5/bin", BUILD .. "/tools/lua5.5/include" },
  { "luajit", "5.1", "/usr/bin", "/usr/include/luajit-2.1" },
}

local WAYS = { ["a checkout"] = "cd clone && $luarocks make", ["a git URL"] = "$luarocks install *.rock" }

local SCRIPT = [[
kerf.save("a.npy", kerf.range(1, 4))
io.write(_VERSION, " ", kerf.load("a.npy"):sum(), " ", kerf.version)
]]

local CONFIGURATION = [[
rocks_servers = {}
lua_interpreter = %q
variables = { LUA_DIR = "/usr", LUA_BINDIR = %q, LUA_INCDIR = %q, CFLAGS = "-O0 -w" }
]]

describe("the rock", function()
  local folder = shell.folder()
  teardown(function() local _ <close> = folder end)

  -- The core is the same for every Lua, so each install takes this build's. ccache halves the rest.
  local function run(command, ...)
    local settings = "export CUDA=0 OPTIONAL=0 CSV=1 CCACHE_DIR=$PWD/cache PATH=/usr/lib/ccache:$PATH; "
    settings = "cd %s; export MAKEFLAGS=CORE_OBJECTS=%s; " .. settings
    return shell.run(installed.CLEAN .. settings .. command, folder.path, BUILD .. "/core.a", ...)
  end
  setup(function() run("git clone --quiet %s clone && make -C clone rock && mv clone/build/*.rock .", shell.root) end)

  for _, lua in ipairs(LUAS) do
    local name, version, programs, headers = table.unpack(lua)
    for way, command in pairs(WAYS) do
      it(("installs on %s from %s"):format(name, way), function()
        shell.write(folder.path .. "/config.lua", CONFIGURATION:format(name, programs, headers))
        local luarocks = ('luarocks="%s/luarocks --tree $PWD/tree --lua-version %s"; '):format(programs, version)
        run("rm -rf tree clone/build; export LUAROCKS_CONFIG=$PWD/config.lua; " .. luarocks .. command)
        shell.write(folder.path .. "/script.lua", SCRIPT)
        assert.equal(("Lua %s 10 %s"):format(version, require("kerf").version), run "tree/bin/kerf script.lua")
        assert.matches(require("kerf").version, run "ls tree/lib/luarocks/*/kerf", 1, true)
      end)
    end
  end
end)
