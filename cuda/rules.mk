# The CUDA kernels are built when nvcc is found. CUDA=0 skips them, CUDA=1 insists, and CUDA_ARCHS narrows the GPUs.
NVCC ?= nvcc
CUDA_KERNELS := $(BUILD)/cuda/kernels/kernels
CUDA_LIBRARY := $(BUILD)/cuda/kernels/library.ptx
ifeq ($(CUDA),)
  override CUDA := $(if $(shell command -v $(NVCC)),1,0)
endif

ifeq ($(CUDA),1)
  # Each of these also serves the later desktop and server GPUs of its generation. A Jetson needs its own number,
  # such as CUDA_ARCHS=87 for Orin. A GPU without machine code compiles the PTX when it first loads.
  ifeq ($(origin CUDA_ARCHS),undefined)
    CUDA_ARCHS := $(filter sm_75 sm_80 sm_90 sm_100 sm_120,$(shell $(NVCC) --list-gpu-code))
  endif
  $(BUILD)/cuda/image.o: $(CUDA_KERNELS).fatbin $(CUDA_LIBRARY)
  $(BUILD)/cuda/image.o: private KERF_CPPFLAGS += -DCUDA_IMAGE='"$(CUDA_KERNELS).fatbin"' -DCUDA_LIBRARY='"$(CUDA_LIBRARY)"'
else ifneq ($(CUDA),0)
  $(error CUDA must be 0 or 1, not $(CUDA))
endif

CUDA_ARCHS_STAMP := $(BUILD)/cuda/archs.$(subst $() ,-,$(strip $(CUDA_ARCHS)))

# Without fused multiply-adds, results equal the CPU's.
KERF_NVCC_FLAGS := -std=c++17 --fmad=false -arch=compute_75 -Icore -Icore/include -Icuda/kernels

# The machine code for every GPU is assembled from one PTX, which is also the one that `make check-cuda` executes.
$(BUILD)/%.ptx: %.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCCFLAGS) $(KERF_NVCC_FLAGS) -MMD -MP -MF $@.d -ptx $< -o $@

# Relocatable code keeps the functions that no kernel calls.
$(CUDA_LIBRARY): private KERF_NVCC_FLAGS += -rdc=true
.SECONDARY: $(CUDA_KERNELS).ptx

# The .txt file has each kernel's registers and spills.
$(BUILD)/%.fatbin: $(BUILD)/%.ptx $(CUDA_ARCHS_STAMP)
	$(NVCC) $(NVCCFLAGS) $(KERF_NVCC_FLAGS) $(addprefix -code=,compute_75 $(patsubst sm_sm_%,sm_%,$(CUDA_ARCHS:%=sm_%))) \
	  -Xfatbin=-compress-all --resource-usage -fatbin $< -o $@ 2> $@.txt || ! cat $@.txt >&2

# Empty files whose names hold the settings, so that a change of either rebuilds what depends on it.
$(BUILD)/cuda/image.o: $(BUILD)/cuda/enabled.$(CUDA)
$(BUILD)/cuda/enabled.$(CUDA) $(CUDA_ARCHS_STAMP):
	@mkdir -p $(@D) && rm -f $(basename $@).* && touch $@
