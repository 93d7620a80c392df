/* Any op, by its name. */
#include "api/api.h"

static kerf_status call_op(kerf_context *context, const char *name, const kerf_arg *arg, int64_t args,
                           kerf_tensor **result, int64_t room, int64_t *results) {
  const op *o = name ? op_find(name) : NULL;
  if (!o || o == &op_expect) return fail(context, "there is no op %q", name ? name : "");
  if (!results && o->traits & OP_PIECES) return fail(context, "%s: it gives pieces, so use kerf_call", name);
  if (!results && o->traits & OP_SEVERAL) return fail(context, "%s: it gives several results, so use kerf_call", name);
  call c;
  call_open(&c, context, o);
  TRY(blame(context, api_read_call(&c, arg, args), name));

  TRY(call_dispatch(&c, ""));
  if (results) *results = c.outputs;
  const value *given = c.destination ? c.destination : o->traits & OP_UPDATES ? c.in : c.out;
  return blame(context, api_deliver(context, given, c.outputs, c.owns, result, room), name);
}

static kerf_status visit_op(kerf_context *context, const char *name, const kerf_arg *arg, int64_t args,
                            kerf_tensor **result, int64_t room, int64_t *results) {
  visit v;
  kerf_status status = api_open_arguments(arg, args, result, room);
  if (status == KERF_OK) status = API_VISIT(v, context, NULL, call_op(context, name, arg, args, result, room, results));
  api_close_arguments(arg, args);
  return status;
}

int64_t kerf_call(kerf_context *context, const char *name, const kerf_arg *arg, int64_t args, kerf_tensor **result,
                  int64_t room) {
  int64_t results = 0;
  return visit_op(context, name, arg, args, result, room, &results) == KERF_OK ? results : -1;
}

kerf_tensor *kerf_op(kerf_context *context, const char *name, const kerf_arg *arg, int64_t args) {
  kerf_tensor *result;
  visit_op(context, name, arg, args, &result, 1, NULL);
  return result;
}
