# test-cuda runs on the test driver and needs no nvcc. check-cuda checks nvcc's output. gpu-check needs a GPU.
CUDA_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/cuda/*_test.c))
CUDA_TEST_MODULE := $(BUILD)/tests/cuda/lib/kerf/core.so
GPU_BUNDLE := $(BUILD)/gpu-check

# Without nvcc, whatever is under test gets an image that only the test driver takes.
STAND_IN_IMAGE := $(if $(filter 1,$(CUDA)),,$(BUILD)/tests/driver/stand_in_image.o)
CUDA_TEST_CORE := $(STAND_IN_IMAGE) $(BUILD)/core.a

$(CUDA_TESTS): %: %.o $(patsubst %,$(BUILD)/tests/%.o,cuda/twins c/operands c/programs) $(CUDA_TEST_CORE)
	$(CC) $(LDFLAGS) $^ -lcmocka $(KERF_LIBS) -o $@

$(CUDA_TEST_MODULE): $(BINDING_OBJECTS) $(CUDA_TEST_CORE)
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-z,nodelete $(LDFLAGS) $^ $(KERF_LIBS) -o $@

.PHONY: cuda-test-build test-cuda needs-nvcc check-cuda gpu-bundle gpu-check
test-build: cuda-test-build
cuda-test-build: all test-driver $(CUDA_TESTS) $(CUDA_TEST_MODULE) $(BUILD)/tests/driver/planted

test-cuda: cuda-test-build
	$(BUSTED) tests/driver tests/cuda

needs-nvcc:
	@test $(CUDA) = 1 || ! echo 'this target needs the CUDA kernels: put nvcc on the PATH, and leave CUDA unset' >&2

ON_PTX := LD_LIBRARY_PATH='$(abspath $(BUILD))/test-driver' KERF_TEST_PTX='$(abspath $(CUDA_KERNELS)).ptx'
CONFORMANCE := $(wildcard ../shared/conformance/run.lua)

check-cuda: needs-nvcc cuda-test-build gpu-bundle
	$(NVCC) -Icuda -c tests/driver/declarations.c -o $(BUILD)/tests/driver/declarations.o
	KERF_TEST_ON_PTX=1 $(BUSTED) --pattern='_spec' --pattern='_check' tests/driver tests/cuda
	LD_LIBRARY_PATH='$(abspath $(BUILD))/test-driver' $(GPU_BUNDLE)/run --rehearse
	$(if $(CONFORMANCE),$(ON_PTX) $(LUA_ENV) $(LUA) $(CONFORMANCE) --device cuda \
	  tf_split xla_slice numpy_index numpy_chain einops numpy_math onnx)

$(BUILD)/tests/cuda/gpu/lua: tests/cuda/gpu/lua.c
	@mkdir -p $(@D)
	$(COMPILE) $(LUA_CFLAGS) $(LDFLAGS) $< -Wl,-E,--whole-archive -l:lib$(LUA).a -Wl,--no-whole-archive $(KERF_LIBS) -o $@

# A folder that runs on another machine, which needs only NVIDIA's driver and a C library no older than this one's.
gpu-bundle: needs-nvcc all library $(BUILD)/tests/cuda/gpu/lua $(BUILD)/tests/driver/planted $(CUDA_TESTS)
	rm -rf $(GPU_BUNDLE) && mkdir -p $(addprefix $(GPU_BUNDLE)/,bin lib/kerf)
	cp $(filter $(BUILD)/%,$^) $(GPU_BUNDLE)/bin
	cp $(MODULE) $(GPU_BUNDLE)/lib/kerf
	cp "$$(ldd $(firstword $(CUDA_TESTS)) | grep -o '/[^ ]*libcmocka[^ ]*')" $(GPU_BUNDLE)/lib
	cp -L $(LIBRARY).so $(GPU_BUNDLE)/lib/libkerf.so
	cp -R --parents lua/kerf tests/cuda tests/embed/dlpack.py tests/driver/mistakes.lua tests/support $(GPU_BUNDLE)
	cp tests/cuda/gpu/run $(GPU_BUNDLE)

gpu-check: gpu-bundle
	$(GPU_BUNDLE)/run
