#include "structs.h"

#include "arguments.h"

enum { MAX_FIELDS = 4096 };

/* ---- Making ---- */

structs *structs_push(lua_State *L, const state *s, int64_t fields) {
  if (fields < 1 || fields > MAX_FIELDS)
    BINDING_ERROR(L, s, "structs", "a struct has 1 to %d fields, not %I", MAX_FIELDS, fields);
  structs *self = lua_newuserdata(L, sizeof *self + (size_t)fields * sizeof(member));
  *self = (structs){0};
  lua_newtable(L);
  return self;
}

static void check_field(lua_State *L, const state *s, const char *name, kerf_status status) {
  if (status != KERF_OK) BINDING_ERROR(L, s, "structs", "the field %q: %s", name, s->context->error.text);
}

member *structs_add_field(lua_State *L, const state *s, structs *self, const char *name, const char *source,
                          int64_t offset) {
  member *m = &self->field[self->fields++];
  check_field(L, s, name, member_parse(s->context, source, offset, m));
  lua_getfield(L, -1, name);
  if (!lua_isnil(L, -1)) BINDING_ERROR(L, s, "structs", "two fields have the name %q", name);
  lua_pushstring(L, name);
  lua_rawseti(L, -3, self->fields);
  lua_pushinteger(L, self->fields);
  lua_setfield(L, -3, name);
  lua_pop(L, 1);
  return m;
}

void structs_finish(lua_State *L, const state *s, structs *self) {
  value bytes = binding_check_tensor(L, s, lua_gettop(L), "structs");
  BINDING_CHECK(L, s, "structs", member_check_structs(s->context, &bytes));
  for (int i = 0; i < self->fields; i++) {
    whole unused;
    lua_rawgeti(L, -2, i + 1);
    check_field(L, s, lua_tostring(L, -1), member_view(s->context, &bytes, &self->field[i], &unused));
    lua_pop(L, 1);
  }
  lua_rawseti(L, -2, 0);
  lua_setuservalue(L, -2);
  binding_push(L, s, STRUCTS_METATABLE);
  lua_setmetatable(L, -2);
  self->tag = s->tag ^ (uintptr_t)self->field;
}

enum { BYTES = 1, FIELDS, OPTIONS, SIZE, PACKED };

static int64_t round_up(int64_t n, int64_t multiple) { return (n + multiple - 1) / multiple * multiple; }

/* Pushes the name, the spec and the offset of the field on top of the stack, which keeps them alive. */
static kerf_status read_field(lua_State *L, const state *s, const char **name, const char **source, int64_t *offset) {
  int field = lua_gettop(L), keys = 0;
  if (lua_istable(L, field)) {
    for (lua_pushnil(L); keys <= 3 && lua_next(L, field); lua_pop(L, 1)) keys++;
    lua_settop(L, field);
    lua_rawgeti(L, field, 1);
    lua_rawgeti(L, field, 2);
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_rawget(L, field);
  }
  if (keys < 2 || keys != 2 + !lua_isnil(L, -1))
    return fail(s->context, "it must be like { \"position\", \"f32[3]\" }, and may add offset = 12");
  TRY(read_text(L, s, field + 1, "its name", name));
  TRY(read_text(L, s, field + 2, "its spec", source));
  return lua_isnil(L, -1) ? KERF_OK : read_integer(L, s, -1, "its offset", offset);
}

/* Lays the fields out as a C compiler does, and gives the struct's size. Its table is on top of the stack. */
static int64_t add_fields(lua_State *L, const state *s, structs *self, int count) {
  int table = lua_gettop(L);
  int64_t next = 0, end = 0, alignment = 1;
  for (int i = 1; i <= count; i++) {
    const char *name = NULL, *source = NULL;
    lua_rawgeti(L, FIELDS, i);
    if (read_field(L, s, &name, &source, &next) != KERF_OK)
      BINDING_ERROR(L, s, "structs", "field %d: %s", i, s->context->error.text);
    bool is_placed = !lua_isnil(L, -1);
    lua_pushvalue(L, table);
    member *m = structs_add_field(L, s, self, name, source, next);
    spec shape = member_spec(m);
    int64_t width = lua_toboolean(L, PACKED) ? 1 : dtype_width(m->dtype);
    if (!is_placed) m->offset = round_up(next, width);
    next = m->offset + spec_bytes(&shape);
    if (next >= DIM_LIMIT) BINDING_ERROR(L, s, "structs", "the field %q ends 2^62 bytes or more from the start", name);
    if (next > end) end = next;
    if (width > alignment) alignment = width;
    lua_settop(L, table);
  }
  return round_up(end, alignment);
}

/* A run of bytes becomes rows of `size`. With more axes, the last is the struct already. */
static kerf_status reduce_bytes(lua_State *L, const state *s, int64_t size, whole *rows) {
  value bytes;
  TRY(read_tensor(L, s, BYTES, "the first argument", &bytes));
  TRY(member_check_structs(s->context, &bytes));
  whole_copy(rows, &bytes);
  int64_t last = bytes.spec.size[bytes.spec.rank - 1];
  if (!lua_isnil(L, SIZE)) TRY(read_integer(L, s, SIZE, "the size", &size));
  if (bytes.spec.rank > 1)
    return lua_isnil(L, SIZE) || size == last
               ? KERF_OK
               : fail(s->context, "each struct in %S has %I bytes, not %I", &bytes.spec, last, size);
  if (size < 1 || size >= DIM_LIMIT) return fail(s->context, "a struct can't have %I bytes", size);
  if (last % size)
    return fail(s->context, "%S is not a whole number of structs of %I bytes; check the options size and packed",
                &bytes.spec, size);
  rows->value.spec.rank = 2;
  rows->size[0] = last / size;
  rows->size[1] = rows->stride[0] = size;
  rows->stride[1] = 1;
  return KERF_OK;
}

/* bytes:structs(fields [, { size =, packed = }]) */
static int make_structs(lua_State *L) {
  const state *s = binding_state(L);
  int64_t count = 0;
  whole rows;
  lua_settop(L, OPTIONS);
  binding_check_tensor(L, s, BYTES, "structs");
  BINDING_CHECK(L, s, "structs", read_length(L, s, FIELDS, "the list of fields", &count));
  BINDING_CHECK(L, s, "structs", read_options(L, s, OPTIONS, (const char *const[]){"size", "packed", NULL}));
  if (!lua_isnil(L, PACKED) && !lua_isboolean(L, PACKED))
    BINDING_ERROR(L, s, "structs", "packed must be true or false, not %s", binding_describe(L, s, PACKED).text);
  structs *self = structs_push(L, s, count);
  int64_t size = add_fields(L, s, self, (int)count);
  BINDING_CHECK(L, s, "structs", reduce_bytes(L, s, size, &rows));
  binding_push_value(L, s, &rows.value, BYTES);
  structs_finish(L, s, self);
  return 1;
}

/* ---- Using ---- */

enum { SELF_INDEX = 1, KEY, ASSIGNED, TABLE, ROWS };

static int64_t rows_in(const handle *h, const storage *memory) {
  dim size[KERF_MAX_RANK];
  layout first = handle_layout(h);
  first.spec.size = memcpy(size, h->axis, (size_t)h->rank * sizeof *size);
  size[0] = 1;
  return memory->bytes ? (memory->bytes - layout_span(&first).high) / first.stride[0] + 1 : 0;
}

static structs *open_structs(lua_State *L, const state *s) {
  structs *self = binding_structs(L, s, SELF_INDEX);
  if (!self) BINDING_ERROR(L, s, "structs", "expected structs, not %s", binding_describe(L, s, SELF_INDEX).text);
  lua_settop(L, ASSIGNED);
  lua_getuservalue(L, SELF_INDEX);
  lua_rawgeti(L, TABLE, 0);
  handle *h = binding_check_handle(L, s, ROWS, "structs");
  const storage *memory = h->box->object;
  if (self->follows_host && memory && !memory->revoked) h->axis[0] = rows_in(h, memory);
  return self;
}

static void push_field(lua_State *L, const state *s, const structs *self, int i) {
  value bytes = binding_check_tensor(L, s, ROWS, "structs");
  lua_rawgeti(L, TABLE, -i);
  const handle *last = binding_handle(L, s, -1);
  if (last && (!self->follows_host || last->axis[0] == bytes.spec.size[0])) return;
  whole field;
  BINDING_CHECK(L, s, "structs", member_view(s->context, &bytes, &self->field[i - 1], &field));
  lua_pop(L, 1);
  binding_push_value(L, s, &field.value, ROWS);
  lua_pushvalue(L, -1);
  lua_rawseti(L, TABLE, -i);
}

/* The number of the field that the key names, or 0. */
static int find_field(lua_State *L) {
  lua_pushvalue(L, KEY);
  lua_rawget(L, TABLE);
  int i = lua_type(L, KEY) == LUA_TSTRING ? (int)lua_tointeger(L, -1) : 0;
  lua_pop(L, 1);
  return i;
}

static void list_fields(lua_State *L, const structs *self, text *t) {
  for (int i = 0; i < self->fields; i++) {
    spec shape = member_spec(&self->field[i]);
    lua_rawgeti(L, TABLE, i + 1);
    text_add(t, "%s%q = ", i ? ", " : "", lua_tostring(L, -1));
    if (shape.rank) text_add(t, "%S", &shape);
    if (!shape.rank) text_add(t, "%T", shape.dtype);
    lua_pop(L, 1);
  }
}

static void push_named_field(lua_State *L, const state *s, const structs *self) {
  int i = find_field(L);
  if (i) {
    push_field(L, s, self, i);
    return;
  }
  description key = binding_describe(L, s, KEY);
  text t = text_open(s->context, s->context->error.text, sizeof s->context->error.text);
  text_add(&t, "%s names no field; there are ", key.text);
  list_fields(L, self, &t);
  binding_raise(L, s, "structs");
}

static int index_structs(lua_State *L) {
  const state *s = binding_state(L);
  const structs *self = open_structs(L, s);
  /* Libraries probe for fields like __name. */
  if (lua_type(L, KEY) == LUA_TSTRING && *lua_tostring(L, KEY) == '_' && !find_field(L)) return 0;
  push_named_field(L, s, self);
  return 1;
}

static int assign_field(lua_State *L) {
  state *s = binding_state(L);
  push_named_field(L, s, open_structs(L, s));
  lua_replace(L, 1);
  lua_settop(L, ASSIGNED);
  lua_remove(L, KEY);
  return binding_call_op(L, s, &op_assign);
}

static int count_structs(lua_State *L) {
  const state *s = binding_state(L);
  open_structs(L, s);
  value bytes = binding_check_tensor(L, s, ROWS, "#");
  lua_pushinteger(L, bytes.spec.rank > 1 ? bytes.spec.size[0] : 1);
  return 1;
}

static int next_field(lua_State *L) {
  const state *s = binding_state(L);
  const structs *self = open_structs(L, s);
  int i = find_field(L) + 1;
  if (i > self->fields) return 0;
  lua_rawgeti(L, TABLE, i);
  push_field(L, s, self, i);
  return 2;
}

static int iterate(lua_State *L) {
  binding_push_state(L);
  lua_pushcclosure(L, next_field, 1);
  lua_pushvalue(L, SELF_INDEX);
  lua_pushnil(L);
  return 3;
}

static int show(lua_State *L) {
  const state *s = binding_state(L);
  const structs *self = open_structs(L, s);
  const handle *h = lua_touserdata(L, ROWS);
  char buffer[4 * sizeof(kerf_error)];
  text t = text_open(s->context, buffer, sizeof buffer);
  text_add(&t, "structs[");
  for (int a = 0; a + 1 < h->rank; a++) text_add(&t, a ? ", %I" : "%I", h->axis[a]);
  text_add(&t, "] of %I bytes: ", h->axis[h->rank - 1]);
  list_fields(L, self, &t);
  lua_pushstring(L, buffer);
  return 1;
}

void binding_open_structs(lua_State *L, state *s) {
  static const luaL_Reg EVENTS[] = {{"__index", index_structs}, {"__newindex", assign_field}, {"__len", count_structs},
                                    {"__pairs", iterate},       {"__tostring", show},         {0}};
  binding_add_to(L, s, STRUCTS_METATABLE, EVENTS);
  binding_push(L, s, METHODS);
  binding_push_state(L);
  lua_pushstring(L, "offset"); /* an upvalue, because reading a field must not allocate */
  lua_pushcclosure(L, make_structs, 2);
  lua_setfield(L, -2, "structs");
  lua_pop(L, 1);
}
