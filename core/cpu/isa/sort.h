/* Included by sort.c once for each type of KEY. */

typedef KEY TYPED(keys) VECTOR_OF(KEY_BYTES);
#define KEYS TYPED(keys)
#define COUNT (KEY_BYTES / (int)sizeof(KEY))
#define FEW (NETWORK_VECTORS * COUNT)

/* ---- Between values and keys ---- */

SPECIALISED bool TYPED(read_as)(KEY *keys, const char *from, int64_t stride, int64_t count, bool is_float, KEY flip) {
  KEY negative_zeros = 0;
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) {
    KEY bits = LOAD(KEY, from + i * stride, 0), magnitude = bits & KEY_MAX, sign = bits < 0 ? -1 : 0;
    keys[i] = flip ^ (!is_float ? bits : magnitude > KEY_INFINITY ? KEY_MAX : (magnitude ^ sign) - sign);
    negative_zeros |= is_float && bits == ~KEY_MAX ? -1 : 0;
  }
  return negative_zeros;
}

static bool TYPED(read)(void *keys, const char *from, int64_t stride, int64_t count, key_code code) {
  if (stride != sizeof(KEY)) {
    for (int64_t i = 0; i < count; i++) ((KEY *)keys)[i] = LOAD(KEY, from + i * stride, 0);
    from = keys;
  }
  return code.is_float ? TYPED(read_as)(keys, from, sizeof(KEY), count, true, (KEY)code.flip)
                       : TYPED(read_as)(keys, from, sizeof(KEY), count, false, (KEY)code.flip);
}

SPECIALISED void TYPED(write_as)(char *to, int64_t stride, const KEY *keys, int64_t count, key_code code) {
  KEY magnitudes = code.is_float ? KEY_MAX : 0, flip = (KEY)code.flip;
  INDEPENDENT
  for (int64_t i = 0; i < count; i++) {
    KEY key = keys[i] ^ flip, turn = key < 0 ? magnitudes : 0, bits = (key - (turn & 1)) ^ turn;
    memcpy(to + i * stride, &bits, sizeof bits);
  }
}

static void TYPED(write)(char *to, int64_t stride, const void *keys, int64_t count, key_code code) {
  if (stride == sizeof(KEY))
    TYPED(write_as)(to, sizeof(KEY), keys, count, code);
  else
    TYPED(write_as)(to, stride, keys, count, code);
}

static key_span TYPED(span)(const void *keys, int64_t count) {
  KEY least = KEY_MAX, most = ~KEY_MAX;
  for (int64_t i = 0; i < count; i++) {
    KEY key = ((const KEY *)keys)[i];
    least = key < least ? key : least;
    most = key > most ? key : most;
  }
  return (key_span){least, most};
}

/* ---- Vectors of keys ---- */

SPECIALISED KEYS TYPED(lane_numbers)(void) {
  KEYS numbers = {0};
  UNROLL(16) for (int i = 0; i < COUNT; i++) numbers[i] = i;
  return numbers;
}

/* The lanes of `b` are numbered after those of `a`. */
SPECIALISED KEYS TYPED(shuffle)(KEYS a, KEYS b, KEYS lane) {
#ifndef SHUFFLE_VECTORS
  KEYS picked = a;
  UNROLL(16) for (int i = 0; i < COUNT; i++) picked[i] = (lane[i] < COUNT ? a : b)[lane[i] % COUNT];
  return picked;
#else
  return SHUFFLE_VECTORS(a, b, lane);
#endif
}

SPECIALISED void TYPED(order_pair)(KEYS *low, KEYS *high) {
  KEYS a = *low, b = *high;
#if defined(__AVX512F__)
  *low = (KEYS)INTRINSIC(min)((__m512i)a, (__m512i)b);
  *high = (KEYS)INTRINSIC(max)((__m512i)a, (__m512i)b);
#elif defined(__AVX2__) && KEY_MAX == INT32_MAX
  *low = (KEYS)INTRINSIC(min)((__m256i)a, (__m256i)b);
  *high = (KEYS)INTRINSIC(max)((__m256i)a, (__m256i)b);
#elif defined(__AVX2__)
  KEYS change = (a ^ b) & (KEYS)(a > b);
  *low = a ^ change;
  *high = b ^ change;
#else
  *low = (KEYS){a[0] < b[0] ? a[0] : b[0]};
  *high = (KEYS){a[0] < b[0] ? b[0] : a[0]};
#endif
}

SPECIALISED KEYS TYPED(load)(const KEY *from) {
  KEYS keys;
  memcpy(&keys, from, sizeof keys);
  return keys;
}

/* These touch only the keys before `end`. The other lanes load as the greatest key. */
SPECIALISED KEYS TYPED(load_part)(const KEY *keys, int first, int end) {
  KEYS present = (KEYS)(TYPED(lane_numbers)() + first < end), part = ~present & KEY_MAX;
#if defined(__AVX512F__)
  __m512i mask = (__m512i)present;
  return (KEYS)INTRINSIC(mask_loadu)((__m512i)part, ISA_EXPAND(INTRINSIC(test), mask)(mask, mask), keys + first);
#elif defined(__AVX2__)
  return part | (KEYS)INTRINSIC(maskload)((const void *)(keys + first), (__m256i)present);
#else
  return first < end ? TYPED(load)(keys + first) : part;
#endif
}

SPECIALISED void TYPED(store_part)(KEY *keys, int first, int end, KEYS part) {
#if defined(__AVX512F__)
  __m512i mask = (__m512i)(TYPED(lane_numbers)() + first < end);
  INTRINSIC(mask_storeu)(keys + first, ISA_EXPAND(INTRINSIC(test), mask)(mask, mask), (__m512i)part);
#elif defined(__AVX2__)
  INTRINSIC(maskstore)((void *)(keys + first), (__m256i)(TYPED(lane_numbers)() + first < end), (__m256i)part);
#else
  if (first < end) keys[first] = part[0];
#endif
}

/* One bit for each lane in which `a` is the greater. */
SPECIALISED uint64_t TYPED(greater)(KEYS a, KEYS b) {
#if defined(__AVX512F__)
  return ISA_EXPAND(INTRINSIC(cmpgt), mask)((__m512i)a, (__m512i)b);
#elif defined(__AVX2__)
  return (unsigned)(sizeof(KEY) == 4 ? _mm256_movemask_ps((__m256)(a > b)) : _mm256_movemask_pd((__m256d)(a > b)));
#else
  return a[0] > b[0];
#endif
}

static int64_t TYPED(keep_below)(void *keys, int64_t *position, int64_t first, int64_t count, int64_t limit) {
  KEY *key = keys;
  int64_t kept = 0;
  for (int64_t start = 0; start < count; start += 64) {
    uint64_t below = 0;
    if (count - start >= 64) {
      UNROLL(16)
      for (int i = 0; i < 64; i += COUNT)
        below |= TYPED(greater)((KEYS){0} + (KEY)limit, TYPED(load)(key + start + i)) << i;
    } else {
      for (int64_t i = 0; i < count - start; i++) below |= (uint64_t)(key[start + i] < limit) << i;
    }
    for (; below; below &= below - 1) {
      key[kept] = key[start + trailing_zeros(below)];
      position[kept++] = first + start + trailing_zeros(below);
    }
  }
  return kept;
}

/* ---- A bitonic network. Key i is in lane i / vectors of vector i % vectors, so most stages need no shuffle. ---- */

/* Orders each key i with key i ^ `pairing`. */
SPECIALISED void TYPED(stage)(KEYS *x, int vectors, int pairing) {
  int across = pairing / vectors, top = across ? 1 << (63 - leading_zeros((uint64_t)across)) : 0;
  KEYS lane = TYPED(lane_numbers)(), partner = lane ^ across, upper = lane + ((KEYS)((lane & top) != 0) & COUNT);
  UNROLL(16) for (int v = 0; v < vectors; v++) {
    int w = v ^ pairing % vectors;
    if (w < v) continue;
    KEYS low = x[v], high = TYPED(shuffle)(x[w], x[w], partner);
    TYPED(order_pair)(&low, &high);
    KEYS other = TYPED(shuffle)(high, low, upper);
    x[w] = TYPED(shuffle)(other, other, partner);
    x[v] = TYPED(shuffle)(low, high, upper);
  }
}

/* The first half of the vectors are full. */
SPECIALISED void TYPED(sort_vectors)(KEY *keys, int count, int vectors) {
  KEYS x[NETWORK_VECTORS], zipped[NETWORK_VECTORS], lane = TYPED(lane_numbers)();
  KEYS zip = (lane >> 1) + (lane & 1) * COUNT;
  int rounds = COUNT == 1 ? 0 : trailing_zeros((uint64_t)vectors), merges = trailing_zeros((uint64_t)(vectors * COUNT));
  UNROLL(16) for (int v = 0; v < vectors; v++) {
    x[v] = v < vectors / 2 ? TYPED(load)(keys + (int64_t)v * COUNT) : TYPED(load_part)(keys, v * COUNT, count);
  }
  UNROLL(16) for (int merge = 0; merge < merges; merge++) {
    TYPED(stage)(x, vectors, (2 << merge) - 1);
    UNROLL(16) for (int bit = 1; bit < merges; bit++) {
      if (bit <= merge) TYPED(stage)(x, vectors, 1 << (merge - bit));
    }
  }
  UNROLL(16) for (int round = 0; round < rounds; round++) {
    UNROLL(16) for (int v = 0; v < vectors; v++) {
      zipped[v] = TYPED(shuffle)(x[v / 2], x[v / 2 + vectors / 2], zip + v % 2 * COUNT / 2);
    }
    UNROLL(16) for (int v = 0; v < vectors; v++) x[v] = zipped[v];
  }
  UNROLL(16) for (int v = 0; v < vectors; v++) {
    if (v < vectors / 2)
      STORE(KEYS, keys, v, x[v]);
    else
      TYPED(store_part)(keys, v * COUNT, count, x[v]);
  }
}

static void TYPED(sort_few)(void *keys, int64_t count) {
  switch ((count - 1) / COUNT) {
    case 0: TYPED(sort_vectors)(keys, (int)count, 1); break;
    case 1: TYPED(sort_vectors)(keys, (int)count, 2); break;
    case 2 ... 3: TYPED(sort_vectors)(keys, (int)count, 4); break;
    case 4 ... 7: TYPED(sort_vectors)(keys, (int)count, 8); break;
    default: TYPED(sort_vectors)(keys, (int)count, NETWORK_VECTORS);
  }
}

/* ---- Partitions ---- */

static int64_t TYPED(choose_pivot)(const void *keys, int64_t count) {
  KEY sample[FEW];
  int64_t size = count < (int64_t)16 * FEW ? (COUNT < 8 ? 4 : 8) : FEW / 2, step = count / size;
  for (int64_t i = 0; i < size; i++) sample[i] = ((const KEY *)keys)[i * step + step / 2];
  TYPED(sort_few)(sample, size);
  return sample[(size - 1) / 2];
}

/* Puts the first `count` lanes at the two ends of a gap, and may write a whole vector at each. */
SPECIALISED void TYPED(deal)(KEY **low, KEY **high, KEYS keys, int count, KEY pivot) {
#if defined(__AVX512F__)
  unsigned above = (unsigned)TYPED(greater)(keys, (KEYS){0} + pivot) & ((1U << count) - 1);
  int highs = count_ones(above);
  STORE(KEYS, *low, 0, (KEYS)INTRINSIC(maskz_compress)(~above, (__m512i)keys));
  INTRINSIC(mask_storeu)(*high - highs, (1U << highs) - 1, INTRINSIC(maskz_compress)(above, (__m512i)keys));
  *low += count - highs;
  *high -= highs;
#elif defined(__AVX2__)
  unsigned words = sizeof(KEY) / 4, above = (unsigned)_mm256_movemask_ps((__m256)(keys > pivot));
  if (count < COUNT) above &= (1U << count * words) - 1;
  __m256i order =
      _mm256_srlv_epi32(_mm256_set1_epi32((int)PARTITION_ORDER[above]), _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28));
  keys = (KEYS)_mm256_permutevar8x32_epi32((__m256i)keys, order);
  STORE(KEYS, *low, 0, keys);
  STORE(KEYS, *high, -1, keys);
  size_t high_bytes = (size_t)count_ones(above) * 4;
  *low = (KEY *)((char *)(*low + count) - high_bytes);
  *high = (KEY *)((char *)*high - high_bytes);
#else
  if (count == 0) return;
  size_t above = keys[0] > pivot;
  OPAQUE(above); /* or it becomes a branch */
  **low = (*high)[-1] = keys[0];
  *low += 1 - above;
  *high -= above;
#endif
}

/* A batch from each end is held back. That leaves room to write in place, as long as the next batch comes from the end
   that has less of it. */
static int64_t TYPED(partition)(void *keys, int64_t count, int64_t pivot) {
  const int64_t batch = (int64_t)BATCH_VECTORS * COUNT;
  KEY *low = keys, *high = low + count, *next = low + batch, *end = high - batch;
  KEYS held[2 * BATCH_VECTORS], x[BATCH_VECTORS];
  UNROLL(16) for (int64_t v = 0; v < BATCH_VECTORS; v++) {
    held[v] = TYPED(load)(low + v * COUNT);
    held[BATCH_VECTORS + v] = TYPED(load)(end + v * COUNT);
  }
  TYPED(deal)(&low, &high, TYPED(load)(next), (int)(count & (COUNT - 1)), (KEY)pivot);
  for (next += count & (COUNT - 1); (end - next) & (batch - 1); next += COUNT)
    TYPED(deal)(&low, &high, TYPED(load)(next), COUNT, (KEY)pivot);
  while (next < end) {
    const KEY *from = next;
    if (next - low <= batch)
      next += batch;
    else
      from = end -= batch;
    UNROLL(16) for (int64_t v = 0; v < BATCH_VECTORS; v++) x[v] = TYPED(load)(from + v * COUNT);
    UNROLL(16) for (int v = 0; v < BATCH_VECTORS; v++) TYPED(deal)(&low, &high, x[v], COUNT, (KEY)pivot);
  }
  UNROLL(16) for (int v = 0; v < 2 * BATCH_VECTORS; v++) TYPED(deal)(&low, &high, held[v], COUNT, (KEY)pivot);
  return low - (KEY *)keys;
}

const sort_kernels ISA(ISA_EXPAND(DTYPE, sort)) = {sizeof(KEY),     FEW,
                                                   TYPED(read),     TYPED(write),
                                                   TYPED(span),     TYPED(keep_below),
                                                   TYPED(sort_few), TYPED(choose_pivot),
                                                   TYPED(partition)};

#undef FEW
#undef KEYS
#undef COUNT
#undef DTYPE
#undef INTEGERS
#undef KEY
#undef KEY_MAX
#undef KEY_INFINITY
