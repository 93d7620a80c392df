/* Runs one thread of parsed PTX. */
#include <alloca.h>
#include <fenv.h>

#include "base/scalar.h"
#include "ptx_code.h"

#define INLINE static inline __attribute__((always_inline))

typedef unsigned __int128 u128;

/* The low bits of a slot, extended as the type says. */
INLINE uint64_t integer(value_type type, uint64_t bits) {
  int spare = 64 - type.bits;
  return type.letter == 's' ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

INLINE __int128 exact(value_type type, uint64_t extended) {
  return type.letter == 's' ? (__int128)(int64_t)extended : (__int128)extended;
}

/* Narrower floats are computed in f64, where rounding twice does no harm to the basic operations. */
INLINE double real(value_type type, uint64_t bits) {
  if (type.bits == 64) return scalar_f64_from_bits(bits);
  return type.bits == 32 ? scalar_f32_from_bits((uint32_t)bits) : scalar_f16_to_f32((uint16_t)bits);
}

/* A GPU's arithmetic on narrower floats has only one NaN. */
INLINE uint64_t real_bits(value_type type, double value) {
  if (type.bits == 64) return scalar_f64_bits(value);
  if (value != value) return UINT32_MAX >> (33 - type.bits);
  return type.bits == 32 ? scalar_f32_bits((float)value) : scalar_f64_to_f16(value);
}

static uint64_t low_mask(uint64_t length) { return length >= 64 ? UINT64_MAX : ((uint64_t)1 << length) - 1; }
static float flushed(float a) { return fpclassify(a) == FP_SUBNORMAL ? copysignf(0, a) : a; }

/* PTX saturates. NaN gives 0 only from a narrow float to a narrow integer. */
static uint64_t whole_to_integer(const instruction *i, double whole) {
  int is_signed = i->type.letter == 's', bits = i->type.bits;
  if (whole != whole) return i->source_type.bits == 64 || bits == 64 ? (uint64_t)1 << (bits - 1) : 0;
  double end = ldexp(1, bits - is_signed);
  if (whole >= end) return low_mask((uint64_t)(bits - is_signed));
  return is_signed ? (uint64_t)(int64_t)fmax(whole, -end) : (uint64_t)fmax(whole, 0);
}

INLINE uint64_t convert(const instruction *i, uint64_t bits) {
  static double (*const ROUNDINGS[])(double) = {[NEAREST] = rint, [DOWN] = floor, [UP] = ceil, [TO_ZERO] = trunc};
  if (i->source_type.letter != 'f') {
    uint64_t whole = integer(i->source_type, bits);
    if (i->type.letter != 'f') return integer(i->type, whole);
    bool is_signed = i->source_type.letter == 's';
    if (i->type.bits == 32) return scalar_f32_bits(is_signed ? (float)(int64_t)whole : (float)whole);
    return real_bits(i->type, is_signed ? (double)(int64_t)whole : (double)whole);
  }
  double value = real(i->source_type, bits);
  if (i->mode & WHOLE) value = ROUNDINGS[i->mode - WHOLE](value);
  if (i->mode == SATURATED) value = value > 0 ? fmin(value, 1) : 0;
  return i->type.letter == 'f' ? real_bits(i->type, value) : whole_to_integer(i, value);
}

static double fused(const instruction *i, volatile double a, volatile double b, volatile double c) {
  static const int MODES[] = {[NEAREST] = FE_TONEAREST, [DOWN] = FE_DOWNWARD, [TO_ZERO] = FE_TOWARDZERO};
  if (i->mode != NEAREST) fesetround(MODES[i->mode]);
  volatile double result = i->type.bits == 64 ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
  if (i->mode != NEAREST) fesetround(FE_TONEAREST);
  return result;
}

/* In f64 it looks at the high word alone, and gives no more. */
static double rough_reciprocal(value_type type, double a) {
  if (type.bits == 32) return flushed(1 / flushed((float)a));
  return scalar_f64_from_bits(scalar_f64_bits(1 / scalar_f64_from_bits(scalar_f64_bits(a) >> 32 << 32)) >> 32 << 32);
}

INLINE uint64_t compute_real(const instruction *i, const uint64_t *frame) {
  double a = real(i->type, frame[i->slot[1]]), b = real(i->type, frame[i->slot[2]]), result;
  switch (i->opcode) {
    case FLOAT_COMPARE: return (i->mode & (a < b ? BELOW : a > b ? ABOVE : a == b ? EQUAL : UNORDERED)) != 0;
    case FLOAT_ADD: result = a + b; break;
    case FLOAT_SUBTRACT: result = a - b; break;
    case FLOAT_MULTIPLY: result = a * b; break;
    case FLOAT_DIVIDE: result = a / b; break;
    case FLOAT_NEGATE: result = -a; break;
    case FLOAT_ABSOLUTE: result = fabs(a); break;
    case FLOAT_MINIMUM: result = a < b || b != b || (a == b && signbit(a)) ? a : b; break;
    case FLOAT_MAXIMUM: result = a > b || b != b || (a == b && signbit(b)) ? a : b; break;
    case FUSED: result = fused(i, a, b, real(i->type, frame[i->slot[3]])); break;
    case ROOT: result = sqrt(a); break;
    case RECIPROCAL: result = 1 / a; break;
    case ROUGH_RECIPROCAL: result = rough_reciprocal(i->type, a); break;
    case POWER_OF_TWO: result = flushed(exp2f((float)a)); break;
    default: result = copysign(b, a);
  }
  return real_bits(i->type, result);
}

/* A subtraction's borrow is the same bit as an addition's carry. */
static uint64_t carry_through(const instruction *i, uint64_t a, uint64_t b, uint64_t c, uint64_t *carry) {
  int bits = i->type.bits;
  uint64_t mask = low_mask((uint64_t)bits);
  u128 in = i->mode & CARRY_IN ? *carry : 0, product = (u128)a * b, sum;
  switch (i->opcode) {
    case CARRY_ADD: sum = (u128)(a & mask) + (b & mask) + in; break;
    case CARRY_SUBTRACT: sum = (u128)(a & mask) - (b & mask) - in; break;
    default: sum = (i->opcode == CARRY_LOW ? product & mask : product >> bits) + (c & mask) + in;
  }
  if (i->mode & CARRY_OUT) *carry = sum >> bits & 1;
  return (uint64_t)sum;
}

static uint64_t extract(value_type type, uint64_t from, uint8_t position, uint8_t length) {
  if (length == 0) return 0;
  return integer((value_type){type.letter, length < 64 ? length : 64},
                 (uint64_t)(exact(type, from) >> (position < 64 ? position : 64)));
}

static uint64_t insert(uint64_t field, uint64_t into, uint8_t position, uint8_t length) {
  uint64_t mask = position < 64 ? low_mask(length) << position : 0;
  return (into & ~mask) | (field << (position & 63) & mask);
}

INLINE uint64_t compute_integer(const instruction *i, const uint64_t *frame, uint64_t *carry) {
  value_type type = i->type;
  uint64_t a = integer(type, frame[i->slot[1]]), b = integer(type, frame[i->slot[2]]), c = frame[i->slot[3]];
  uint64_t flip = (uint64_t)(type.letter == 's') << 63;
  uint32_t count = (uint32_t)frame[i->slot[2]];
  switch (i->opcode) {
    case COMPARE: return (i->mode & (a == b ? EQUAL : (a ^ flip) < (b ^ flip) ? BELOW : ABOVE)) != 0;
    case MULTIPLY_WIDE: return a * b + c;
    case SHIFT_RIGHT: return (uint64_t)(exact(type, a) >> (count < 64 ? count : 64));
    case SHIFT_LEFT: return count < type.bits ? a << count : 0;
    case NEGATE: return 0 - a;
    case ABSOLUTE: return (int64_t)a < 0 ? 0 - a : a;
    case MINIMUM: return (a ^ flip) < (b ^ flip) ? a : b;
    case MAXIMUM: return (a ^ flip) > (b ^ flip) ? a : b;
    case DIVIDE: return b ? (uint64_t)(exact(type, a) / exact(type, b)) : UINT64_MAX;
    case REMAINDER: return b ? (uint64_t)(exact(type, a) % exact(type, b)) : UINT64_MAX;
    case MULTIPLY_HIGH: return (uint64_t)((u128)exact(type, a) * (u128)exact(type, b) >> type.bits);
    case FUNNEL_LEFT: return (b << 32 | a) >> (32 - c % 32);
    case FUNNEL_RIGHT: return (b << 32 | a) >> c % 32;
    case LEADING_ZEROS: return (uint64_t)(a ? __builtin_clzll(a) - (64 - type.bits) : type.bits);
    case POPULATION: return (uint64_t)__builtin_popcountll(a);
    case INSERT: return insert(a, b, (uint8_t)c, (uint8_t)frame[i->slot[4]]);
    case EXTRACT: return extract(type, a, (uint8_t)b, (uint8_t)c);
    case PERMUTE: return executor_select_bytes((uint32_t)a, (uint32_t)b, (uint32_t)c);
    default: return carry_through(i, a, b, c, carry);
  }
}

INLINE char *place_of(const function *f, const instruction *i, uint64_t *frame, const char *arguments,
                      access_kind kind) {
  uint32_t bytes = (kind == ACCESS_ATOMIC ? 1u : i->count) * i->type.bits / 8;
  uint64_t address = frame[i->slot[0]] + (uint64_t)i->offset;
  char *on_host;
  memcpy(&on_host, &address, sizeof on_host);
  switch (i->mode) {
    case ARGUMENTS: return (char *)arguments + executor_argument(address, bytes);
    case SHARED: return executor_shared((uint32_t)address, bytes, kind, i->site);
    case FRAME: return (char *)&frame[i->slot[0]] + i->offset;
    case LOCAL: return on_host;
    case VOLATILE: return executor_global(address, bytes, ACCESS_OVERWRITE, i->site);
    default:
      if (address - (uintptr_t)f->module->tables < f->module->table_bytes) return on_host;
      return executor_global(address, bytes, kind, i->site);
  }
}

INLINE void move_element(void *to, const void *from, int bits) {
  switch (bits) {
    case 32: memcpy(to, from, 4); break;
    case 64: memcpy(to, from, 8); break;
    case 16: memcpy(to, from, 2); break;
    default: memcpy(to, from, 1);
  }
}

static void run_function(const function *f, const char *arguments, const instruction *call, uint64_t *caller);

INLINE void run_code(const function *f, uint64_t *frame, const char *arguments) {
  uint64_t carry = 0, cost = 0;
  for (const instruction *i = f->code;; i++) {
    cost += i->cost;
    if ((frame[i->guard] & 1) == i->is_negated) continue;
    uint64_t *result = &frame[i->slot[0]], a = frame[i->slot[1]], b = frame[i->slot[2]];
    switch (i->opcode) {
      case MOVE: *result = a; break;
      case ADD: *result = a + b; break;
      case SUBTRACT: *result = a - b; break;
      case MULTIPLY_ADD: *result = a * b + frame[i->slot[3]]; break;
      case AND: *result = a & b; break;
      case OR: *result = a | b; break;
      case XOR: *result = a ^ b; break;
      case NOT: *result = ~a; break;
      case SELECT: *result = frame[i->slot[3]] & 1 ? a : b; break;
      case CONVERT: *result = convert(i, a); break;
      case ADDRESS_OF: *result = (uintptr_t)&frame[i->slot[1]]; break;
      case BRANCH: i += i->offset - 1; break;
      case BARRIER: executor_barrier(i->site); break;
      case RETURN: executor.instructions += cost; return;
      case PACK:
        for (int n = 1, bits = i->type.bits / i->count; n < i->count; n++)
          a = insert(frame[i->slot[1 + n]], a, (uint8_t)(n * bits), (uint8_t)bits);
        *result = a;
        break;
      case UNPACK:
        a = frame[i->slot[i->count]];
        for (int n = 0; n < i->count; n++) frame[i->slot[n]] = a >> n * i->type.bits / i->count;
        break;
      case LOAD: {
        const char *from = place_of(f, i, frame, arguments, ACCESS_READ);
        for (int n = 0; n < i->count; n++, from += i->type.bits / 8) {
          move_element(&a, from, i->type.bits);
          frame[i->slot[1 + n]] = integer(i->type, a);
        }
        break;
      }
      case STORE: {
        char *to = place_of(f, i, frame, arguments, ACCESS_WRITE);
        for (int n = 0; n < i->count; n++, to += i->type.bits / 8)
          move_element(to, &frame[i->slot[1 + n]], i->type.bits);
        break;
      }
      case ATOMIC_MAX:
      case ATOMIC_ADD: {
        char *word = place_of(f, i, frame, arguments, ACCESS_ATOMIC);
        move_element(&a, word, i->type.bits);
        frame[i->slot[1]] = a = integer(i->type, a);
        b = i->opcode == ATOMIC_ADD ? a + b : a > b ? a : b;
        move_element(word, &b, i->type.bits);
        break;
      }
      case CALL:
        if (i->mode) *result = i->native(a, b);
        if (!i->mode) run_function(i->callee, arguments, i, frame);
        break;
      default: *result = i->opcode >= FLOAT_ADD ? compute_real(i, frame) : compute_integer(i, frame, &carry);
    }
  }
}

static void run_function(const function *f, const char *arguments, const instruction *call, uint64_t *caller) {
  uint64_t *frame = (uint64_t *)alloca((size_t)(f->constants + f->registers) * sizeof *frame) + f->constants;
  memcpy(frame - f->constants, f->constant, (size_t)f->constants * sizeof *frame);
  frame[THREAD_SLOT] = executor.thread;
  frame[THREADS_SLOT] = executor.threads;
  frame[BLOCK_SLOT] = executor.block;
  for (int n = 1; call && n < f->parameters; n++)
    memcpy(frame + f->parameter[n].first, caller + call->slot[n], (size_t)f->parameter[n].count * sizeof *frame);
  run_code(f, frame, arguments);
  if (call)
    memcpy(caller + call->slot[0], frame + f->parameter[0].first, (size_t)f->parameter[0].count * sizeof *frame);
}

void ptx_run_kernel(const emulated_kernel *kernel, const void *arguments) {
  run_function((const function *)kernel, arguments, NULL, NULL);
}
