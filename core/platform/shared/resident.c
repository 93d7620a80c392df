/* Linked into each module and shared library. lua_close unloads modules, but release callbacks, fork handlers and
   signal handlers outlive it. ELF has the linker's -z nodelete for this. */
#include "platform/compiler.h"

#if defined(_WIN32)
#include "platform/windows/api.h"

RUNS_ON_LOADING static void stay_loaded(void) {
  static const wchar_t here;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, &here, &(HMODULE){NULL});
}
#elif defined(__APPLE__)
#include <dlfcn.h>

RUNS_ON_LOADING static void stay_loaded(void) {
  static const char here;
  Dl_info image;
  if (dladdr(&here, &image)) (void)dlopen(image.dli_fname, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD | RTLD_NODELETE);
}
#endif
