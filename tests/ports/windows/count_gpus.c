/* Prints how many GPUs the driver has, or why kerf could not ask it. */
#include <stdio.h>

#include "kerf_device.h"

int main(void) {
  int count;
  kerf_error error;
  if (cuda_count(&count, &error) == KERF_OK) return printf("%d GPUs\n", count) < 0;
  puts(error.text);
  return 1;
}
