#include "platform/system.h"

#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifndef __EMSCRIPTEN__
#include <sys/random.h>
#endif

#ifdef __linux__
enum { GROUP_PATH_BYTES = 1024 };

/* Reads the leading numbers of a control group's file. Those that are missing, or say "max", become 0. */
static void read_numbers(const char *mount, const char *group, const char *name, int count, int64_t *number) {
  char path[GROUP_PATH_BYTES + 64], text[64] = "", *at = text;
  snprintf(path, sizeof path, "%s%s/%s", mount, group, name);
  FILE *file = fopen(path, "re");
  if (file) {
    if (!fgets(text, sizeof text, file)) text[0] = '\0';
    fclose(file);
  }
  for (int i = 0; i < count; i++) number[i] = strtoll(at, &at, 10);
}

static int64_t group_quota(const char *group) {
  int64_t limit[2]; /* microseconds allowed, in each period of microseconds */
  read_numbers("/sys/fs/cgroup", group, "cpu.max", 2, limit);
  if (limit[0] <= 0) {
    read_numbers("/sys/fs/cgroup/cpu", group, "cpu.cfs_quota_us", 1, &limit[0]);
    read_numbers("/sys/fs/cgroup/cpu", group, "cpu.cfs_period_us", 1, &limit[1]);
  }
  return limit[0] > 0 && limit[1] > 0 ? (limit[0] - 1) / limit[1] + 1 : INT_MAX;
}

/* Every ancestor's quota binds too. Lines read "0::/path" in version 2, and "4:cpu,cpuacct:/path" in version 1. */
static int64_t within_quotas(int64_t processors) {
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file) return processors;
  for (char line[GROUP_PATH_BYTES]; fgets(line, sizeof line, file);) {
    char *group = strchr(line, '/');
    if (!group || !(strstr(line, "::/") || strstr(line, "cpu,") || strstr(line, "cpu:"))) continue;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
      *end = '\0';
      int64_t quota = group_quota(group);
      if (quota < processors) processors = quota;
    }
  }
  fclose(file);
  return processors;
}

int64_t os_processors(void) {
  cpu_set_t allowed;
  bool has_mask = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return within_quotas(has_mask ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
}
#else
int64_t os_processors(void) { return sysconf(_SC_NPROCESSORS_ONLN); }
#endif

int64_t os_memory_bytes(void) { return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

int64_t os_last_cache_bytes(void) {
#ifdef _SC_LEVEL3_CACHE_SIZE
  int64_t reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  if (reported > 0) return reported;
#endif
  return 0;
}

bool os_random_bytes(void *to, size_t bytes) { return getentropy(to, bytes) == 0; }

void *os_open_library(const char *name, const char **reason) {
  void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (!library) *reason = dlerror();
  return library;
}

void *os_find_function(void *library, const char *name) { return dlsym(library, name); }
