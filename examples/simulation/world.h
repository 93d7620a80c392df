/* The engine's own data, which knows nothing of kerf. */
#ifndef WORLD_H
#define WORLD_H

#include <stdint.h>

enum { PARTICLES = 100000, AGENTS = 8, ROWS = 36, COLUMNS = 64, SIGHT = 9, TILE_PIXELS = 12 };
enum { FRAME_WIDTH = COLUMNS * TILE_PIXELS, FRAME_HEIGHT = ROWS * TILE_PIXELS + FRAME_WIDTH / AGENTS };

typedef enum tile { SKY, BRICK, GRASS, OUTSIDE } tile;

typedef struct particle {
  float position[3], velocity[3]; /* in tiles: right, down and away */
  uint8_t colour[4];
} particle;

typedef struct agent {
  int32_t cell[2]; /* row and column, from 1 */
  uint8_t view[SIGHT][SIGHT]; /* the script fills this in */
} agent;

typedef struct world {
  particle particle[PARTICLES];
  agent agent[AGENTS];
  uint8_t tile[ROWS][COLUMNS];
  uint8_t frame[FRAME_HEIGHT][FRAME_WIDTH][3];
} world;

void world_start(world *w);
void world_move_agents(world *w, long frame);
/* The map and the particles, and each agent's view below them. */
void world_draw(world *w);

#endif
