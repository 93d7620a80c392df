CUDA_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/cuda/*_test.c))

# Without nvcc, the programs and the module under test get an image that only the test driver takes.
CUDA_TEST_IMAGE := $(if $(filter 1,$(CUDA)),,$(BUILD)/tests/driver/stand_in_image.o)

$(CUDA_TESTS): %: %.o $(patsubst %,$(BUILD)/tests/%.o,cuda/twins c/operands c/programs) $(CUDA_TEST_IMAGE) $(BUILD)/core.a
	$(CC) $(LDFLAGS) $^ -lcmocka $(KERF_LIBS) -o $@
