# `make test` and `make demo` install what they need, then start a second make, which finds the new libraries.
# `make check` is the same tests without installing. SPECS picks Busted's files or options.
BUILD_PACKAGES = gcc libc6-dev pkg-config lua5.4 liblua5.4-dev
USER_PACKAGES = $(BUILD_PACKAGES) $(OPTIONAL_PACKAGES) lua-argparse lua-cjson
TEST_PACKAGES = $(USER_PACKAGES) g++ git libcmocka-dev lua-busted luarocks tmux

# A recursive make uses every core, unless the caller chose a number.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN)) --no-print-directory

# These would win over the paths in LUA_ENV.
unexport LUA_PATH_5_4 LUA_CPATH_5_4 LUA_PATH_5_3 LUA_CPATH_5_3

BUSTED = KERF_BUILD='$(abspath $(BUILD))' $(LUA_ENV) $(LUA) tests/busted.lua --ignore-lua

# The Lua host of tests/safety, which the fuzzer shares.
HOST_OBJECTS := $(BUILD)/tests/safety/host.o $(BUILD)/tests/safety/arena.o $(BINDING_OBJECTS) $(BUILD)/core.a

.PHONY: test check test-lua test-build demo
test:
	@tests/install-packages $(TEST_PACKAGES)
	@$(MAKE) $(JOBS) --output-sync=target test-build
	@$(MAKE) --no-print-directory check

check: test-c test-lua

# All that the tests need built. Other parts add to it.
test-build: all one-file

test-lua: test-build
	$(BUSTED) $(SPECS)

demo:
	@tests/install-packages $(USER_PACKAGES)
	@$(MAKE) $(JOBS) --silent all
	@$(LUA_ENV) $(LUA) examples/demo.lua

# The same tests, built by clang with warnings as errors, under AddressSanitizer and UndefinedBehaviorSanitizer.
SANITIZED := $(BUILD)/sanitized
SANITIZED_MAKE = $(MAKE) $(JOBS) BUILD=$(SANITIZED) CC='$(CLANG)' CUDA=0 SANITIZE=address,undefined ONE_ISA=1 \
  CFLAGS='-O1 -gline-tables-only -fno-omit-frame-pointer -Werror -fsanitize-coverage=$(COUNTERS)' \
  KERNEL_FLAGS='$(SANITIZED_ISA) $(SANITIZED_KERNEL_FLAGS)'
# The kernels are built once. -march=x86-64-v3 checks those for AVX2, and -march=x86-64 those for SSE2.
SANITIZED_ISA ?= $(if $(findstring x86_64,$(TARGET)),-march=native)
# These guide `make fuzz`, so that one build serves both.
COUNTERS := inline-8bit-counters,pc-table
# Unrolled kernels with every check inline take minutes to compile. AddressSanitizer covers the three that are dropped.
SANITIZED_KERNEL_FLAGS := -fsanitize-address-outline-instrumentation -mllvm -pragma-unroll-threshold=0 -Wno-pass-failed \
  -fno-sanitize=pointer-overflow,null,object-size -fno-sanitize-coverage=$(COUNTERS)
CLANG ?= clang

# The interpreter with the sanitizers' run time loaded first. LD_PRELOAD would also reach every program that it starts.
$(SANITIZED)/bin/$(LUA):
	@mkdir -p $(@D)
	printf '#!/bin/sh\nexec %s --argv0 %s --preload %s %s "$$@"\n' \
	  "$$(ldd $(shell command -v $(LUA)) | grep -o '/[^ ]*/ld-linux[^ ]*')" $(LUA) \
	  "$$($(CLANG) -print-file-name=libclang_rt.asan-$$(uname -m).so)" $(shell command -v $(LUA)) > $@
	chmod +x $@

.PHONY: test-sanitized
test-sanitized: $(SANITIZED)/bin/$(LUA)
	+@$(SANITIZED_MAKE) --silent test-build
	+@PATH='$(abspath $(<D))':"$$PATH" ASAN_OPTIONS=allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1 \
	  LSAN_OPTIONS="print_suppressions=0:suppressions='$(CURDIR)/tests/safety/leaks.supp'" \
	  $(SANITIZED_MAKE) -j1 check SPECS='--exclude-tags=unsanitized $(SPECS)'
