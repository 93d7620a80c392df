/* Embeds the files that CUDA_IMAGE and CUDA_LIBRARY name. */
#include "driver.h"
#include "platform/embed.h"

#ifdef CUDA_IMAGE
EMBED(cuda_fat_binary, EMBEDDED_FILE(CUDA_IMAGE));
const void *const cuda_image = cuda_fat_binary;
#else
const void *const cuda_image = NULL;
#endif

#ifdef CUDA_LIBRARY
EMBED(cuda_library_text, EMBEDDED_FILE(CUDA_LIBRARY));
const char *const cuda_library = cuda_library_text;
#else
const char *const cuda_library = NULL;
#endif
