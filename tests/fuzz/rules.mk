# `make fuzz` runs each target in tests/fuzz/targets.lua for FUZZ_SECONDS, under the sanitizers. It needs clang.
# Corpora grow in build/fuzz, and an input that fails is left there; `make fuzz-TARGET FUZZ_FLAGS=FILE` repeats it.
FUZZ_TARGETS := slice spec rearrange npy safetensors npz csv columns readers shards media calls mods pipelines
FUZZ_SECONDS ?= 300
FUZZER := $(SANITIZED)/tests/fuzz/fuzzer
FUZZ_FLAGS ?= -max_total_time=$(FUZZ_SECONDS) $(BUILD)/fuzz/$*

$(BUILD)/tests/fuzz/%.o: private KERF_CPPFLAGS += -Ilua/src $(LUA_CFLAGS)
$(BUILD)/tests/fuzz/fuzzer: $(BUILD)/tests/fuzz/fuzzer.o $(HOST_OBJECTS)
	$(CC) -fsanitize=fuzzer -rdynamic $(LDFLAGS) $^ $(LUA_LIBS) $(KERF_LIBS) -o $@

.PHONY: fuzz fuzzer test-fuzz $(FUZZ_TARGETS:%=fuzz-%)
fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzzer:
	+@$(SANITIZED_MAKE) --silent all $(FUZZER)

# Leaks are looked for once, on exit.
$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzzer
	@mkdir -p $(BUILD)/fuzz/$*
	@$(subst $(abspath $(BUILD)),$(abspath $(SANITIZED)),$(LUA_ENV)) KERF_FUZZ=$* KERF_FUZZ_FOLDER=$(BUILD)/fuzz \
	  UBSAN_OPTIONS=print_stacktrace=1 $(FUZZER) -dict=$(BUILD)/fuzz/$*.words -artifact_prefix=$(BUILD)/fuzz/$*- \
	  -max_len=512 -len_control=0 -timeout=30 -detect_leaks=0 -print_funcs=0 $(FUZZ_FLAGS)

# A short pass from the seeds alone. Slow targets get fewer runs.
PASS_RUNS_mods := 300
PASS_RUNS_readers := 1000
PASS_RUNS_shards := 1000
test-fuzz:
	rm -rf $(BUILD)/fuzz-pass
	@$(MAKE) --no-print-directory fuzz SANITIZED=$(SANITIZED) BUILD=$(BUILD)/fuzz-pass \
	  FUZZ_FLAGS='-seed=1 -runs=$$(or $$(PASS_RUNS_$$*),2000) -verbosity=0 $$(BUILD)/fuzz/$$*'
