# Each tests/c/NAME_test.c is a cmocka program for what Lua cannot reach. Other sources here support them all.
C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/c/*_test.c))
C_TEST_SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/c/*.c)))

$(C_TESTS): %: %.o $(C_TEST_SUPPORT) $(BUILD)/core.a
	$(CC) $(LDFLAGS) $^ -lcmocka $(KERF_LIBS) -o $@

.PHONY: test-c
test-c: $(C_TESTS)
	@for isa in $(ISAS); do for test in $^; do echo "$$test ($$isa)"; KERF_ISA=$$isa $(EMULATOR) $$test || exit; done; done
test-build: $(C_TESTS)
