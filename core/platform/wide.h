/* Division of 128 bits. 32-bit compilers have no such type, and clang-cl links no routine for it. */
#ifndef KERF_PLATFORM_WIDE_H
#define KERF_PLATFORM_WIDE_H

#include "platform/compiler.h"

/* `high` must be less than `divisor`. */
static inline uint64_t wide_quotient(uint64_t high, uint64_t low, uint64_t divisor) {
#if defined(__x86_64__)
  __asm__("divq %2" : "+a"(low), "+d"(high) : "r"(divisor) : "cc");
#elif defined(__SIZEOF_INT128__) && !defined(_WIN32)
  low = (uint64_t)(((unsigned __int128)high << 64 | low) / divisor);
#else
  for (int i = 0; i < 64; i++) {
    uint64_t carry = high >> 63;
    high = high << 1 | low >> 63, low <<= 1;
    if (carry || high >= divisor) high -= divisor, low++;
  }
#endif
  return low;
}

#endif
