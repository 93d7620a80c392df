# The steps of rules.mk, for CMakeLists.txt.
find_program(KERF_NVCC nvcc HINTS ENV CUDA_PATH PATH_SUFFIXES bin REQUIRED)
execute_process(COMMAND ${KERF_NVCC} --list-gpu-code OUTPUT_VARIABLE known)
string(REGEX MATCHALL "[0-9]+" known "${known}")
list(FILTER known INCLUDE REGEX "^(75|80|90|100|120)$")
set(KERF_CUDA_ARCHS "${known}" CACHE STRING "The GPUs to assemble for. Any other compiles the PTX when it first loads")

set(kernels ${PROJECT_BINARY_DIR}/kernels)
file(GLOB kernel_files CONFIGURE_DEPENDS cuda/kernels/* core/base/*.h core/base/*.def core/include/*)
list(TRANSFORM KERF_CUDA_ARCHS PREPEND -code=sm_ OUTPUT_VARIABLE codes)
add_custom_command(OUTPUT ${kernels}.fatbin ${kernels}-library.ptx
  COMMAND ${KERF_NVCC} ${KERF_NVCC_FLAGS} -rdc=true -ptx cuda/kernels/library.cu -o ${kernels}-library.ptx
  COMMAND ${KERF_NVCC} ${KERF_NVCC_FLAGS} -code=compute_75 ${codes} -Xfatbin=-compress-all
    -fatbin cuda/kernels/kernels.cu -o ${kernels}.fatbin
  DEPENDS ${kernel_files} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
set_source_files_properties(cuda/image.c PROPERTIES OBJECT_DEPENDS ${kernels}.fatbin
  COMPILE_DEFINITIONS "CUDA_IMAGE=\"${kernels}.fatbin\";CUDA_LIBRARY=\"${kernels}-library.ptx\"")
