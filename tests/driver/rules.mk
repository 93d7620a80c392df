# The test driver, with the kernels' source compiled for the host.
TEST_DRIVER := $(BUILD)/test-driver
DRIVER_BUILD := $(BUILD)/tests/driver
DRIVER_OBJECTS := $(patsubst %,$(DRIVER_BUILD)/%.o,api launch memory ptx_parse ptx_run report sectors stream)
EMULATED_KERNELS := cuda/kernels/kernels cuda/kernels/library tests/driver/planted_kernels

.PHONY: test-driver
test-driver: $(TEST_DRIVER)/libcuda.so.1

$(DRIVER_BUILD)/%.o $(BUILD)/tests/cuda/%.o: private KERF_CPPFLAGS += -Icuda
# AddressSanitizer can't follow the driver's changes of stack. The driver checks the kernels' accesses itself.
$(DRIVER_BUILD)/launch.o $(DRIVER_BUILD)/ptx_run.o: private KERF_CFLAGS += -fno-sanitize=all
# LeakSanitizer remarks on thread-local storage that the loader allocates on demand.
$(DRIVER_BUILD)/api.o: private KERF_CFLAGS += -ftls-model=initial-exec

$(TEST_DRIVER)/libcuda.so.1: $(DRIVER_OBJECTS) $(EMULATED_KERNELS:%=$(BUILD)/%.source.o)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) $^ $(KERF_LIBS) -o $@

$(BUILD)/%.source.o: %.cu
	@mkdir -p $(@D)
	$(CXX) $(KERF_CPPFLAGS) -Icuda -Icuda/kernels -include tests/driver/host_machine.h -std=c++17 -O1 -fPIC \
	  $(if $(SANITIZE),-fsanitize=undefined -fsanitize-undefined-trap-on-error) \
	  -fvisibility=hidden -fno-exceptions -ffp-contract=off -Wall -Wextra -Wno-maybe-uninitialized \
	  -Wno-unknown-warning-option -MMD -MP -x c++ -c $< -o $@

$(DRIVER_BUILD)/planted_kernels.ptx: private KERF_NVCC_FLAGS += -Icuda
.SECONDARY: $(DRIVER_BUILD)/planted_kernels.ptx

# With nvcc the program carries its real kernel, so that `make gpu-check` can make the same mistakes on a GPU.
$(DRIVER_BUILD)/planted: $(DRIVER_BUILD)/planted.o $(or $(STAND_IN_IMAGE),$(DRIVER_BUILD)/image.o) $(BUILD)/core.a
	$(CC) $(LDFLAGS) $^ $(KERF_LIBS) -o $@

$(DRIVER_BUILD)/image.o: cuda/image.c $(DRIVER_BUILD)/planted_kernels.fatbin
	$(COMPILE) -DCUDA_IMAGE='"$(word 2,$^)"' -c $< -o $@
