# Each tests/c/NAME_test.c is a cmocka program for what Lua cannot reach. Other sources here support them all.
C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/c/*_test.c))
C_TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/c/*.c)))

$(C_TESTS): %: %.o $(C_TEST_SUPPORT) $(BUILD)/core.a
	$(CC) $(LDFLAGS) $^ -lcmocka $(KERF_LIBS) -o $@

.PHONY: test-c test-aarch64
test-c: $(C_TESTS)
	@for isa in $(ISAS); do for test in $^; do echo "$$test ($$isa)"; KERF_ISA=$$isa $(EMULATOR) $$test || exit; done; done
test-build: $(C_TESTS)

# The same tests on the NEON kernels. On Debian: dpkg --add-architecture arm64, then install
# gcc-aarch64-linux-gnu, libc6-dev-arm64-cross, libcmocka-dev:arm64 and qemu-user.
AARCH64_CC ?= aarch64-linux-gnu-gcc
test-aarch64:
	$(MAKE) test-c BUILD=$(BUILD)/aarch64 CUDA=0 CC='$(AARCH64_CC)' AR=aarch64-linux-gnu-ar EMULATOR='env KERF_TEST_QEMU=1 qemu-aarch64'
