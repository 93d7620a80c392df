# Scopes, limits, tickets and the pacing of the collector. The specs here run on every supported Lua.
.PHONY: test-limit bench-frames
check: test-limit
test-limit: all
	$(BUSTED) --cpath='$(BUILD)/$(LUA)/lib/?.so' tests/frames/limit_alone.lua

bench: bench-frames
bench-frames: all
	@$(LUA_ENV) $(LUA) tests/frames/bench.lua

# Run it with LUA=luajit.
.PHONY: bench-boids
bench-boids: all
	@$(LUA_ENV) $(LUA) tests/frames/boids_bench.lua
