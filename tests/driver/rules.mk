# The test driver, with the kernels' source compiled for the host; and, in ptx/, with nvcc's PTX translated to C.
TEST_DRIVER := $(BUILD)/test-driver
DRIVER_BUILD := $(BUILD)/tests/driver
DRIVER_OBJECTS := $(patsubst %,$(DRIVER_BUILD)/%.o,api launch memory report sectors stream)
EMULATED_KERNELS := cuda/kernels/kernels tests/driver/planted_kernels

.PHONY: test-driver
test-driver: $(TEST_DRIVER)/libcuda.so.1

$(DRIVER_BUILD)/%.o $(BUILD)/tests/cuda/%.o: private KERF_CPPFLAGS += -Icuda
# AddressSanitizer can't follow the driver's changes of stack. The driver checks the kernels' accesses itself.
$(DRIVER_BUILD)/launch.o: private KERF_CFLAGS += -fno-sanitize=all
# LeakSanitizer remarks on thread-local storage that the loader allocates on demand.
$(DRIVER_BUILD)/api.o: private KERF_CFLAGS += -ftls-model=initial-exec

$(TEST_DRIVER)/libcuda.so.1: $(EMULATED_KERNELS:%=$(BUILD)/%.source.o)
$(TEST_DRIVER)/ptx/libcuda.so.1: $(EMULATED_KERNELS:%=$(BUILD)/%.ptx.o)
$(TEST_DRIVER)/libcuda.so.1 $(TEST_DRIVER)/ptx/libcuda.so.1: $(DRIVER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) $^ $(KERF_LIBS) -o $@

$(BUILD)/%.source.o: %.cu
	@mkdir -p $(@D)
	$(CXX) $(KERF_CPPFLAGS) -Icuda -Icuda/kernels -include tests/driver/host_machine.h -std=c++17 -O1 -fPIC \
	  $(if $(SANITIZE),-fsanitize=undefined -fsanitize-undefined-trap-on-error) \
	  -fvisibility=hidden -fno-exceptions -ffp-contract=off -Wall -Wextra -Wno-maybe-uninitialized \
	  -Wno-unknown-warning-option -MMD -MP -x c++ -c $< -o $@

# Optimising this much C would take longer than the tests that run it.
$(BUILD)/%.ptx.o: $(BUILD)/%.ptx $(wildcard tests/driver/ptx_*) tests/driver/executor.h
	$(LUA) tests/driver/ptx_to_c.lua < $< > $<.c
	$(CC) -Icore -Itests/driver -O0 -fPIC -fvisibility=hidden -fwrapv -ffp-contract=off -w -c $<.c -o $@

$(DRIVER_BUILD)/planted_kernels.ptx: private KERF_NVCC_FLAGS += -Icuda
.SECONDARY: $(DRIVER_BUILD)/planted_kernels.ptx

# With nvcc the program carries its real kernel, so that `make gpu-check` can make the same mistakes on a GPU.
$(DRIVER_BUILD)/planted: $(DRIVER_BUILD)/planted.o $(BUILD)/cuda/driver.o $(or $(STAND_IN_IMAGE),$(DRIVER_BUILD)/image.o)
	$(CC) $(LDFLAGS) $^ $(KERF_LIBS) -o $@

$(DRIVER_BUILD)/image.o: cuda/image.c $(DRIVER_BUILD)/planted_kernels.fatbin
	$(COMPILE) -DCUDA_IMAGE='"$(word 2,$^)"' -c $< -o $@
