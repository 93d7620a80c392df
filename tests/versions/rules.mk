# The same binding on the other Luas, and the LÖVE example against an installed LuaJIT build.
OTHER_LUAS := lua5.1 lua5.2 lua5.3 lua5.5 luajit
LUA_PACKAGES := lua5.1 liblua5.1-0-dev lua5.2 liblua5.2-dev lua5.3 liblua5.3-dev luajit libluajit-5.1-dev \
  dpkg-dev
VERSIONS_PACKAGES := $(LUA_PACKAGES) love xvfb xauth libgl1-mesa-dri zip
LOVE_PREFIX := $(abspath $(BUILD))/love

# Debian has no Lua 5.5, no libraries for it, and no LuaRocks that knows it.
LUA55 := $(TOOLS)/lua5.5
$(LUA55)/bin/lua5.5:
	tests/ports/debian-sources $(SOURCES) lua-cjson
	micromamba create --yes --quiet --prefix $(LUA55) --channel conda-forge lua=5.5 luarocks >/dev/null
	install -D /usr/share/lua/5.1/argparse.lua $(LUA55)/share/lua/5.5/argparse.lua
	mkdir -p $(LUA55)/lib/lua/5.5
	$(CC) -shared -fPIC -w -Dinline= -I$(LUA55)/include $(CJSON_SOURCES) -o $(LUA55)/lib/lua/5.5/cjson.so
	ln -sf lua $@

# All share this build's core. Their own code is not optimised, so it stays out of the folders that get installed.
VERSION_MAKE = PATH="$$PATH:$(LUA55)/bin" $(MAKE) $(JOBS) --silent BUILD=$(BUILD)/versions CORE_OBJECTS='$(CORE_OBJECTS)' \
  CFLAGS='-O0 -Werror' FRAME_LIMIT= LUA=$(1) $(if $(filter lua5.5,$(1)),LUA_CFLAGS=-I$(LUA55)/include)
# Only 5.5 can parse the specs that were written for 5.4.
VERSION_SPECS = $(PORTABLE_SPECS) $(if $(filter lua5.5,$(LUA)),$(wildcard tests/shape/*_spec.lua) \
  tests/files/table_spec.lua tests/ops/views_spec.lua tests/pipeline/running_spec.lua)

.PHONY: test-versions test-rock test-portable test-love
test-versions:
	@tests/install-packages $(VERSIONS_PACKAGES)
	@$(MAKE) --no-print-directory -j1 $(OTHER_LUAS:%=test-on-%)
	+@$(call VERSION_MAKE,luajit) test-embed test-love

test-on-lua5.5: $(LUA55)/bin/lua5.5
$(OTHER_LUAS:%=test-on-%): test-on-%: $(CORE_OBJECTS)
	+@$(call VERSION_MAKE,$*) test-portable

test-rock: all $(BUILD)/core.a $(LUA55)/bin/lua5.5
	@tests/install-packages $(LUA_PACKAGES) ccache
	$(BUSTED) --pattern=_check tests/project

# Debian's Busted does not run on Lua 5.5.
WITHOUT_BUSTED = KERF_BUILD='$(abspath $(BUILD))' $(LUA_ENV) $(LUA) tests/ports/run.lua
test-portable: all one-file
	$(WITHOUT_BUSTED) $(VERSION_SPECS)
	$(WITHOUT_BUSTED) tests/frames/limit_alone.lua

LOVE = LUA_PATH='$(LOVE_PREFIX)/share/lua/5.1/?.lua;$(LOVE_PREFIX)/share/lua/5.1/?/init.lua;;' \
  LUA_CPATH='$(LOVE_PREFIX)/lib/lua/5.1/?.so;;' timeout 120 love

# The example runs from a zip archive, as a game does when it is shipped.
test-love: all
	@$(MAKE) --silent install-modules PREFIX=$(LOVE_PREFIX)
	$(LOVE) tests/versions/love
	rm -f $(LOVE_PREFIX)/game.love && cd examples/love && zip --quiet --recurse-paths $(LOVE_PREFIX)/game.love .
	xvfb-run --auto-servernum env $(LOVE) $(LOVE_PREFIX)/game.love $(LOVE_PREFIX)/window.png > $(LOVE_PREFIX)/printed
	$(LUA_ENV) $(LUA) tests/versions/love_check.lua $(LOVE_PREFIX)/window.png $(LOVE_PREFIX)/printed
