/* kerf in a host's Lua state. */
#include <stdlib.h>

#include "scripts.h"

int luaopen_kerf_core(lua_State *L);

static void it_needs_no_files(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, 0);
  assert_runs(L,
              "assert(require 'kerf' == kerf and kerf.borrow and kerf.threads(3) == 3)\n"
              "local t = require('kerf.compat').tf.split(kerf.range(1, 4), 2)[2]\n"
              "assert(tostring(kerf.decode(kerf.encode(t, 'npy'))):find '3  4')\n"
              "refused('No such file', kerf.load, 'absent.npy')\n"
              "refused('split', function() return t:slpit(2) end)");
  assert_ptr_equal(kerf_lua_open(L, NULL, 0), kerf_lua_context(L));
  kerf_close(kerf_lua_context(L));
  assert_refused(!kerf_lua_open(L, NULL, KERF_SANDBOX), "with other options");
  assert_runs(L, "assert(kerf.spec 'u8[N]':size(1) + 1)");
  lua_close(L);
}

static void opening_fails_without_raising(void **state) {
  (void)state;
  lua_State *L = luaL_newstate();
  assert_refused(!kerf_lua_context(L) && !kerf_lua_to_tensor(L, 1), "not open");
  assert_refused(!kerf_lua_open_for(LUA_VERSION_NUM + 1, L, NULL, 0), "was built for Lua");
  assert_refused(!kerf_lua_open(L, NULL, 0), "libraries first");
  assert_int_equal(lua_gettop(L), 0);
  luaL_openlibs(L);
  lua_register(L, "open", luaopen_kerf);
  assert_runs(L, "package.loaded.kerf, package.preload.kerf = nil, open; assert(require 'kerf'.ones { 2 }:sum() == 2)");
  lua_close(L);
}

static void a_sandbox_has_no_files_pointers_or_threads(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, KERF_SANDBOX);
  /* As if the script had found the module on disk. */
  lua_register(L, "open_core", luaopen_kerf_core);
  assert_runs(L,
              "local t = kerf.ones { 2 }\n"
              "refused('not found', require, 'kerf.core')\n"
              "for _, table in ipairs { kerf, open_core() } do\n"
              "  assert(not table.borrow and not table.files and table.threads() >= 1)\n"
              "  refused('only the host', table.threads, 1)\n"
              "  refused('no method', function() return t:pointer() end)\n"
              "end\n"
              "for _, name in ipairs { 'load', 'save', 'inspect', 'writer' } do\n"
              "  refused('no access to files', kerf[name], 'absent/t.npy', name == 'save' and t or nil)\n"
              "end\n"
              /* LuaJIT's getfenv gives scripts the globals of kerf's own functions. */
              "local own = getfenv and getfenv(kerf.load) or select(2, debug.getupvalue(kerf.methods, 1))\n"
              "assert(own.pairs and not (own.io or own.os or own.load or own.debug) and own._G == own)\n"
              "assert(not own.require('kerf.core').files)\n"
              "refused('io', own.require, 'io')");
  lua_close(L);
}

static void a_sandbox_needs_no_other_library(void **state) {
  (void)state;
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  assert_runs(L, "require, package, io, os, debug, load, loadfile, dofile, coroutine = nil");
  assert_ok(kerf_set_budget(kerf_lua_open(L, NULL, KERF_SANDBOX), 1 << 20));
  lua_setglobal(L, "kerf");
  assert_runs(L,
              "string, table, math, setmetatable, pairs, type = nil\n"
              "local p = kerf.pipeline({ 'i64[N]' }, function(x) return { twice = x * 2 } end)\n"
              "local t = kerf.decode(kerf.encode(p(kerf.range(1, 3)).twice, 'npy'))\n"
              "assert(tostring(t):find '2  4  6' and tostring(t:describe()):find 'mean')\n"
              "assert(kerf.features().npy and not kerf.features().png)\n"
              "for i = 1, 100 do kerf.zeros { 50000 } end\n"
              "assert(select(2, pcall(kerf.zeros, { 200000 })):find 'budget')");
  assert_ok(kerf_set_work_limit(kerf_lua_context(L), 8));
  assert_non_null(strstr(run(L, "local row = { 1, 2, 3 }; kerf.tensor { row, row, row }"), "visit 9 elements"));
  assert_ok(kerf_set_work_limit(kerf_lua_context(L), 1 << 20));
  assert_runs(L, "large = kerf.ones({ 1 }, 'u8'):broadcast { 4, 2 ^ 40 }; assert(#tostring(large) < 1000)");
  static const char *const SUMMARIES[] = {"large:describe()", "large[':, 1:1000000']:describe(2)",
                                          "kerf.describe { large }", "large[':, 1:1000000']:totable()"};
  for (size_t i = 0; i < sizeof SUMMARIES / sizeof *SUMMARIES; i++)
    assert_non_null(strstr(run(L, SUMMARIES[i]), "visit"));
  lua_close(L);
}

static void an_allowance_adds_up_over_calls_in_lua_and_c(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, 0);
  kerf_context *guest = kerf_lua_context(L);
  assert_true(kerf_work_allowance(guest) == KERF_UNLIMITED);
  assert_int_equal(kerf_set_work_allowance(guest, -1), KERF_INVALID);
  assert_runs(L, "x = kerf.ones({ 100 }, 'u8')");
  lua_getglobal(L, "x");
  kerf_tensor *x = kerf_lua_to_tensor(L, -1);
  uint8_t copy[100];
  for (int frame = 0; frame < 2; frame++) {
    assert_ok(kerf_set_work_allowance(guest, 550));
    assert_runs(L, "x:sum(); x:bytes(); kerf.encode(x, 'npy'); kerf.limit({ work = 1e9 }, x.clone, x)");
    assert_ok(kerf_read(guest, x, copy, sizeof copy));
    assert_int_equal(kerf_work_allowance(guest), 50);
    assert_int_equal(kerf_read(guest, x, copy, sizeof copy), KERF_INVALID);
    assert_runs(L,
                "refused('allowance', kerf.limit, { work = 1e9 }, x.sum, x); refused('allowance', x.describe, x)\n"
                "x['1:50']:sum()");
    assert_int_equal(kerf_work_allowance(guest), 0);
    assert_runs(L, "refused('allowance', kerf.frombytes, 'a', { 1 }, 'u8')");
  }
  assert_ok(kerf_set_work_allowance(guest, KERF_UNLIMITED));
  assert_ok(kerf_read(guest, x, copy, sizeof copy));
  assert_true(kerf_work_allowance(guest) == KERF_UNLIMITED);
  kerf_release(x);
  lua_close(L);
}

static void the_work_limit_holds_for_pictures(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, 0);
  lua_register(L, "open_core", luaopen_kerf_core);
  assert_runs(L,
              "package.path, package.preload['kerf.core'] = 'lua/?.lua;lua/?/init.lua', open_core\n"
              "package.loaded['kerf.terminal'] = { size = function() return nil end }\n"
              "picture, long = require 'kerf.picture', kerf.ones({ 1 }, 'u8'):broadcast { 2 ^ 40 }");
  assert_ok(kerf_set_work_limit(kerf_lua_context(L), 1 << 20));
  assert_runs(L,
              "for _, draw in ipairs { picture.render, picture.histogram, picture.chart } do\n"
              "  refused('visit', draw, long)\n"
              "  refused('visit', draw, long, { format = 'svg' })\n"
              "  draw(long['1:1000'])\n"
              "end\n"
              "picture.render(long:view { 2 ^ 20, -1 }, { width = 20 })");
  lua_close(L);
}

static void revoking_reaches_every_view(void **state) {
  (void)state;
  atomic_int releases = 0;
  float *data = calloc(6, sizeof *data);
  lua_State *L = open_state(&memory, KERF_SANDBOX);
  kerf_tensor *t = kerf_borrow(context, data, KERF_F32, 2, (int64_t[]){2, 3}, NULL, NULL, 0);
  assert_ok(kerf_on_release(t, count_release, &releases));
  assert_ok(set_tensor(L, "t", t));
  assert_runs(L,
              "row, twice = t[2], kerf.pipeline({ 'f32[3]' }, function(x) return x * 2 end)\n"
              "row:fill(2); twice:into({ row }, row)");
  assert_true(data[2] == 0 && data[3] == 4);
  free(data);
  assert_ok(kerf_revoke(t));
  assert_runs(L,
              "assert(not row:is_alive())\n"
              "for _, use in ipairs { row.totable, row.bytes, row.sum, row.clone, row.flip, twice,\n"
              "  function(v) return v[1] end, function(v) v[1] = 1 end, function(v) twice:into({ v }, v) end,\n"
              "  function(v) return kerf.encode(v, 'npy') end } do refused('taken back', use, row) end");
  assert_refused(kerf_lua_push(L, t) == KERF_INVALID && lua_gettop(L) == 0, "taken back");
  kerf_release(t);
  lua_close(L);
  assert_int_equal(releases, 1);
}

static int revoke_upvalue(lua_State *L) {
  kerf_tensor *t = lua_touserdata(L, lua_upvalueindex(1));
  void *data = kerf_tensor_data(t);
  kerf_revoke(t);
  free(data);
  return 0;
}

static void a_finalizer_may_revoke_in_the_middle_of_a_call(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, 0);
  kerf_tensor *t = kerf_borrow(context, calloc(4000, 8), KERF_I64, 2, (int64_t[]){2000, 2}, NULL, NULL, 0);
  assert_ok(set_tensor(L, "t", t));
  lua_pushlightuserdata(L, t);
  lua_pushcclosure(L, revoke_upvalue, 1);
  lua_setglobal(L, "revoke");
  assert_runs(L,
              "refused('taken back', function()\n"
              "  collectgarbage()\n"
              "  if newproxy then getmetatable(newproxy(true)).__gc = revoke end\n"
              "  setmetatable({}, { __gc = revoke })\n"
              "  for i = 1, 1000 do t:totable() end\n"
              "end)");
  kerf_release(t);
  lua_close(L);
}

typedef struct unit {
  void *secret;
  float position[3];
  bool is_alive;
} unit;
static const kerf_field UNIT[] = {KERF_FIELD(unit, position, "f32[3]"), KERF_FIELD(unit, is_alive, "bool")};

static void structs_follow_the_hosts_array(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, KERF_SANDBOX);
  kerf_tensor *bytes = kerf_borrow(context, NULL, KERF_U8, 2, (int64_t[]){0, sizeof(unit)}, NULL, NULL, 0);
  assert_ok(kerf_lua_push_structs(L, bytes, UNIT, 2));
  lua_setglobal(L, "units");
  assert_runs(L, "assert(#units == 0 and tostring(units.position:spec()) == 'f32[0, 3]')");
  unit *units = NULL;
  for (const int *count = (const int[]){2, 300, 5, 0}; *count; count++) {
    free(units);
    units = calloc((size_t)*count, sizeof *units);
    assert_ok(kerf_repoint(bytes, units, *count));
    assert_runs(L,
                "if kept then assert(kept:is_alive() == (#kept <= #units)) end\n"
                "kept = units.position; units.position = { 1, 2, #units }; units.is_alive[-1] = true");
    const unit *last = &units[*count - 1];
    assert_true(last->position[2] == (float)*count && last->is_alive && !last->secret && !units->is_alive);
  }
  assert_runs(L, "return function() units.position:set(#units, 1, 7) end");
  for (int frame = 0; frame < 2; frame++) {
    long before = memory.allocations;
    lua_pushvalue(L, -1);
    lua_call(L, 0, 0);
    assert_true(frame == 0 || memory.allocations == before);
  }
  assert_refused(kerf_lua_push_structs(L, bytes, &(kerf_field){"wide", "f64[4]", 0}, 1), "\"wide\": f64[4] at offset");
  assert_refused(kerf_lua_push_structs(L, bytes, NULL, 1) && lua_gettop(L) == 1, "fields, not 0");
  assert_ok(kerf_revoke(bytes));
  free(units);
  assert_runs(L, "refused('taken back', function() return units.position end)");
  kerf_release(bytes);
  lua_close(L);
}

static void tensors_and_pipelines_outlive_their_state(void **state) {
  (void)state;
  lua_State *giver = open_state(&memory, KERF_SANDBOX), *taker = open_state(&memory, KERF_SANDBOX);
  assert_runs(giver,
              "t = kerf.range(1, 4, 1, 'i32')\n"
              "p = kerf.pipeline({ 'i32[N]', 'integer' }, function(x, k) return { b = x:sum(), a = x * k } end)\n"
              "return t['2:'], p, 'text'");
  kerf_tensor *t = kerf_lua_to_tensor(giver, 1), *result[2];
  kerf_pipeline *p = kerf_lua_to_pipeline(giver, -2);
  assert_refused(!kerf_lua_to_tensor(giver, -1), "must be a tensor, not the string \"text\"");
  assert_refused(!kerf_lua_to_pipeline(giver, 1), "must be a pipeline, not the tensor i32[3]");
  assert_runs(giver, "t:free(); p:free()");
  assert_refused(!kerf_lua_to_tensor(giver, 1) && !kerf_lua_to_pipeline(giver, 2), "freed");
  lua_close(giver);
  assert_ok(set_tensor(taker, "t", t));
  assert_runs(taker, "assert(t:sum() == 9); t[1] = 20; t:free()");
  lua_close(taker);
  assert_int_equal(kerf_pipeline_call(p, KERF_ARGS(kerf_arg_move(t), I(2)), result, 2), 2);
  kerf_pipeline_release(p);
  assert_shows(result[0], "i32[3] 40 6 8");
  assert_shows(result[1], "i64[] 27");
}

static void a_scripts_loan_ends_with_its_state(void **state) {
  (void)state;
  lua_State *L = open_state(&memory, 0);
  assert_runs(L, "local t = kerf.range(1, 2); return kerf.borrow(t:pointer(), { 2 }, 'i64', { owner = t })");
  kerf_tensor *t = kerf_lua_to_tensor(L, -1);
  assert_shows(kerf_retain(t), "i64[2] 1 2");
  lua_close(L);
  assert_refused(!OP("clone", kerf_arg_move(t)), "taken back");
}

/* Fails each allocation of the opening in turn, and then each of the push. */
static void any_allocation_may_fail(void **state) {
  (void)state;
  if (LUA_VERSION_NUM == 501) skip(); /* LuaJIT allocates for lua_pushcfunction, before any protection can begin */
  unit units[2] = {0};
  for (long more = 1, finished = 0; finished < 2; more++) {
    heap scarce = {0};
    atomic_int releases = 0;
    kerf_allocator allocator = heap_allocator(&scarce);
    lua_State *L = lua_newstate(heap_reallocate, &scarce);
    luaL_openlibs(L);
    kerf_tensor *bytes = kerf_borrow(context, units, KERF_U8, 2, (int64_t[]){2, sizeof(unit)}, NULL, NULL, 0);
    assert_ok(kerf_on_release(bytes, count_release, &releases));
    if (finished) assert_non_null(kerf_lua_open(L, &allocator, KERF_SANDBOX));
    scarce.fail_from = scarce.allocations + more;
    if (finished ? kerf_lua_push_structs(L, bytes, UNIT, 2) == KERF_OK : !!kerf_lua_open(L, &allocator, KERF_SANDBOX)) {
      assert_true(more > 5);
      finished++;
      more = 0;
    }
    assert_true(more == 0 || kerf_last_status() == KERF_NO_MEMORY);
    kerf_release(bytes);
    lua_close(L);
    assert_true(scarce.blocks == 0 && releases == 1);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ENGINE_TEST(it_needs_no_files),
      ENGINE_TEST(opening_fails_without_raising),
      ENGINE_TEST(a_sandbox_has_no_files_pointers_or_threads),
      ENGINE_TEST(a_sandbox_needs_no_other_library),
      ENGINE_TEST(an_allowance_adds_up_over_calls_in_lua_and_c),
      ENGINE_TEST(the_work_limit_holds_for_pictures),
      ENGINE_TEST(revoking_reaches_every_view),
      ENGINE_TEST(a_finalizer_may_revoke_in_the_middle_of_a_call),
      ENGINE_TEST(structs_follow_the_hosts_array),
      ENGINE_TEST(tensors_and_pipelines_outlive_their_state),
      ENGINE_TEST(a_scripts_loan_ends_with_its_state),
      ENGINE_TEST(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
