/* Threads, memory accounts, the clock and GPUs. */
#include "binding.h"
#include "canceller.h"
#include "platform/threads.h"

static int threads(lua_State *L) {
  const state *s = binding_state(L);
  int64_t count = s->context->services.threads;
  if (!lua_isnoneornil(L, 1)) binding_refuse_sandbox(L, s, "threads", "set the count");
  if (!lua_isnoneornil(L, 1)) BINDING_CHECK(L, s, "threads", read_integer(L, s, 1, "the count", &count));
  if (count < 1 || count > MAX_THREADS)
    BINDING_ERROR(L, s, "threads", "the count must be from 1 to %d, not %I", MAX_THREADS, count);
  s->context->services.threads = (int)count;
  lua_pushinteger(L, count);
  return 1;
}

static int memory(lua_State *L) {
  static const char *const NAMES[] = {"used", "peak", "allocations"};
  const kerf_context *context = binding_state(L)->context;
  lua_createtable(L, 0, 3);
  const int64_t figures[] = {context->used, context->peak, context->allocations};
  for (int i = 0; i < 3; i++) {
    lua_pushinteger(L, figures[i]);
    lua_setfield(L, -2, NAMES[i]);
  }
  return 1;
}

static int clock_seconds(lua_State *L) {
  lua_pushnumber(L, (double)os_nanoseconds() / 1e9);
  return 1;
}

static int new_canceller(lua_State *L) {
  const state *s = binding_state(L);
  canceller *c = lua_newuserdata(L, sizeof *c);
  *c = (canceller){kerf_cancel, s->context};
  luaL_newmetatable(L, CANCELLER_METATABLE);
  lua_setmetatable(L, -2);
  return 1;
}

static int is_available(lua_State *L) {
  kerf_error error;
  bool found = cuda_start(0, &error) == KERF_OK;
  lua_pushboolean(L, found);
  if (!found) lua_pushstring(L, error.text);
  return found ? 1 : 2;
}

static int count_gpus(lua_State *L) {
  int count = 0;
  lua_pushinteger(L, cuda_count(&count, &(kerf_error){0}) == KERF_OK ? count : 0);
  return 1;
}

static int synchronize(lua_State *L) {
  const state *s = binding_state(L);
  BINDING_CHECK(L, s, "synchronize", context_synchronize(s->context));
  return 0;
}

static int trim(lua_State *L) {
  kerf_device *const *device = binding_state(L)->context->device;
  for (int i = DEVICE_CUDA; i < MAX_DEVICES; i++)
    if (device[i]) device[i]->trim(device[i]);
  return 0;
}

void binding_open_system(lua_State *L) {
  static const luaL_Reg FUNCTIONS[] = {
      {"threads", threads}, {"memory", memory}, {"clock", clock_seconds}, {"canceller", new_canceller}, {0}};
  static const luaL_Reg CUDA[] = {
      {"available", is_available}, {"count", count_gpus}, {"synchronize", synchronize}, {"trim", trim}, {0}};
  binding_add_functions(L, FUNCTIONS);
  lua_newtable(L);
  binding_add_functions(L, CUDA);
  lua_setfield(L, -2, "cuda");
}
