/* The filter under audio.resample. */
#include "lower/kernels.h"
#include "lower/padding.h"
#include "ops/grid.h"
#include "ops/promote.h"
#include "shape/text.h"

enum { INPUT, KERNEL, UP, DOWN };
enum { MOST_FACTOR = 1 << 24, BLOCK_OUTPUTS = 64, BLOCK_WEIGHTS = 1 << 20 };

/* Along axis 1: puts up - 1 zeros after each element, convolves with a centred kernel, and keeps one result in `down`.
 */
static kerf_status infer_polyphase(call *c) {
  const spec *x = call_input(c, INPUT), *kernel = call_input(c, KERNEL);
  int64_t up = c->attr[UP].first, down = c->attr[DOWN].first;
  if (up < 1 || down < 1 || up > MOST_FACTOR || down > MOST_FACTOR)
    return fail(c->context, "the ratio %I / %I must be of whole numbers from 1 to %d", up, down, MOST_FACTOR);
  if (kernel->rank != 1 || dim_always_less(c->context, kernel->size[0], up))
    return fail(c->context, "the kernel must have one axis, of at least %I weights, not %S", up, kernel);
  if (x->rank == 0) return fail(c->context, "%S has no axes", x);
  TRY(call_outputs(c, 1, dtype_is_float(x->dtype) ? x->dtype : KERF_F64, x->rank));
  if (x->rank != UNRANKED)
    call_sizes(c, 0)[0] = dim_divide_up(c->context, dim_multiply(c->context, x->size[0], up), down);
  return KERF_OK;
}

static int64_t divide_up(int64_t a, int64_t b) { return a > 0 ? (a - 1) / b + 1 : a / b; }

/* The filter for `outputs` results, whose input 0 lies `lead` elements before the first result. */
static axis_filter phases(lowering *l, const call *c, lazy *kernel, int64_t outputs, int64_t lead) {
  int64_t up = c->attr[UP].first, down = c->attr[DOWN].first, length = call_input(c, KERNEL)->size[0];
  axis_filter f = {{outputs, .taps = divide_up(length, up), .step = (double)down / (double)up}, 1};
  spec shape = {(dim[]){outputs, f.pass.taps}, KERF_I64, 2, false};
  void *spans, *picks;
  f.spans = lower_table(l, (spec){(dim[]){outputs, 2}, KERF_I64, 2, false}, &spans);
  lazy *indices = lower_table(l, shape, &picks);
  for (int64_t output = 0; picks && output < outputs; output++) {
    int64_t peak = output * down + length / 2, first = divide_up(peak - length + 1, up), count = peak / up - first + 1;
    ((kerf_span *)spans)[output] = (kerf_span){first + lead, count};
    for (int64_t tap = 0; tap < f.pass.taps; tap++)
      ((int64_t *)picks)[output * f.pass.taps + tap] = tap < count ? peak - (first + tap) * up + 1 : 1;
  }
  shape.dtype = kernel->spec.dtype;
  f.weights = l->status ? &l->nothing : lower_gather(l, kernel, 0, indices, shape);
  return f;
}

/* The weights repeat after `up` results. So the signal is cut into overlapping blocks that share one table. */
static lazy *lower_polyphase(lowering *l, const call *c, lazy *const *in) {
  const spec *x = call_input(c, INPUT), *y = &c->out[0].spec;
  if (spec_count(y) == 0) return grid_empty(l, c);
  int64_t up = c->attr[UP].first, down = c->attr[DOWN].first, length = call_input(c, KERNEL)->size[0];
  int64_t periods = length > BLOCK_WEIGHTS / BLOCK_OUTPUTS ? 1 : divide_up(BLOCK_OUTPUTS, up);
  int64_t outputs = periods * up < y->size[0] ? periods * up : y->size[0], blocks = divide_up(y->size[0], outputs);
  int64_t lead = length / 2 / up, reach = lead + ((outputs - 1) * down + length / 2) / up + 1;
  int64_t channels = spec_count(y) / y->size[0];
  axis_filter f = phases(l, c, lower_convert(l, in[KERNEL], promote_half(y->dtype), AS_OPERAND), outputs, lead);
  spec padded = {(dim[]){(blocks - 1) * periods * down + reach, channels}, x->dtype, 2, false};
  padding zeros = {PADDING_CONSTANT, lower_element(l, x->dtype, 0), {-lead}};
  lazy *signal = lower_reshape(l, in[INPUT], (spec){(dim[]){x->size[0], channels}, .rank = 2});
  if (l->status) return signal;
  signal = lower_padding(l, signal, &zeros, padded);
  lower_place(l, signal);
  signal = lower_view(l, signal, &(view){{0, 0, 1}, {periods * down, 1, 1}},
                      (spec){(dim[]){blocks, reach, channels}, .rank = 3});
  signal = lower_filters(l, signal, &f, 1, (border_rule){KERF_BORDER_EDGE}, y->dtype);
  signal = lower_reshape(l, signal, (spec){(dim[]){blocks * outputs, channels}, .rank = 2});
  if (blocks * outputs > y->size[0])
    signal = lower_view(l, signal, &(view){{0, 1}, {1, 1}}, (spec){(dim[]){y->size[0], channels}, .rank = 2});
  return lower_reshape(l, signal, *y);
}

const op op_polyphase = {"polyphase",
                         {SELF, {"kernel", PARAM_OPERAND}, {"up", PARAM_INTEGER}, {"down", PARAM_INTEGER}},
                         infer_polyphase,
                         lower_polyphase,
                         .traits = OP_INTERNAL | OP_INDEXED};
