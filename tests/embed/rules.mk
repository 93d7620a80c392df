# libkerf as a host sees it. The C tests use only the public headers; tests/embed/*_spec.lua use the installed files.
EMBED_BUILD := $(BUILD)/tests/embed/$(notdir $(LUA))
EMBED_TESTS := $(patsubst tests/embed/%.c,$(EMBED_BUILD)/%,$(wildcard tests/embed/*_test.c))
TEST_PACKAGES += python3-numpy

$(EMBED_BUILD)/%.o: private KERF_CPPFLAGS = -D_GNU_SOURCE -Icore/include -Ilua/host $(LUA_CFLAGS)
$(EMBED_BUILD)/%.o: tests/embed/%.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(EMBED_TESTS): %: %.o $(EMBED_BUILD)/engine.o $(BUILD)/tests/c/system.o $(LIBRARY).a
	$(CC) $(LDFLAGS) $^ -lcmocka $(LUA_LIBS) $(KERF_LIBS) -o $@

# It reaches for the driver, as a host does for CUDA itself, so it links the core with its private names.
$(EMBED_BUILD)/gpu_host.o: private KERF_CPPFLAGS += -Icore -Icuda
$(EMBED_BUILD)/gpu_host: $(EMBED_BUILD)/gpu_host.o $(EMBED_BUILD)/engine.o $(CUDA_TEST_CORE)
	$(CC) $(LDFLAGS) $^ -lcmocka $(KERF_LIBS) -o $@

.PHONY: test-embed test-threads bench-particles
test-build: library $(EMBED_TESTS) $(EMBED_BUILD)/gpu_host
check: test-embed
test-embed: $(EMBED_TESTS)
	@for test in $^; do echo $$test; $(LUA_ENV) $$test || exit; done

# The same under ThreadSanitizer. Unoptimised, it compiles several times faster.
test-threads:
	@$(MAKE) $(JOBS) --silent BUILD=$(BUILD)/threads CC='$(CLANG)' CUDA=0 SANITIZE=thread OPTIONAL=0 KERNEL_FLAGS= \
	  CFLAGS='-O0 -gline-tables-only -Werror' test-embed

$(EMBED_BUILD)/particles_bench: $(EMBED_BUILD)/particles_bench.o $(BUILD)/examples/simulation/world.o $(LIBRARY).a
	$(CC) $(LDFLAGS) $^ $(LUA_LIBS) $(KERF_LIBS) -o $@

bench: bench-particles
bench-particles: $(EMBED_BUILD)/particles_bench
	@$<
