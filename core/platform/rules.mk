# How to compile and link for the compiler's target. A module takes Lua's functions from the program that loads it,
# except on Windows, where it names Lua's DLL.
SYSTEM := posix
SYSTEM_CFLAGS := -fPIC -pthread
SYSTEM_LIBS := -pthread -lm
MODULE_SUFFIX := .so

ifneq ($(findstring mingw,$(TARGET))$(findstring windows,$(TARGET)),)
  SYSTEM := windows
  # GCC does not align the stack for AVX on Windows: its bug 54412.
  SYSTEM_CFLAGS := -DKERF_EXPORTS $(if $(IS_CLANG),,-Wa,-muse-unaligned-vector-move)
  SYSTEM_LIBS := -lbcrypt -static-libgcc -Wl,-Bstatic -lgcc_eh -lwinpthread -Wl,-Bdynamic
  MODULE_SUFFIX := .dll
  MODULE_FLAGS := -shared
  MODULE_LIBS = $(LUA_LIBS)
  LIBRARY_SUFFIX := .dll
  versioned_library = lib$(1).dll
  library_flags = -shared -Wl,--out-implib,$@.a
else ifneq ($(findstring apple,$(TARGET)),)
  MODULE_FLAGS := -bundle -undefined dynamic_lookup
  LIBRARY_SUFFIX := .dylib
  versioned_library = lib$(1).$(2).dylib
  library_flags = -dynamiclib -undefined dynamic_lookup -install_name @rpath/$(1)
else ifneq ($(findstring wasm,$(TARGET)),)
  # It links statically. -pthread in CFLAGS gives it threads.
  SYSTEM_CFLAGS :=
  SYSTEM_LIBS :=
else
  OBJECT_FORMAT := elf
  SYSTEM_CFLAGS := -fPIC -fno-plt -pthread
  PROBE_STACK := $(if $(and $(IS_CLANG),$(filter-out x86_64%,$(TARGET))),,-fstack-clash-protection)
  SYSTEM_LIBS += -ldl
  MODULE_FLAGS := -shared -Wl,-z,nodelete
  LIBRARY_SUFFIX := .so
  versioned_library = lib$(1).so.$(2)
  library_flags = -shared -Wl,-z,nodelete,-Bsymbolic-functions,-soname,$(1)
endif
