# A Lua host whose allocations can be counted, capped and failed. In it, each use of working memory is an allocation.
$(BUILD)/tests/safety/%.o: private KERF_CPPFLAGS += -Ilua/src $(LUA_CFLAGS)

$(BUILD)/tests/safety/arena.o: core/base/arena.c
	@mkdir -p $(@D)
	$(COMPILE) -DLARGEST_SPARE_BYTES=0 -c $< -o $@

$(BUILD)/tests/safety/host: $(BUILD)/tests/safety/host_main.o $(HOST_OBJECTS)
	$(CC) $(LDFLAGS) $^ $(LUA_LIBS) $(KERF_LIBS) -o $@

test-build: $(BUILD)/tests/safety/host

# Too long, or too dependent on the clock, for the tests: growth at ten times the size, a million mixed calls, and every
# allocation of the long scenarios.
.PHONY: soak
soak: all $(BUILD)/tests/safety/host
	@$(LUA_ENV) $(BUILD)/tests/safety/host tests/safety/growth.lua 4
	@$(LUA_ENV) $(BUILD)/tests/safety/host tests/safety/steady.lua 1000000
	@mkdir -p $(BUILD)/soak && $(LUA_ENV) $(BUILD)/tests/safety/host tests/safety/failed_allocations.lua $(BUILD)/soak
