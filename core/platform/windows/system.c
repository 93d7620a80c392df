#include "platform/system.h"

#include <stdio.h>

#include "platform/compiler.h"
#include "platform/windows/api.h"

/* After windows.h. */
#include <bcrypt.h>

/* The mask is empty for a process that spans several groups of 64. */
int64_t os_processors(void) {
  DWORD_PTR own = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &own, &all);
  return own ? count_ones(own) : (int64_t)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

int64_t os_memory_bytes(void) {
  MEMORYSTATUSEX status = {.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) ? (int64_t)status.ullTotalPhys : 0;
}

int64_t os_last_cache_bytes(void) {
  DWORD bytes = 0;
  GetLogicalProcessorInformation(NULL, &bytes);
  SYSTEM_LOGICAL_PROCESSOR_INFORMATION *facts = malloc(bytes);
  size_t count = facts && GetLogicalProcessorInformation(facts, &bytes) ? bytes / sizeof *facts : 0;
  int64_t size = 0;
  for (size_t i = 0; i < count; i++)
    if (facts[i].Relationship == RelationCache && facts[i].Cache.Level == 3) size = facts[i].Cache.Size;
  free(facts);
  return size;
}

bool os_random_bytes(void *to, size_t bytes) {
  return BCryptGenRandom(NULL, to, (ULONG)bytes, BCRYPT_USE_SYSTEM_PREFERRED_RNG) == 0;
}

/* Only from System32, so that a file in the current folder can't pose as it. */
void *os_open_library(const char *name, const char **reason) {
  static char text[96];
  HMODULE library = LoadLibraryExA(name, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
  if (library) return library;
  snprintf(text, sizeof text, "%s can't be loaded: error %lu", name, GetLastError());
  *reason = text;
  return NULL;
}

void *os_find_function(void *library, const char *name) { return (void *)GetProcAddress(library, name); }
