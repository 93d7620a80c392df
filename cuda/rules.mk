# The CUDA kernels are built when nvcc is found. CUDA=0 skips them and CUDA=1 insists.
NVCC ?= nvcc
ifeq ($(CUDA),)
  override CUDA := $(if $(shell command -v $(NVCC)),1,0)
endif
