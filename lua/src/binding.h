/* What the binding's files share.

   Any Lua allocation may raise an error, and may run a finalizer that frees tensors or calls kerf. So a function either
   gives a status and never allocates in Lua ("reads"), or may raise and holds nothing that could leak ("raises").
   Values and pointers that were read are good only until the next Lua allocation. */
#ifndef KERF_LUA_BINDING_H
#define KERF_LUA_BINDING_H

#include "shape/text.h"
#include "tensor/value.h"
#include "versions.h"

/* ---- state.c ---- */

typedef enum reference {
  TENSOR_METATABLE, /* of views, specs and stand-ins */
  OWNER_METATABLE,
  SIZE_METATABLE,
  SHAPE_METATABLE,
  PIECES_METATABLE,
  PIPELINE_METATABLE,
  STRUCTS_METATABLE,
  METHODS,
  HOOKS, /* the Lua half's functions */
  DELIVERER,
  SPARE_OWNER,
  PROBE_METATABLE,
  SCOPES, /* each coroutine's innermost scope */
  WEAK_METATABLE,
  OWN_FOLDER, /* how the names of the Lua half's chunks start */
  REFERENCES,
} reference;

typedef struct view_memo view_memo;

static inline int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

/* The accounts of pace.c. Its level is the bytes that only a collection could free. */
typedef struct pacer {
  int64_t owners, new_owners; /* userdata that hold a claim, and those that no step has been taken for */
  int64_t foreign; /* bytes that tensors here keep alive, but that the context does not count */
  int64_t scoped; /* bytes that open scopes will free */
  int64_t paced; /* the level that the collector has been told of */
  int64_t floor, major_floor; /* the lowest level since the last collection, and since the last whole one */
  uint32_t probe; /* the number of the latest */
  bool probe_died, has_long_step;
  double cycle_seconds, longest_seconds; /* of the steps taken in this cycle */
} pacer;

/* What kerf.limit takes. */
typedef struct bounds {
  int64_t memory, work; /* or KERF_UNLIMITED */
  bool is_sandbox;
} bounds;

/* The accounts of limit.c. */
typedef struct limiter {
  struct limit *innermost; /* or NULL */
  uint32_t era; /* counts the limits begun, and so tells which of them an object is older than */
  bool has_limited;
  bounds tightest, for_finalizers; /* of all so far, and what finalizers have left of that */
  double file_work; /* the elements of the load or save that is running */
} limiter;

/* kerf in one Lua state. It is the first upvalue of every function. */
typedef struct state {
  USERDATA_START;
  uint64_t tag; /* marks this state's userdata; it changes on closing, so that none is recognised afterwards */
  kerf_context *context; /* NULL once closed */
  claim *claims;
  int reference[REFERENCES];
  struct handle *spare; /* an owner that awaits the next single result, or NULL */
  struct delivery *delivery; /* on its way to the script */
  view_memo *views; /* NULL until the first slice or split */
  pacer pace;
  limiter limits;
  int64_t open_scopes; /* with those of coroutines that never finished */
  bool floats_numbers; /* kerf.settings { numbers = "float" } */
  bool is_sandbox; /* scripts get no files, raw pointers or control of threads */
} state;

/* Pushes the Lua state's kerf, making it if there is none. `allocator` may be NULL. Raises. */
state *binding_open_state(lua_State *L, const kerf_allocator *allocator);
/* Pushes it again, as an upvalue for a closure. */
void binding_push_state(lua_State *L);
/* That of the running function. Raises if it is closed. */
state *binding_state(lua_State *L);
/* Adds functions to the table on top of the stack. */
void binding_add_functions(lua_State *L, const luaL_Reg *functions);
/* The same for methods of tensors, or for one of the metatables. Those of tensors go to owners too. */
void binding_add_to(lua_State *L, const state *s, reference table, const luaL_Reg *functions);
static inline void binding_push(lua_State *L, const state *s, reference which) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, s->reference[which]);
}
/* Lua doesn't say whether its stack is at its limit or could get no memory, so the error names both. Raises. */
static inline void binding_reserve(lua_State *L, int slots) {
  luaL_checkstack(L, slots, "out of memory, or too many values at once; return many results as a table");
}
/* Calls one of the Lua half's functions with the top `arguments` values. Raises. */
void binding_call_hook(lua_State *L, const state *s, const char *name, int arguments, int results);

/* Holds a C object for a userdata. Finalizers can be skipped, so the state also releases whatever remains. */
typedef struct box {
  void *object; /* NULL before it is given, and once it is released */
  claim *claim;
  uint32_t era;
  bool is_scoped, is_foreign; /* its storage counts in that figure of the pacer */
  bool ended_with_scope;
} box;

/* Raises. */
void box_open(lua_State *L, state *s, box *b, void (*drop)(void *object));
void box_give(box *b, void *object);
/* Both at once, for a storage that is new. It can't fail. */
void box_give_new(state *s, box *b, storage *memory);
/* For a storage that the context does not count, or that another has made. */
void box_give_foreign(state *s, box *b, storage *memory);
void box_release(state *s, box *b);

/* ---- error.c ---- */

/* "file:line" of the script that is calling kerf, or "". */
typedef struct script_location {
  char text[LUA_IDSIZE + 24];
} script_location;
script_location binding_location(lua_State *L, const state *s);
/* Whether a chunk of that name belongs to kerf's Lua half. It reads. */
bool binding_is_own_chunk(lua_State *L, const state *s, const char *source);

/* Raises the context's error at the script's line. `name` starts the message, and may be NULL. */
_Noreturn void binding_raise(lua_State *L, const state *s, const char *name);
/* The same for a function that the Lua half calls for the script. */
_Noreturn void binding_raise_above(lua_State *L, const state *s, const char *name);
#define BINDING_CHECK(L, s, name, expression) ((expression) == KERF_OK ? (void)0 : binding_raise(L, s, name))
/* The same, with a message in the formats of shape/text.h. */
#define BINDING_ERROR(L, s, name, ...) (fail((s)->context, __VA_ARGS__), binding_raise(L, s, name))

/* A short description of any Lua value, for messages. */
typedef struct description {
  char text[160];
} description;
description binding_describe(lua_State *L, const state *s, int index);

/* ---- handle.c ---- */

/* The userdata of a tensor, spec, stand-in or size. One word more would put a view of a matrix beyond the sizes that
   glibc's malloc is quickest at. */
typedef struct handle {
  USERDATA_START;
  uint64_t tag : 48, kind : 3, dtype : 4, weak : 1, owner : 1;
  uint64_t known_distinct : 1; /* no two elements share memory */
  int64_t rank : 6;
  union {
    box *box; /* of a tensor: at the end of its owner's userdata */
    int64_t trace; /* of a stand-in */
  };
  int64_t offset; /* of a tensor; or a stand-in's id, or a size's dim */
  int64_t axis[]; /* sizes, then a tensor's strides */
} handle;

_Static_assert(DTYPE_COUNT <= 16 && KERF_MAX_RANK < 32, "a handle's fields must hold them");

/* `bytes` is the size of the whole userdata, which may have taken the place of a handle of another size. It stays
   out of the low bits, in which the tags of kerf's other userdata differ from this one. */
static inline uint64_t handle_tag(const state *s, const handle *h, size_t bytes) {
  return (s->tag ^ (uintptr_t)h ^ (uint64_t)bytes << 32) & UINT64_MAX >> 16;
}

/* NULL for any other value. */
static inline handle *binding_handle(lua_State *L, const state *s, int index) {
  handle *h = lua_touserdata(L, index);
  size_t bytes = h ? lua_rawlen(L, index) : 0;
  return bytes >= sizeof *h && h->tag == handle_tag(s, h, bytes) ? h : NULL;
}

static inline spec handle_spec(const handle *h) {
  return (spec){h->axis, (kerf_dtype)h->dtype, (int16_t)h->rank, h->weak};
}
static inline layout handle_layout(const handle *h) { return (layout){handle_spec(h), h->axis + h->rank, h->offset}; }

/* The usual case of handle_value: a live tensor in memory of kerf's own. `h` may be NULL. */
static inline bool handle_plain_tensor(const handle *h, value *v) {
  storage *memory = h && h->kind == VALUE_TENSOR ? h->box->object : NULL;
  if (!memory || memory->borrowed) return false;
  *v = (value){VALUE_TENSOR, .layout = handle_layout(h), .storage = memory};
  return true;
}

/* Refuses freed tensors, and stand-ins outside their trace. */
kerf_status handle_value(const state *s, const handle *h, value *v);
/* A tensor, spec or stand-in, alive or not. Raises. */
handle *binding_check_handle(lua_State *L, const state *s, int index, const char *name);
/* A tensor with data. Raises. */
value binding_check_tensor(lua_State *L, const state *s, int index, const char *name);

/* All of these raise. Their arguments' arrays must not be in working memory, unless that is held as in binding_run. */
void binding_push_number(lua_State *L, number n);
void binding_push_size(lua_State *L, const state *s, dim size);
/* Any kind of value. A tensor becomes a view of the one at `source`. */
void binding_push_value(lua_State *L, const state *s, const value *v, int source);
/* Pushes a tensor without storage. Acquire one afterwards, and hand it over with box_give(h->box, storage). */
handle *binding_push_owner(lua_State *L, state *s, const layout *where);
/* Gives such an owner a reference of its own to a storage from any context. */
void binding_hold(state *s, handle *owner, storage *memory);
/* Pushes the owner of a new tensor, and takes over its storage unless it raises. */
void binding_push_adopted(lua_State *L, state *s, const value *v);
/* With a spare owner at hand, a new tensor can be pushed without allocating in Lua, and so without a protected call. */
void binding_make_spare(lua_State *L, state *s);
/* Never raises. False, and nothing is pushed or taken over, if there is no spare that suits. */
bool binding_push_spare(lua_State *L, state *s, const value *v);
/* Pushes an uninitialised, contiguous CPU tensor, and gives its data. */
char *binding_push_new(lua_State *L, state *s, spec shape, const char *name);

/* ---- pace.c ---- */

/* The bytes that it is worth to the collector. */
int64_t pace_weight(const storage *memory);
/* Tells the collector of the memory taken since the last time. Raises. */
void binding_pace(lua_State *L, state *s);
/* After running out of memory, and before the one retry. Raises. */
void binding_reclaim(lua_State *L, state *s);

/* ---- scope.c ---- */

void scope_add(lua_State *L, state *s);
/* Puts the new owner on top of the stack, which has its storage, in its coroutine's scope. Raises, but runs no
   finalizer. */
static inline void scope_offer(lua_State *L, state *s) {
  if (s->open_scopes) scope_add(L, s);
}
/* No scope will free it. */
void scope_keep(state *s, box *b);

/* ---- limit.c ---- */

/* One kerf.limit, or one call from a finalizer. It is on the C stack. */
typedef struct limit {
  struct limit *outer;
  uint32_t era;
  int depth;
  bool is_open, is_sandbox;
  int64_t budget;
  int64_t held, allowance, outer_allowance; /* as they were when it began */
} limit;

void limit_open_for_finalizer(lua_State *L, state *s, limit *l);
void limit_close_for_finalizer(state *s, limit *l);
/* These two go round all that takes memory or does work, and nothing between them may raise. The first may allocate in
   Lua. */
static inline void limit_begin_call(lua_State *L, state *s, limit *l) {
  l->is_open = false;
  if (s->limits.has_limited) limit_open_for_finalizer(L, s, l);
}
static inline void limit_end_call(state *s, limit *l) {
  if (l->is_open) limit_close_for_finalizer(s, l);
}
/* Takes room from each limit that began after that era: memory that it had no part in has been freed. */
void limit_discount(state *s, uint32_t era, int64_t bytes);
/* Takes room from all of them, for memory that another context counts. */
void limit_add_foreign(state *s, int64_t bytes);
/* For work outside the executor, which will take so many bytes of Lua's heap. Raises. */
void binding_charge(lua_State *L, state *s, double elements, int64_t bytes, const char *name);
/* The same for one tensor of a file, which is one call with the others. Raises. */
void binding_charge_file(lua_State *L, state *s, double elements);
/* Raises "only the host may <action>" in the host's sandbox, or in that of a kerf.limit. May allocate in Lua. */
void binding_refuse_sandbox(lua_State *L, const state *s, const char *name, const char *action);
/* The same in that of a kerf.limit alone. */
void binding_refuse_mod(lua_State *L, const state *s, const char *name, const char *action);

/* ---- settings.c ---- */

/* Whether the whole numbers that the running function was given count as floats. It reads. */
bool settings_float_numbers(lua_State *L, const state *s);

/* ---- run.c ---- */

/* What a piece of work gives to the script. It may be in working memory. */
typedef struct delivery {
  value *item;
  int64_t count;
  bool owns; /* its tensors are new; otherwise they are views of the first argument */
  bool as_table;
  const char *text; /* in place of items */
} delivery;

/* Reads its arguments and does its work, with no Lua allocation. It may be run again after running out of memory. */
typedef kerf_status (*binding_work)(lua_State *L, state *s, void *job, delivery *d);
/* Paces the collector, does the work, and pushes its delivery. Gives the number of values pushed. Raises. */
int binding_run(lua_State *L, state *s, binding_work work, void *job, const char *name);
/* Pushes one view of the first argument, or a spec or number, after rewinding the working memory to `mark`. It owns
   nothing, so it needs only a copy of itself. Raises. */
int binding_deliver_one(lua_State *L, state *s, value v, arena_mark mark);

/* ---- read.c: each of these reads, and names the argument as `what` when it refuses ---- */

/* A function, or a value with __call. This one may allocate. */
bool binding_is_callable(lua_State *L, int index);
/* False unless it is a number or a boolean. */
bool read_number(lua_State *L, int index, number *n);
kerf_status read_integer(lua_State *L, const state *s, int index, const char *what, int64_t *integer);
/* A whole number or a size that is not known yet. */
kerf_status read_dim(lua_State *L, const state *s, int index, const char *what, dim *d);
/* A string without zero bytes. */
kerf_status read_text(lua_State *L, const state *s, int index, const char *what, const char **string);
kerf_status read_dtype(lua_State *L, const state *s, int index, kerf_dtype *dtype);
/* Whether a long table has no keys but those from 1 to `length`, though some of these may be missing. Walking all of it
   would take longer than reading it, but Lua keeps other keys after an array's. False leaves the question open. */
bool read_ends_as_array(lua_State *L, int index, int64_t length);
/* Pushes item i + 1 of a list. A pop costs as much as a read, so up to eight items pile up above `top`. */
static inline void push_item(lua_State *L, int list, int64_t i, int top) {
  if (i % 8 == 7) lua_settop(L, top);
  lua_rawgeti(L, list, i + 1);
}
/* The length of an array that has no other keys. */
kerf_status read_length(lua_State *L, const state *s, int index, const char *what, int64_t *length);
/* Known sizes that a tensor of shape->dtype can have. `size` has room for KERF_MAX_RANK. */
kerf_status read_shape(lua_State *L, const state *s, int index, spec *shape, dim *size);
/* A spec string, or the spec of a tensor, spec or stand-in. Its sizes may be in working memory. */
kerf_status read_spec(lua_State *L, const state *s, int index, spec *shape);
/* A tensor, spec or stand-in. */
kerf_status read_tensor(lua_State *L, const state *s, int index, const char *what, value *v);
/* The length of an array whose items the caller will refuse if they are nil. With `may_name`, it may also have names
   for tensors, as split gives. */
kerf_status read_list_length(lua_State *L, const state *s, int index, const char *what, bool may_name, int64_t *length);
/* A tensor, spec, stand-in, size, number, boolean or nested table. Literals go in working memory. */
kerf_status read_operand(lua_State *L, const state *s, int index, const char *what, value *v);

/* Checks that a table has only these keys (up to a NULL), and pushes their values. `index` may hold nil. */
kerf_status read_options(lua_State *L, const state *s, int index, const char *const *names);

/* ---- nested.c ---- */

enum { MAX_TABLE_CELLS = 1 << 28 };

/* The shape and default dtype of a number, boolean or nested table. `size` has room for KERF_MAX_RANK. */
kerf_status read_nested_spec(lua_State *L, const state *s, int index, const char *what, spec *shape, dim *size);
/* A guess at the same, from the first element alone. */
kerf_status read_nested_guess(lua_State *L, const state *s, int index, const char *what, spec *shape, dim *size);
/* Checks and stores in one pass. False if the table is not just as guessed; the two passes then tell why. */
bool read_nested_as_guessed(lua_State *L, int index, const spec *guess, kerf_dtype dtype, char *to);
/* Stores its elements as shape->dtype. No script may have run since it was checked. */
kerf_status read_nested(lua_State *L, const state *s, int index, const spec *shape, char *to);

/* ---- Each adds its part to the module's table, which is on top of the stack. ---- */

void binding_open_run(lua_State *L, state *s);
void binding_open_pace(lua_State *L, state *s);
void binding_open_scopes(lua_State *L, state *s);
void binding_open_limits(lua_State *L);
void binding_open_tickets(lua_State *L, state *s);
void binding_open_settings(lua_State *L);
void binding_open_ops(lua_State *L, state *s);
void binding_open_properties(lua_State *L, state *s);
void binding_open_elements(lua_State *L, state *s);
void binding_open_export(lua_State *L, state *s);
void binding_open_making(lua_State *L);
void binding_open_describing(lua_State *L);
void binding_open_sizes(lua_State *L, state *s);
void binding_open_pipelines(lua_State *L, state *s);
void binding_open_system(lua_State *L);
void binding_open_random(lua_State *L);
void binding_open_files(lua_State *L);
void binding_open_pointers(lua_State *L, state *s);
void binding_open_structs(lua_State *L, state *s);

KERF_API int luaopen_kerf_core(lua_State *L);

#endif
