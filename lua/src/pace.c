/* Lua's collector sees a tensor as a hundred bytes. This runs it in step with the memory that tensors really take: a
   little in each call, so that no frame pays for a whole collection. */
#include <time.h>

#include "binding.h"

enum {
  PACE_BYTES = 64 << 10, /* less growth than this is not worth a look */
  BATCH_BYTES = 1 << 20, /* the steps for this much growth are timed together */
  LARGE_RESULT_BYTES = 16 << 20, /* fresh pages for another like it would cost more than the steps that free it */
  SLACK_BYTES = 32 << 20,
  MOST_DELAYED_BYTES = 512 << 20,
  LEAST_DELAYING_HEAP = 32 << 20, /* in a smaller one, a long step has some other cause than a large table */
  /* An owner's userdata, and malloc's padding. Lua takes garbage with a finalizer for live data, so without this its
     heap would grow with every cycle in a loop of tiny tensors. */
  OWNER_BYTES = 384,
  OWNERS_PER_STEP = 256, /* a step of Lua 5.4 runs about four times as many finalizers */
  MAP_BYTES = 8 << 10, /* so that dropped maps never reach the system's limit on their number */
  MOST_SCOPED_BYTES = 1 << 30, /* a long loop inside one scope must not fill the machine */
};

/* With a delay, tensors grow by about five times Lua's heap in each cycle. The steps of 5.4 take less of that. */
enum { DELAYED_HEAPS = LUA_VERSION_NUM == 504 ? 4 : 3 };

static const double LONG_STEP_SECONDS = 0.004;

int64_t pace_weight(const storage *memory) {
  return OWNER_BYTES + (int64_t)sizeof *memory + (memory->lost ? MAP_BYTES : memory->borrowed ? 0 : memory->bytes);
}

static int64_t level_of(const state *s) {
  return context_held(s->context) + s->pace.owners * OWNER_BYTES + s->pace.foreign -
         smaller(s->pace.scoped, MOST_SCOPED_BYTES);
}

static void note_whole_collection(state *s) { s->pace.paced = s->pace.floor = s->pace.major_floor = level_of(s); }

/* Lua can't be asked for its mode. But only a generational collector finalizes a new object in a single step that does
   not end a cycle. */
static void drop_probe(lua_State *L, state *s) {
  uint32_t *probe = lua_newuserdata(L, sizeof *probe);
  *probe = ++s->pace.probe;
  s->pace.probe_died = false;
  binding_push(L, s, PROBE_METATABLE);
  lua_setmetatable(L, -2);
  lua_pop(L, 1);
}

static int bury_probe(lua_State *L) {
  state *s = lua_touserdata(L, lua_upvalueindex(1));
  const uint32_t *probe = lua_touserdata(L, 1);
  if (probe && *probe == s->pace.probe) s->pace.probe_died = true;
  return 0;
}

/* Lua marks a table in one step, however large it is. Where that is much of a cycle, it makes one frame slow in each,
   and the only remedy is to have fewer cycles. */
static void end_cycle(state *s, bool is_whole) {
  pacer *p = &s->pace;
  p->has_long_step = p->longest_seconds > LONG_STEP_SECONDS && p->longest_seconds > p->cycle_seconds / 5;
  p->longest_seconds = p->cycle_seconds = 0;
  p->paced = p->floor = level_of(s);
  if (is_whole) p->major_floor = p->floor;
}

/* Gives false once a collection has ended. Reading the clock can take as long as collecting a small heap. */
static bool take_batch(lua_State *L, state *s, int64_t steps, bool is_first, bool is_timed) {
  pacer *p = &s->pace;
  clock_t start = is_timed ? clock() : 0;
  bool has_ended = step_collector(L);
  bool was_minor = is_first && !has_ended && p->probe_died;
  while (!has_ended && !was_minor && --steps) has_ended = step_collector(L);
  double seconds = is_timed ? (double)(clock() - start) / CLOCKS_PER_SEC : 0;
  p->cycle_seconds += seconds;
  if (seconds > p->longest_seconds) p->longest_seconds = seconds;
  if (has_ended || was_minor) end_cycle(s, has_ended);
  return !has_ended && !was_minor;
}

static void take_steps(lua_State *L, state *s, int64_t steps, bool is_timed) {
  enum { BATCH = BATCH_BYTES / GROWTH_PER_STEP };
  binding_reserve(L, 2);
  drop_probe(L, s);
  for (int64_t done = 0; done < steps; done += BATCH)
    if (!take_batch(L, s, smaller(BATCH, steps - done), done == 0, is_timed)) return;
  postpone_collector(L);
}

/* A cycle costs time in proportion to Lua's heap. So one starts when tensors have grown by half of that, and is spread
   over about as much growth again as the heap's size. */
static void run_collector(lua_State *L, state *s, int64_t level) {
  pacer *p = &s->pace;
  int64_t heap = ((int64_t)lua_gc(L, LUA_GCCOUNT, 0) + 1) << 10;
  int64_t own_heap = heap - p->owners * OWNER_BYTES;
  bool may_delay = own_heap > LEAST_DELAYING_HEAP, delays = may_delay && p->has_long_step;
  int64_t pause = heap / 2 + (delays ? smaller(DELAYED_HEAPS * own_heap, MOST_DELAYED_BYTES) : 0);
  if (level - p->paced >= (delays ? 3 : 1) * (int64_t)LARGE_RESULT_BYTES) pause = 0;
  if (lua_gc(L, LUA_GCISRUNNING, 0) != 1 || level - p->floor < pause) {
    p->paced = level;
    p->new_owners = 0;
    return;
  }
  int64_t step_bytes = smaller(GROWTH_PER_STEP, heap / 4), steps = (level - p->paced) / step_bytes;
  if (steps == 0) return;
  p->paced += steps * step_bytes;
  steps += p->new_owners / OWNERS_PER_STEP;
  p->new_owners = 0;
  take_steps(L, s, steps, may_delay);
  /* Steps never free old objects in generational mode: only the growth of Lua's own heap brings on a major cycle. */
  if (level_of(s) <= 2 * p->major_floor + pause + 3 * heap + smaller(8 * heap, SLACK_BYTES)) return;
  lua_gc(L, LUA_GCCOLLECT, 0);
  note_whole_collection(s);
}

void binding_pace(lua_State *L, state *s) {
  pacer *p = &s->pace;
  int64_t level = level_of(s);
  if (level - p->paced >= PACE_BYTES) {
    run_collector(L, s, level);
  } else if (level < p->paced) {
    p->paced = level;
    p->floor = smaller(p->floor, level);
    p->major_floor = smaller(p->major_floor, level);
  }
}

void binding_reclaim(lua_State *L, state *s) {
  collect_garbage(L);
  context_trim(s->context);
  note_whole_collection(s);
}

void binding_open_pace(lua_State *L, state *s) {
  binding_add_to(L, s, PROBE_METATABLE, (const luaL_Reg[]){{"__gc", bury_probe}, {0}});
}
