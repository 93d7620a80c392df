/* Random draws against Philox's published answers and a plain reading of their definitions. */
#include <math.h>
#include <string.h>

#include "base/context.h"
#include "operands.h"

typedef struct generator {
  uint64_t seed, draws;
} generator;

typedef struct random_request {
  kerf_distribution kind;
  kerf_dtype dtype;
  int64_t count, low, high;
} random_request;

static void philox(uint64_t seed, uint64_t number, uint64_t pair, uint64_t word[2]) {
  uint32_t x[4] = {(uint32_t)pair, (uint32_t)(pair >> 32), (uint32_t)number, (uint32_t)(number >> 32)};
  uint32_t key[2] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
  for (int round = 0; round < 10; round++, key[0] += 0x9e3779b9, key[1] += 0xbb67ae85) {
    uint64_t left = x[0] * UINT64_C(0xd2511f53), right = x[2] * UINT64_C(0xcd9e8d57);
    x[0] = (uint32_t)(right >> 32) ^ x[1] ^ key[0];
    x[2] = (uint32_t)(left >> 32) ^ x[3] ^ key[1];
    x[1] = (uint32_t)right;
    x[3] = (uint32_t)left;
  }
  word[0] = (uint64_t)x[1] << 32 | x[0];
  word[1] = (uint64_t)x[3] << 32 | x[2];
}

static void the_reference_gives_the_published_answers(void **state) {
  (void)state;
  uint64_t word[2];
  philox(0, 0, 0, word);
  assert_true(word[0] == 0xe169c58d6627e8d5 && word[1] == 0x9b00dbd8bc57ac4c);
  philox(0x299f31d0a4093822, 0x0370734413198a2e, 0x85a308d3243f6a88, word);
  assert_true(word[0] == 0x94fdccebd16cfe09 && word[1] == 0x24126ea15001e420);
}

static long double fraction(uint64_t word, int bits) { return ldexpl(word >> (64 - bits), -bits); }

static void check_value(generator from, const random_request *request, int64_t i, long double actual) {
  uint64_t word[2];
  kerf_dtype dtype = request->dtype;
  philox(from.seed, from.draws, (uint64_t)(request->kind == KERF_INTEGERS ? i : i / 2), word);
  if (request->kind == KERF_UNIFORM) {
    assert_true(actual == fraction(word[i % 2], (int[]){11, 8, 24, 53}[dtype - KERF_F16]));
  } else if (request->kind == KERF_NORMAL) {
    long double radius = sqrtl(-2 * logl(1 - fraction(word[0], 53))), angle = (fraction(word[1], 53) - 0.5) * acosl(0);
    long double exact = radius * (i % 2 != (int64_t)(word[1] >> 1 & 1) ? sinl(angle)
                                  : word[1] & 1                        ? -cosl(angle)
                                                                       : cosl(angle));
    long double tolerance = (long double[]){0x1p-11, 0x1p-8, 0x1p-24, 0x1p-50}[dtype - KERF_F16];
    assert_true(fabsl(actual - exact) <= tolerance * fmaxl(fabsl(exact), 1e-4));
  } else {
    unsigned __int128 range = (unsigned __int128)((__int128)request->high - request->low + 1);
    uint64_t offset = (uint64_t)((word[0] * range + (word[1] * range >> 64)) >> 64);
    assert_true(actual == (long double)request->low + offset && actual <= request->high);
  }
}

static void every_value_follows_from_its_position(void **state) {
  (void)state;
  draw_seed(60);
  kerf_context *context = kerf_open(NULL);
  for (int trial = 0; trial < 150; trial++) {
    random_request request = {.kind = (kerf_distribution)(trial % 3),
                              .dtype = (kerf_dtype)draw(KERF_F16, KERF_F64),
                              .count = draw(1, trial < 12 ? 40000 : 300)};
    if (request.kind == KERF_INTEGERS) {
      request.dtype = (kerf_dtype)draw(KERF_I8, KERF_I64);
      int spare = 64 - 8 * dtype_width(request.dtype);
      request.low = draw(0, 3) ? (int64_t)(draw_bits() | UINT64_C(1) << 63) >> draw(spare, 63) : INT64_MIN >> spare;
      request.high = draw(0, 1) ? (int64_t)(draw_bits() >> 1) >> draw(spare, 63) : INT64_MAX >> spare;
    }
    generator before = {draw_bits(), draw_bits()};
    kerf_tensor *source =
        kerf_op(context, "full",
                KERF_ARGS(KERF_INTS(2), KERF_INTS((int64_t)before.seed, (int64_t)before.draws), kerf_arg_text("i64")));
    kerf_arg g = kerf_arg_tensor(source), shape = kerf_arg_int(request.count),
             dtype = kerf_arg_text(dtype_name(request.dtype));
    context->services.threads = (int)draw(1, 4);
    for (int call = 0; call < 2; call++, before.draws++) {
      kerf_tensor *drawn =
          request.kind == KERF_INTEGERS
              ? kerf_op(context, "integers",
                        KERF_ARGS(g, kerf_arg_int(request.low), kerf_arg_int(request.high), shape, dtype))
              : kerf_op(context, request.kind == KERF_UNIFORM ? "uniform" : "normal", KERF_ARGS(g, shape, dtype));
      assert_non_null(drawn);
      size_t width = (size_t)dtype_width(request.dtype);
      static char values[40000 * 8];
      assert_int_equal(kerf_read(context, drawn, values, (size_t)request.count * width), KERF_OK);
      for (int64_t i = 0; i < request.count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, values + (size_t)i * width, width);
        check_value(before, &request, i, element_value(request.dtype, bits));
      }
      kerf_release(drawn);
    }
    kerf_release(source);
  }
  kerf_tensor *wrong = kerf_op(context, "range", KERF_ARGS(kerf_arg_int(1), kerf_arg_int(3)));
  assert_non_null(wrong);
  assert_null(kerf_op(context, "uniform", KERF_ARGS(kerf_arg_move(wrong), kerf_arg_int(1))));
  kerf_close(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_reference_gives_the_published_answers),
      cmocka_unit_test(every_value_follows_from_its_position),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
