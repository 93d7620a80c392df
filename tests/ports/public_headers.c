/* `make lint-windows` compiles this as MSVC would: as standard C, with none of GCC's extensions. */
#include <kerf.h>
#include <kerf_lua.h>

kerf_tensor *count_to_six(kerf_context *context);
kerf_tensor *count_to_six(kerf_context *context) {
  return kerf_op(context, "range", KERF_ARGS(kerf_arg_int(1), kerf_arg_int(6)));
}
