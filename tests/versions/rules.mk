# The same binding on Lua 5.3 and LuaJIT, and the LÖVE example against an installed LuaJIT build.
VERSIONS_PACKAGES := lua5.3 liblua5.3-dev luajit libluajit-5.1-dev love xvfb xauth libgl1-mesa-dri zip
LOVE_PREFIX := $(abspath $(BUILD))/love

.PHONY: test-versions test-portable test-love
test-versions:
	@tests/install-packages $(VERSIONS_PACKAGES)
	@$(MAKE) --no-print-directory LUA=lua5.3 test-portable
	@$(MAKE) --no-print-directory LUA=luajit test-portable test-embed test-love

test-portable: test-limit
	$(BUSTED) --cpath='$(BUILD)/$(LUA)/lib/?.so' tests/versions tests/frames

LOVE = LUA_PATH='$(LOVE_PREFIX)/share/lua/5.1/?.lua;$(LOVE_PREFIX)/share/lua/5.1/?/init.lua;;' \
  LUA_CPATH='$(LOVE_PREFIX)/lib/lua/5.1/?.so;;' timeout 120 love

# The example runs from a zip archive, as a game does when it is shipped.
test-love: all
	@$(MAKE) --silent install-modules PREFIX=$(LOVE_PREFIX)
	$(LOVE) tests/versions/love
	rm -f $(LOVE_PREFIX)/game.love && cd examples/love && zip --quiet --recurse-paths $(LOVE_PREFIX)/game.love .
	xvfb-run --auto-servernum env $(LOVE) $(LOVE_PREFIX)/game.love $(LOVE_PREFIX)/window.png > $(LOVE_PREFIX)/printed
	$(LUA_ENV) $(LUA) tests/versions/love_check.lua $(LOVE_PREFIX)/window.png $(LOVE_PREFIX)/printed
