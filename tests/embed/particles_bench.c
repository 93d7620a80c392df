/* The simulation's particle step: as a plain C loop, as its own script, and on Lua tables. All use one thread. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../../examples/simulation/world.h"
#include "kerf_lua.h"

enum { ROUNDS = 15, STEPS = 4, WARM_UP_STEPS = 200 };
static const double DT = 1.0 / 60;

static const char CONTESTANTS[] =
    "local kerf, particles = ...\n"
    "local world = { particles = particles, agents = { cell = {} } }\n"
    "local step = assert(loadfile 'examples/simulation/step.lua')(kerf, world)\n"
    "return step, dofile 'tests/embed/particles_tables.lua'(particles)";

typedef struct arrays {
  float position[PARTICLES][3], velocity[PARTICLES][3];
} arrays;

static inline void move(float *restrict position, float *restrict velocity, float dt) {
  static const float GRAVITY[] = {0, 9.81F, 0}, LIMITS[] = {COLUMNS, ROWS - 2, 1};
  for (int k = 0; k < 3; k++) {
    float faster = velocity[k] + GRAVITY[k] * dt, moved = position[k] + faster * dt;
    position[k] = moved < 0 ? 0 : moved > LIMITS[k] ? LIMITS[k] : moved;
    velocity[k] = position[k] != moved ? faster * -0.8F : faster;
  }
}

static __attribute__((noinline)) void step_structs(void *memory) {
  for (particle *p = memory; p < (particle *)memory + PARTICLES; p++) move(p->position, p->velocity, (float)DT);
}

static __attribute__((noinline)) void step_arrays(void *memory) {
  arrays *a = memory;
  for (int i = 0; i < PARTICLES; i++) move(a->position[i], a->velocity[i], (float)DT);
}

static void require(bool ok, const char *message) {
  if (ok) return;
  (void)fprintf(stderr, "%s\n", message);
  exit(1);
}

static void lend(lua_State *L, const char *name, float *first, int64_t stride) {
  kerf_tensor *t = kerf_borrow(kerf_lua_context(L), first, KERF_F32, 2, (int64_t[]){PARTICLES, 3},
                               (int64_t[]){stride, sizeof(float)}, NULL, 0);
  require(kerf_lua_push(L, t) == KERF_OK, kerf_last_error());
  lua_setfield(L, -2, name);
  kerf_release(t);
}

static double milliseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

/* `memory` is the script's, and the C loop steps a copy of it. */
static void contest(const char *name, void (*step)(void *), void *memory, size_t bytes, float *position,
                    float *velocity, int64_t stride) {
  for (int i = 0; i < WARM_UP_STEPS; i++) step(memory);
  void *copy = malloc(bytes);
  lua_State *L = luaL_newstate();
  require(copy && L, "out of memory");
  memcpy(copy, memory, bytes);
  luaL_openlibs(L);
  luaL_loadstring(L, CONTESTANTS);
  require(kerf_set_threads(kerf_lua_open(L, NULL, 0), 1, NULL, NULL) == KERF_OK, kerf_last_error());
  lua_newtable(L);
  lend(L, "position", position, stride);
  lend(L, "velocity", velocity, stride);
  lua_call(L, 2, 2);
  double best[] = {1e9, 1e9, 1e9};
  for (int turn = 0; turn < ROUNDS * 3 * STEPS; turn++) {
    int who = turn / STEPS % 3;
    double start = milliseconds();
    if (who == 0) {
      step(copy);
    } else {
      lua_pushvalue(L, who);
      lua_pushnumber(L, DT);
      lua_call(L, 1, 0);
    }
    double taken = milliseconds() - start;
    if (taken < best[who]) best[who] = taken;
  }
  require(memcmp(copy, memory, bytes) == 0, "the script and the C loop disagree");
  printf("%-18s %8.3f %8.3f %10.3f %9.2f %13.1f\n", name, best[0], best[1], best[2], best[1] / best[0],
         best[2] / best[1]);
  lua_close(L);
  free(copy);
}

int main(void) {
  static world w;
  static arrays a;
  world_start(&w);
  for (int i = 0; i < PARTICLES; i++) {
    memcpy(a.position[i], w.particle[i].position, sizeof *a.position);
    memcpy(a.velocity[i], w.particle[i].velocity, sizeof *a.velocity);
  }
  printf("One step of %d particles, best of %d, in ms\n", PARTICLES, ROUNDS * STEPS);
  printf("%-18s %8s %8s %10s %9s %13s\n", "", "C loop", "kerf", "Lua tables", "kerf / C", "tables / kerf");
  contest("array of structs", step_structs, w.particle, sizeof w.particle, w.particle->position, w.particle->velocity,
          sizeof(particle));
  contest("separate arrays", step_arrays, &a, sizeof a, *a.position, *a.velocity, sizeof *a.position);
  return 0;
}
