rockspec_format = "3.0"
package = "kerf"
version = "0.2.0-1"

-- `luarocks make` builds the current folder and ignores this. `make rock` points it at the checkout.
source = { url = "git+file:///usr/local/src/kerf" }

description = {
  summary = "Tensors for Lua: fast split and slice, shapes without data, and fused pipelines",
  license = "MIT",
}

dependencies = { "lua >= 5.1" }

-- Safetensors needs lua-cjson, and the command's options need argparse; each is named on first use if it is missing.
-- LuaRocks has no optional dependencies, and required ones would stop an install that has no network.
test_dependencies = { "argparse", "busted", "lua-cjson" }
test = { type = "command", command = "make test" }

build = {
  type = "make",
  variables = { BUILD = "build/rock", LUA = "$(LUA)", CFLAGS = "$(CFLAGS)", LUA_CFLAGS = "-I$(LUA_INCDIR)" },
  install_target = "install-modules",
  install_variables = { LUA_LIBDIR = "$(LIBDIR)", LUA_SHAREDIR = "$(LUADIR)" },
  install = { bin = { kerf = "lua/bin/kerf" } },
  copy_directories = { "docs", "examples" },
}
