#include "system.h"

#ifdef _WIN32
#include <windows.h>

/* After windows.h. */
#include <tlhelp32.h>

int count_threads(void) {
  HANDLE all = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
  THREADENTRY32 thread = {.dwSize = sizeof thread};
  int count = 0;
  for (BOOL found = Thread32First(all, &thread); found; found = Thread32Next(all, &thread))
    count += thread.th32OwnerProcessID == GetCurrentProcessId();
  CloseHandle(all);
  return count;
}

char *allocate_between_guards(size_t bytes) {
  enum { PAGE = 4096 };
  char *reserved = VirtualAlloc(NULL, bytes + 2 * PAGE, MEM_RESERVE, PAGE_NOACCESS);
  return reserved ? VirtualAlloc(reserved + PAGE, bytes, MEM_COMMIT, PAGE_READWRITE) : NULL;
}

int confine_to_one_processor(int confines) {
  static DWORD_PTR all;
  if (confines) GetProcessAffinityMask(GetCurrentProcess(), &all, &(DWORD_PTR){0});
  SetProcessAffinityMask(GetCurrentProcess(), confines ? all & -all : all);
  return __builtin_popcountll(all);
}
#else
#include <dirent.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

int count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

char *allocate_between_guards(size_t bytes) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *map = mmap(NULL, bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return map != MAP_FAILED && mprotect(map + page, bytes, PROT_READ | PROT_WRITE) == 0 ? map + page : NULL;
}

int confine_to_one_processor(int confines) {
  static cpu_set_t all;
  if (confines) sched_getaffinity(0, sizeof all, &all);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, confines ? &one : &all);
  return CPU_COUNT(&all);
}
#endif
