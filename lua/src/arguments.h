/* Reading an op's arguments from the Lua stack, as its parameters describe them. */
#ifndef KERF_LUA_ARGUMENTS_H
#define KERF_LUA_ARGUMENTS_H

#include "binding.h"
#include "ops/op.h"

enum { FEW_INPUTS = 4 };

typedef struct arguments {
  lua_State *L;
  const state *s;
  call call;
  value few[FEW_INPUTS]; /* the call's inputs, unless there are more */
  int last; /* the stack index of the last argument */
  int options; /* that of the options table, or 0 */
  bool has_names; /* for the pieces; they are left on top of the stack */
  bool has_text_sizes; /* such as "?", which only specs take */
} arguments;

kerf_status arguments_read(arguments *a, lua_State *L, const state *s, const op *o);
/* All arguments from `index` on. */
kerf_status arguments_read_slice(const arguments *a, int index, attr *items);
/* Pushes the view for an expression whose `?`s all have integers. These change from call to call, so the rule always
   runs, but with nothing round it. False for any other call, or one that is refused. Raises. */
bool binding_push_slice(lua_State *L, state *s, value *source);

/* `method` is for the message. */
kerf_status read_generator(lua_State *L, const state *s, int index, const char *method, storage **result);

/* Adds its method to the table on top of the stack. Raises. */
void binding_add_op(lua_State *L, const op *o);
/* Runs the op on the stack's values, as its method does. Raises. */
int binding_call_op(lua_State *L, state *s, const op *o);
/* The same, and quicker when it has just been done, for slice and the ops that give views as pieces. */
int binding_call_view_op(lua_State *L, state *s, const op *o);

/* For kerf.settings { numbers = "float" }. */
void arguments_float_operands(call *c);

#endif
