/* The interpreter of programs. Every thread of a launch takes the same operations, so its branches never diverge, and
   their cost is shared by the thread's lanes. */
#pragma once

#include <type_traits>

#include "operands.cuh"

/* Each elementwise op becomes a struct whose `apply` is overloaded on the families of its domain. */
#define OPERANDS_1(a, b) a
#define OPERANDS_2(a, b) a, b
#define OVERLOAD(name, operands, dtype, type) \
  DEVICE auto apply(type a, [[maybe_unused]] type b) { return scalar_##name##_##dtype(OPERANDS_##operands(a, b)); }
#define OVERLOAD_INTEGERS(name, operands)   \
  static constexpr bool ON_INTEGERS = true; \
  OVERLOAD(name, operands, i32, int32_t)    \
  OVERLOAD(name, operands, u32, uint32_t) OVERLOAD(name, operands, i64, int64_t) OVERLOAD(name, operands, u64, uint64_t)
#define OVERLOAD_FLOATS(name, operands)   \
  static constexpr bool ON_FLOATS = true; \
  OVERLOAD(name, operands, f32, float) OVERLOAD(name, operands, f64, double)
#define OVERLOAD_NUMBERS(name, operands) OVERLOAD_INTEGERS(name, operands) OVERLOAD_FLOATS(name, operands)

struct elementwise_op {
  static constexpr bool ON_INTEGERS = false, ON_FLOATS = false;
};

#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) \
  struct op_##name : elementwise_op {                            \
    OVERLOAD_##domain(name, operands)                            \
  };
#include "base/elementwise.def"

/* The code of these is long, so it is not repeated for each lane. */
template <kerf_opcode Opcode>
constexpr bool IS_LONG = Opcode == KERF_OP_IDIV || Opcode == KERF_OP_MOD || Opcode == KERF_OP_POW ||
                         (Opcode >= KERF_OP_EXP && Opcode <= KERF_OP_TANH);

/* Nor is it repeated for each kernel: nvcc would take many minutes over that. */
template <class Op, class T>
DEVICE_CALLED auto apply_called(T a, T b) {
  return Op::apply(a, b);
}

template <class Lane>
struct interpreter {
  using value = lanes<Lane>;
  using Signed = std::make_signed_t<Lane>;
  static constexpr int COUNT = value::COUNT, PACKED = 16 / sizeof(Lane);
  using slot_packet = packet<Lane, PACKED>;
  static constexpr bool IS_WIDE = sizeof(Lane) == 8;

  value result = {}, second = {};

  DEVICE uint64_t widened(Lane lane, uint32_t family) {
    return family == LANE_SIGNED ? (uint64_t)(int64_t)(Signed)lane : lane;
  }

  /* result = function(result, second). The long form rotates the lanes past one copy of the function. */
  template <class T, bool IsLong = false, class Function>
  DEVICE_METHOD void for_lanes(Function function) {
    auto apply = [&](int n) { return (Lane)to_bits(function(from_bits<T>(result.at[n]), from_bits<T>(second.at[n]))); };
    if constexpr (IsLong) {
      ROLLED for (int turn = 0; turn < COUNT; turn++) {
        Lane answer = apply(0);
        UNROLLED for (int n = 1; n < COUNT; n++) {
          result.at[n - 1] = result.at[n];
          second.at[n - 1] = second.at[n];
        }
        result.at[COUNT - 1] = answer;
      }
    } else {
      UNROLLED for (int n = 0; n < COUNT; n++) result.at[n] = apply(n);
    }
  }

  template <class Op, bool IsLong>
  DEVICE_METHOD void elementwise(uint32_t family) {
    auto function = [](auto a, auto b) {
      if constexpr (IsLong) return apply_called<Op>(a, b);
      if constexpr (!IsLong) return Op::apply(a, b);
    };
    if constexpr (Op::ON_FLOATS) {
      if (family == LANE_F32) return for_lanes<float, IsLong>(function);
    }
    if constexpr (Op::ON_FLOATS && IS_WIDE) {
      if (family == LANE_F64) return for_lanes<double, IsLong>(function);
    }
    if constexpr (Op::ON_INTEGERS) {
      if (family == LANE_SIGNED) return for_lanes<Signed, IsLong>(function);
      for_lanes<Lane, IsLong>(function);
    }
  }

  template <class To>
  DEVICE_METHOD void cast_to_float(uint32_t family) {
    auto function = [](auto a, auto) { return (To)a; };
    if (family == LANE_SIGNED) return for_lanes<Signed>(function);
    if (family == LANE_UNSIGNED) return for_lanes<Lane>(function);
    if (family == LANE_F16) return for_lanes<uint16_t>([](auto a, auto) { return widen_f16(a); });
    if (family == LANE_BF16) return for_lanes<uint16_t>([](auto a, auto) { return scalar_bf16_to_f32(a); });
    if constexpr (IS_WIDE) for_lanes<std::conditional_t<sizeof(To) == 4, double, float>>(function);
  }

  /* The host casts 16-bit floats only to f32, and never casts a dtype to itself. */
  DEVICE_METHOD void cast(uint32_t family, uint32_t dtype) {
    if (dtype == KERF_F32) return cast_to_float<float>(family);
    if constexpr (IS_WIDE) {
      if (dtype == KERF_F64) return cast_to_float<double>(family);
    }
    if (family == LANE_F32) {
      if (dtype == KERF_F16) return for_lanes<float>([](float a, float) { return narrow_to_f16(a); });
      if (dtype == KERF_BF16) return for_lanes<float>([](float a, float) { return scalar_f32_to_bf16(a); });
      if (dtype == KERF_U8) return for_lanes<float>([](float a, float) { return scalar_f32_to_u8(a); });
      if (dtype == KERF_I16) return for_lanes<float>([](float a, float) { return scalar_f32_to_i16(a); });
    }
    for_lanes<Lane, true>([=](Lane a, Lane) { return convert(widened(a, family), family, dtype); });
  }

  DEVICE uint32_t slot_offset(uint32_t source, int first_lane) {
    return (((source - IN_SLOT) * COUNT + first_lane) / PACKED * thread_count() + thread_index()) * sizeof(slot_packet);
  }

  DEVICE_METHOD void fetch(const program_code &code, uint32_t source, value &to) const {
    if (source >= IN_CONSTANT) {
      UNROLLED for (int n = 0; n < COUNT; n++) to.at[n] = (Lane)code.constant[source - IN_CONSTANT];
    } else if (source >= IN_SLOT) {
      UNROLLED for (int first = 0; first < COUNT; first += PACKED) {
        auto words = load_shared<slot_packet>(slot_offset(source, first));
        UNROLLED for (int n = 0; n < PACKED; n++) to.at[first + n] = words.part[n];
      }
    } else {
      to = result;
    }
  }

  DEVICE void trim_and_keep(const program_operation &operation, value &made) {
    if ((operation.trim | operation.keep) == 0) return;
    uint32_t spare = operation.trim & TRIM_BITS;
    if (operation.trim & TRIM_SIGNED) {
      UNROLLED for (int n = 0; n < COUNT; n++) made.at[n] = (Lane)((Signed)(made.at[n] << spare) >> spare);
    } else if (spare) {
      UNROLLED for (int n = 0; n < COUNT; n++) made.at[n] &= ~(Lane)0 >> spare;
    }
    if (operation.keep == IN_RESULT) return;
    UNROLLED for (int first = 0; first < COUNT; first += PACKED) {
      slot_packet words;
      UNROLLED for (int n = 0; n < PACKED; n++) words.part[n] = made.at[first + n];
      store_shared(slot_offset(operation.keep, first), words);
    }
  }

  DEVICE_METHOD void choose(const program_code &code, uint32_t third_source) {
    value third;
    fetch(code, third_source, third);
    UNROLLED for (int n = 0; n < COUNT; n++) result.at[n] = result.at[n] ? second.at[n] : third.at[n];
  }

  DEVICE_METHOD void compute(const program_code &code, const program_operation &operation) {
    uint32_t family = operation.family;
    switch (operation.opcode) {
      case KERF_OP_CAST: return cast(family, operation.target);
      case KERF_OP_WHERE: return choose(code, operation.source[2]);
      case KERF_OP_WRAP:
        return for_lanes<Lane, true>([=](Lane a, Lane) { return scalar_wrap_f64(as_double(a, family)); });
#define KERF_ELEMENTWISE(opcode, name, operands, domain, typing) \
  case KERF_OP_##opcode:                                         \
    return elementwise<op_##name, IS_LONG<KERF_OP_##opcode>>(family);
#include "base/elementwise.def"
    }
  }

  template <bool MayStore>
  DEVICE_METHOD void run(const program_code &code, const quads<value::QUADS> &mine) {
    ROLLED for (uint32_t i = 0; i < code.length; i++) {
      const program_operation operation = code.operation[i];
      if (operation.opcode == KERF_OP_LOAD) {
        move_operand<false>(code, code.operand[operation.target], mine, second);
        if (code.operand[operation.target].is_bool) {
          UNROLLED for (int n = 0; n < COUNT; n++) second.at[n] = second.at[n] != 0;
        }
        trim_and_keep(operation, second);
        if (operation.source[0] == IN_RESULT) result = second;
        continue;
      }
      if (operation.source[1] != IN_SECOND) fetch(code, operation.source[1], second);
      if (operation.source[0] != IN_RESULT) fetch(code, operation.source[0], result);
      if (MayStore && operation.opcode == KERF_OP_STORE) {
        move_operand<true>(code, code.operand[operation.target], mine, result);
      } else {
        compute(code, operation);
        trim_and_keep(operation, result);
      }
    }
  }
};

template <class Lane>
DEVICE void map_points(const map_arguments &a) {
  constexpr int QUADS = lanes<Lane>::QUADS;
  quads<QUADS> mine;
  UNROLLED for (int quad = 0; quad < QUADS; quad++) {
    mine.set(quad, 0, a.points, ((block_index() * QUADS + quad) * thread_count() + thread_index()) * QUAD);
  }
  if (mine.length[0] > 0) interpreter<Lane>().template run<true>(a.code, mine);
}
