#include <kerf.h>

#include <cstdio>

int main() {
  kerf_context *context = kerf_open(nullptr);
  kerf_tensor *t = kerf_op(context, "range", KERF_ARGS(kerf_arg_int(1), kerf_arg_int(6)));
  kerf_tensor *pieces[3];
  long long count = kerf_call(context, "split", KERF_ARGS(kerf_arg_move(t), kerf_arg_int(3)), pieces, 3);
  std::printf("%lld pieces%s\n", count, kerf_last_error());
  for (kerf_tensor *piece : pieces) kerf_release(piece);
  kerf_close(context);
}
