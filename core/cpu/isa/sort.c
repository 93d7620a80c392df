/* The kernels of SORT, for both widths of key. */
#include "cpu/isa/typed.h"
#include "cpu/sort_kernels.h"

enum {
  NETWORK_VECTORS = 16,
  BATCH_VECTORS = 8, /* a partition reads this many at once, so that it seldom has to guess from which end */
};

#if defined(__AVX512F__)
#define KEY_BYTES 64
#define INTRINSIC(name) ISA_EXPAND(_mm512_##name, INTEGERS)
#elif defined(__AVX2__)
#define KEY_BYTES 32
#define INTRINSIC(name) ISA_EXPAND(_mm256_##name, INTEGERS)

/* For each mask of 8 lanes, the lanes whose bit is clear and then the others, in order, at 4 bits each. */
#define PLACE_OF(mask, lane) \
  ((mask) >> (lane)&1 ? 8 - count_ones((mask) >> (lane)) : count_ones(~(mask) & ((1 << (lane)) - 1)))
#define LANE_AT(mask, lane) ((uint32_t)(lane) << 4 * PLACE_OF(mask, lane))
#define ORDER_1(m) \
  (LANE_AT(m, 1) | LANE_AT(m, 2) | LANE_AT(m, 3) | LANE_AT(m, 4) | LANE_AT(m, 5) | LANE_AT(m, 6) | LANE_AT(m, 7))
#define ORDER_4(m) ORDER_1(m), ORDER_1((m) + 1), ORDER_1((m) + 2), ORDER_1((m) + 3)
#define ORDER_16(m) ORDER_4(m), ORDER_4((m) + 4), ORDER_4((m) + 8), ORDER_4((m) + 12)
#define ORDER_64(m) ORDER_16(m), ORDER_16((m) + 16), ORDER_16((m) + 32), ORDER_16((m) + 48)
static const uint32_t PARTITION_ORDER[256] = {ORDER_64(0), ORDER_64(64), ORDER_64(128), ORDER_64(192)};
#else
#define KEY_BYTES (int)sizeof(KEY) /* without a shuffle by mask, single keys are quickest */
#endif

#define DTYPE narrow
#define INTEGERS epi32
#define KEY int32_t
#define KEY_MAX INT32_MAX
#define KEY_INFINITY 0x7f800000
#include "cpu/isa/sort.h"

#define DTYPE wide
#define INTEGERS epi64
#define KEY int64_t
#define KEY_MAX INT64_MAX
#define KEY_INFINITY 0x7ff0000000000000
#include "cpu/isa/sort.h"
