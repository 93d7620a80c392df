/* Linked in place of cuda/image.c where there is no nvcc. The test driver reads only an image's magic number, and
   has the library's functions itself. */
#include "driver.h"

static const uint64_t magic = 0xba55ed50;
const void *const cuda_image = &magic;
const char *const cuda_library = "";
