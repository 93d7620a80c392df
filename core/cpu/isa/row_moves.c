/* Moves in and out of a tile. */
#include "cpu/isa/typed.h"
#include "cpu/rows.h"

static void splat(char *block, const char *element, int width) {
  uint64_t VECTOR_OF(VECTOR_BYTES) words = {0};
  words += width == 8   ? LOAD(uint64_t, element, 0)
           : width == 4 ? LOAD(uint32_t, element, 0) * (UINT64_MAX / UINT32_MAX)
           : width == 2 ? LOAD(uint16_t, element, 0) * (UINT64_MAX / UINT16_MAX)
                        : LOAD(uint8_t, element, 0) * (UINT64_MAX / UINT8_MAX);
  for (int i = 0; i < ROW_BLOCK_BYTES; i += VECTOR_BYTES) memcpy(block + i, &words, VECTOR_BYTES);
}

/* Each move takes too much, and the next overwrites the excess. The last rows are exact, to stay in bounds. */
SPECIALISED void pack_rows(char *to, const char *from, int64_t rows, int64_t pitch, int64_t bytes, int64_t ahead,
                           int unit) {
  int64_t row = 0, wide = rows - (2 * bytes >= unit ? 1 : 7);
  UNROLL(4)
  for (; row < wide; row++) {
    compute_prefetch(from, row * pitch + ahead);
    if (unit == VECTOR_BYTES)
      STORE(lanes, to + row * bytes, 0, lanes_read(from + row * pitch));
    else
      memcpy(to + row * bytes, from + row * pitch, (size_t)unit);
  }
  for (; row < rows; row++) memcpy(to + row * bytes, from + row * pitch, (size_t)bytes);
}

static void short_rows(char *to, const char *from, int64_t rows, int64_t pitch, int64_t bytes, int64_t ahead) {
  if (bytes <= LANE_BYTES)
    pack_rows(to, from, rows, pitch, bytes, ahead, LANE_BYTES);
  else
    pack_rows(to, from, rows, pitch, bytes, ahead, ROW_SHORT_BYTES);
}

#define REPEAT(name, Type, unit)                                                                              \
  static void name(char *to, const char *from, int64_t rows, int64_t pitch, int64_t columns, int64_t ahead) { \
    typedef Type vector VECTOR_OF(unit);                                                                      \
    (void)ahead;                                                                                              \
    UNROLL(4)                                                                                                 \
    for (int64_t row = 0; row < rows - 1; row++)                                                              \
      STORE(vector, to + row * columns * sizeof(Type), 0, (vector){0} + LOAD(Type, from + row * pitch, 0));   \
    for (int64_t i = (rows - 1) * columns; i < rows * columns; i++)                                           \
      STORE(Type, to, i, LOAD(Type, from + (rows - 1) * pitch, 0));                                           \
  }
REPEAT(repeat_4, uint32_t, ROW_MOST_CHANNELS * 4)
REPEAT(repeat_8, uint64_t, ROW_MOST_CHANNELS * 8)

#ifdef LANES_LOOK_UP
/* A lane of output comes from as many windows as there are channels. The last ends with the last element. */
SPECIALISED void gather_channel(char *to, const char *from, int64_t rows, int64_t pitch, int64_t columns, int64_t ahead,
                                int width, int channels) {
  static const char counting[LANE_BYTES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  lanes byte = lanes_load(counting, 0), index[ROW_MOST_CHANNELS];
  lanes source = (byte & (uint8_t)-width) * (uint8_t)channels + (byte & (uint8_t)(width - 1));
  int start[ROW_MOST_CHANNELS];
  for (int k = 0; k < channels; k++) {
    start[k] = k * LANE_BYTES - (k == channels - 1 ? k * width : 0);
    index[k] = (source - (uint8_t)start[k]) | (lanes)(source >> 4 != (uint8_t)k);
  }
  int64_t bytes = columns * width;
  for (int64_t row = 0; row < rows; row++, to += bytes) {
    const char *in = from + row * pitch;
    int64_t done = 0;
    for (; done + VECTOR_BYTES <= bytes; done += VECTOR_BYTES) {
      for (int cache_line = 0; cache_line < VECTOR_BYTES * channels; cache_line += 64)
        compute_prefetch(in, done * channels + ahead + cache_line);
      lanes value = {0};
      for (int k = 0; k < channels; k++)
        value |= LANES_LOOK_UP(lanes_load(in + done * channels + start[k], LANE_BYTES * channels), index[k]);
      STORE(lanes, to + done, 0, value);
    }
    if (done == bytes) continue;
    int64_t low = cpu_min(done, bytes - LANE_BYTES), apart = bytes - LANE_BYTES - low;
    lanes value = {0};
    for (int k = 0; k < channels; k++)
      value |= LANES_LOOK_UP(lanes_load(in + low * channels + start[k], apart * channels), index[k]);
    lanes_store(to + low, apart, value);
  }
}

#define FOR_CHANNELS(X) X(1, 2) X(1, 3) X(1, 4) X(2, 2) X(2, 3) X(2, 4) X(4, 2) X(4, 3)
#define DEFINE(width, channels)                                                                        \
  static void channel_##width##_of_##channels(char *to, const char *from, int64_t rows, int64_t pitch, \
                                              int64_t columns, int64_t ahead) {                        \
    gather_channel(to, from, rows, pitch, columns, ahead, width, channels);                            \
  }
#define ENTRY(width, channels) .channel[width][channels] = channel_##width##_of_##channels,
FOR_CHANNELS(DEFINE)
#else
#define FOR_CHANNELS(X)
#endif

static void stream(char *to, const char *from, int64_t bytes) {
  int64_t done = cpu_min(bytes, (int64_t)(-(uintptr_t)to & 63));
  if (done) memcpy(to, from, (size_t)done);
  for (int64_t end = done + ((bytes - done) & -64); done < end; done += VECTOR_BYTES)
    lanes_stream(to + done, LOAD(lanes, from + done, 0));
  if (done < bytes) memcpy(to + done, from + done, (size_t)(bytes - done));
}

static void fence(void) {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

const row_moves ISA(move_rows) = {.splat = splat,
                                  .short_rows = short_rows,
                                  .repeat = {[4] = repeat_4, [8] = repeat_8},
                                  .stream = stream,
                                  .fence = fence,
                                  FOR_CHANNELS(ENTRY)};
