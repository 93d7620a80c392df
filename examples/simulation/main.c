/* A small engine whose script steps 100,000 particles and cuts each agent's view from a tile map.

   usage: simulation SCRIPT PICTURE.png [FRAMES]

   Without FRAMES it runs at about 60 frames a second until Ctrl-C. Edit the script meanwhile, or break it. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

#include "script.h"

enum { FRAMES_A_SECOND = 60 };

static volatile sig_atomic_t is_interrupted;

static void interrupt(int signal_number) { is_interrupted = signal_number; }

static bool has_changed(const char *path, struct timespec *seen) {
  struct stat file;
  if (stat(path, &file) != 0 || (file.st_mtim.tv_sec == seen->tv_sec && file.st_mtim.tv_nsec == seen->tv_nsec))
    return false;
  *seen = file.st_mtim;
  return true;
}

static void run(script *s, world *w, const char *path, long frames) {
  struct timespec seen = {0};
  long frame = 0, steady_frames = 0, steady_allocations = 0;
  bool is_steady = false; /* a script's first frame makes its plans */
  for (; !is_interrupted && (!frames || frame < frames); frame++) {
    if (has_changed(path, &seen)) {
      if (script_load(s, path)) printf("loaded %s at frame %ld\n", path, frame);
      is_steady = false;
    }
    world_move_agents(w, frame);
    long before = s->allocations;
    bool stepped = script_step(s, 1.0 / FRAMES_A_SECOND);
    if (stepped && is_steady) {
      steady_frames++;
      steady_allocations += s->allocations - before;
    }
    is_steady = stepped;
    (void)fflush(stdout);
    if (!frames) nanosleep(&(struct timespec){.tv_nsec = 1000000000 / FRAMES_A_SECOND}, NULL);
  }
  printf("%ld frames; the %ld steady ones made %ld of the %ld allocations\n", frame, steady_frames, steady_allocations,
         s->allocations);
}

int main(int count, char **argument) {
  static world w;
  char *end = "";
  long frames = count == 4 ? strtol(argument[3], &end, 10) : 0;
  if (count < 3 || count > 4 || *end || frames < count - 3) {
    (void)fprintf(stderr, "usage: simulation SCRIPT PICTURE.png [FRAMES]\n");
    return 2;
  }
  if (stat(argument[1], &(struct stat){0}) != 0) {
    perror(argument[1]);
    return 1;
  }
  (void)signal(SIGINT, interrupt);
  world_start(&w);
  script s = {0};
  bool started = script_open(&s, &w);
  if (started) run(&s, &w, argument[1], frames);
  script_close(&s);
  if (!started) return 1;
  world_draw(&w);
  return script_save_frame(&w, argument[2]) ? 0 : 1;
}
