/* A sandboxed script that steps the world. */
#ifndef SCRIPT_H
#define SCRIPT_H

#include <kerf_lua.h>

#include "world.h"

typedef struct script {
  lua_State *L;
  size_t lua_bytes;
  long allocations; /* by Lua and by kerf, so far */
} script;

/* Each prints what went wrong, and gives false. */
bool script_open(script *s, world *w);
/* On failure, the script that was running stays. */
bool script_load(script *s, const char *path);
/* On failure, the last script that completed a frame takes over, if there is one. */
bool script_step(script *s, double seconds);
bool script_save_frame(world *w, const char *path);
void script_close(script *s);

#endif
