/* Embeds the file that CUDA_IMAGE names. */
#include "driver.h"

#ifdef CUDA_IMAGE
__asm__(".pushsection .rodata\n.balign 64\ncuda_fat_binary:\n.incbin \"" CUDA_IMAGE "\"\n.popsection");
extern const char cuda_fat_binary[] __attribute__((visibility("hidden")));
const void *const cuda_image = cuda_fat_binary;
#else
const void *const cuda_image = NULL;
#endif
