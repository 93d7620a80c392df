#include "world.h"

#include <math.h>
#include <string.h>

static const uint8_t TILE_COLOURS[][3] = {{16, 20, 36}, {128, 72, 56}, {48, 112, 64}, {88, 88, 96}};
static const uint8_t AGENT_COLOURS[AGENTS][3] = {{255, 90, 90},  {255, 170, 60},  {250, 240, 90},  {110, 240, 110},
                                                 {90, 230, 240}, {110, 150, 255}, {210, 130, 255}, {255, 255, 255}};

static float uniform(uint32_t *seed) {
  *seed = *seed * 1664525U + 1013904223U;
  return (float)(*seed >> 8) / (1 << 24);
}

void world_start(world *w) {
  uint32_t seed = 1;
  for (int i = 0; i < PARTICLES; i++) {
    int jet = i % 3;
    float angle = (uniform(&seed) - 0.5F) * 0.9F, speed = 8 + 15 * uniform(&seed);
    w->particle[i] = (particle){{(float)(12 + 20 * jet), ROWS - 2, 0.5F},
                                {speed * sinf(angle), -speed * cosf(angle), uniform(&seed) - 0.5F},
                                {6, 6, 6}};
    w->particle[i].colour[jet] = 30;
  }
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      w->tile[row][column] = row >= ROWS - 2 ? GRASS : row % 7 == 5 && (column + 2 * row) % 13 < 6 ? BRICK : SKY;
}

void world_move_agents(world *w, long frame) {
  for (long i = 0; i < AGENTS; i++) {
    w->agent[i].cell[0] = (int32_t)(2 + i * 13 % (ROWS - 3));
    w->agent[i].cell[1] = (int32_t)(1 + (i * 8 + frame / 60) % COLUMNS);
  }
}

static void fill(world *w, int top, int left, int size, const uint8_t colour[3]) {
  for (int y = top; y < top + size; y++)
    for (int x = left; x < left + size; x++) memcpy(w->frame[y][x], colour, 3);
}

/* The script wrote the particles and the views, so neither is trusted. */
static void draw_particle(world *w, const particle *p) {
  float x = p->position[0] * TILE_PIXELS, y = p->position[1] * TILE_PIXELS;
  if (!(x >= 0 && x < FRAME_WIDTH && y >= 0 && y < ROWS * TILE_PIXELS)) return;
  uint8_t *pixel = w->frame[(int)y][(int)x];
  for (int k = 0; k < 3; k++)
    pixel[k] = (uint8_t)(pixel[k] + 3 * p->colour[k] > 255 ? 255 : pixel[k] + 3 * p->colour[k]);
}

static void draw_agent(world *w, int i) {
  enum { PANEL = FRAME_WIDTH / AGENTS, CELL = PANEL / (SIGHT + 1), MARGIN = (PANEL - SIGHT * CELL) / 2 };
  const agent *a = &w->agent[i];
  int top = ROWS * TILE_PIXELS + MARGIN, left = i * PANEL + MARGIN;
  fill(w, (a->cell[0] - 1) * TILE_PIXELS, (a->cell[1] - 1) * TILE_PIXELS, TILE_PIXELS, AGENT_COLOURS[i]);
  fill(w, top - 2, left - 2, SIGHT * CELL + 4, AGENT_COLOURS[i]);
  for (int y = 0; y < SIGHT; y++)
    for (int x = 0; x < SIGHT; x++)
      fill(w, top + y * CELL, left + x * CELL, CELL, TILE_COLOURS[a->view[y][x] < OUTSIDE ? a->view[y][x] : OUTSIDE]);
  fill(w, top + SIGHT / 2 * CELL, left + SIGHT / 2 * CELL, CELL, AGENT_COLOURS[i]);
}

void world_draw(world *w) {
  memset(w->frame, 0, sizeof w->frame);
  for (int row = 0; row < ROWS; row++)
    for (int column = 0; column < COLUMNS; column++)
      fill(w, row * TILE_PIXELS, column * TILE_PIXELS, TILE_PIXELS, TILE_COLOURS[w->tile[row][column]]);
  for (int i = 0; i < PARTICLES; i++) draw_particle(w, &w->particle[i]);
  for (int i = 0; i < AGENTS; i++) draw_agent(w, i);
}
