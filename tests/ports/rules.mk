# kerf on other systems: docs/platforms.md. Each target builds in a folder of its own, by a second make.
TOOLS := $(abspath $(BUILD))/tools
SOURCES := $(TOOLS)/sources
CJSON_SOURCES = $(patsubst %,$(SOURCES)/lua-cjson/%.c,lua_cjson strbuf fpconv)
# Unoptimised kernels compile several times faster when nothing is inlined. PORT_CFLAGS=-O2 tests what users build.
PORT_CFLAGS ?= -O0 -Dalways_inline=unused
PORT_MAKE = $(MAKE) $(JOBS) --silent CUDA=0 CFLAGS='$(PORT_CFLAGS) -Werror' \
  $(if $(filter -O0,$(PORT_CFLAGS)),KERNEL_FLAGS= FRAME_LIMIT=)
# Such as ccache.
LAUNCHER ?=

# The specs that need nothing but kerf, those of files, and those that every Lua can parse.
CORE_SPECS := $(wildcard $(patsubst %,tests/%/*_spec.lua,ops shape pipeline)) tests/embed/structs_spec.lua
FILE_SPECS := $(wildcard tests/files/*_spec.lua)
PORTABLE_SPECS := $(wildcard tests/versions/*_spec.lua tests/frames/*_spec.lua)

.PHONY: test-windows windows-build windows-specs windows-luajit windows-c windows-digests lint-windows check-macos \
  test-wasm wasm-build wasm-digests test-aarch64 aarch64-build aarch64-digests test-digests

# Every kernel gives the same bits everywhere.
DIGESTS := $(BUILD)/digests
$(DIGESTS): $(MODULE) tests/ops/every_kernel.lua
	$(LUA_ENV) $(LUA) tests/ops/every_kernel.lua > $@

test-digests:
	@tests/install-packages $(WINDOWS_PACKAGES) $(WASM_PACKAGES) $(AARCH64_PACKAGES)
	@$(MAKE) --no-print-directory -j1 windows-digests wasm-digests aarch64-digests

# ---- Windows, under wine ----

WINDOWS_PACKAGES = $(USER_PACKAGES) gcc-mingw-w64-x86-64-posix libz-mingw-w64-dev wine64 clang clang-tidy cmake \
  dpkg-dev python3-pip unzip lua-luassert luajit tmux
WINDOWS_KIT := $(TOOLS)/windows
WINDOWS_BUILD := $(abspath $(BUILD))/windows
WINDOWS_MAKE = $(PORT_MAKE) BUILD=$(BUILD)/windows CC='$(LAUNCHER) x86_64-w64-mingw32-gcc-posix' AR=x86_64-w64-mingw32-ar \
  CPPFLAGS='-isystem $(WINDOWS_KIT)/include' LDFLAGS='-L$(WINDOWS_KIT)/lib' OPTIONAL=1 \
  LUA_CFLAGS='-isystem $(WINDOWS_KIT)/include/$$(LUA)' LUA_LIBS='$(WINDOWS_KIT)/lib/lib$$(LUA).dll'
IN_WINE = KERF_KIT='$(WINDOWS_KIT)' KERF_BUILD='$(WINDOWS_BUILD)' tests/ports/in-wine
WINDOWS_SPECS ?= $(CORE_SPECS) $(FILE_SPECS) $(PORTABLE_SPECS) tests/ports/windows_check.lua \
  $(patsubst %,tests/repl/%_spec.lua,command repl format picture help)
WINDOWS_C_TESTS = $(patsubst %.c,$(BUILD)/windows/%,$(wildcard tests/c/*_test.c)) \
  $(patsubst %,$(BUILD)/windows/tests/embed/lua5.4/%_test,borrow lua ops threads)

test-windows:
	@tests/install-packages $(WINDOWS_PACKAGES)
	@$(MAKE) --no-print-directory -j1 windows-c windows-specs windows-luajit windows-digests lint-windows

$(WINDOWS_KIT)/done:
	tests/ports/windows-kit $(@D) && touch $@

windows-build: $(WINDOWS_KIT)/done
	+@$(WINDOWS_MAKE) all library one-file $(BUILD)/windows/driver/count_gpus.exe $(BUILD)/windows/driver/nvcuda.dll

$(BUILD)/tests/ports/windows/%.o: private KERF_CPPFLAGS += -Icuda
$(BUILD)/driver/count_gpus.exe: $(BUILD)/tests/ports/windows/count_gpus.o $(BUILD)/tests/driver/stand_in_image.o $(BUILD)/core.a
	@mkdir -p $(@D)
	$(CC) $^ $(KERF_LIBS) -o $@
$(BUILD)/driver/nvcuda.dll: $(BUILD)/tests/ports/windows/nvcuda.o
	@mkdir -p $(@D)
	$(CC) -shared $^ -o $@

windows-c: windows-build
	+@$(WINDOWS_MAKE) $(WINDOWS_C_TESTS)
	@$(IN_WINE) programs $(WINDOWS_C_TESTS:=.exe)

windows-specs: windows-build
	@$(IN_WINE) specs lua5.4 $(WINDOWS_SPECS)

windows-luajit: windows-build
	+@$(WINDOWS_MAKE) LUA=luajit all one-file
	@$(IN_WINE) specs luajit $(PORTABLE_SPECS)

lint-windows: $(WINDOWS_KIT)/done
	@clang-tidy --quiet $(WINDOWS_ONLY) $(wildcard $(RESIDENT_SOURCES)) -- --target=x86_64-w64-mingw32 $(KERF_CPPFLAGS) \
	  -Icuda -isystem /usr/x86_64-w64-mingw32/include -isystem $(WINDOWS_KIT)/include/lua5.4 -std=c11 $(WARNINGS) \
	  -fno-caret-diagnostics
	@$(CLANG) --target=x86_64-pc-windows-msvc -ffreestanding -fsyntax-only -Wall -Wextra -Werror -pedantic-errors \
	  -include stdint.h -include stddef.h '-D__attribute__(x)=@' -Icore/include -Ilua/host \
	  -isystem $(WINDOWS_KIT)/include/lua5.4 tests/ports/public_headers.c

windows-digests: windows-build $(DIGESTS)
	@tests/ports/digests $(DIGESTS) env $(IN_WINE) lua5.4

# ---- macOS: Zig's copy of its headers and of libSystem's names, and Apple's own linker. Nothing here can run it ----

MACOS_KIT := $(TOOLS)/macos
MACOS_CC = $(LAUNCHER) $(CLANG) --target=$(1)-apple-macos11 -isysroot $(MACOS_KIT)/sdk
MACOS_ARCHITECTURES ?= arm64 x86_64

$(MACOS_KIT)/done:
	tests/ports/macos-kit $(@D) && touch $@

check-macos:
	@tests/install-packages $(USER_PACKAGES) clang llvm python3-pip unzip
	@$(MAKE) --no-print-directory -j1 $(MACOS_ARCHITECTURES:%=check-macos-%)

check-macos-%: $(MACOS_KIT)/done
	+@$(PORT_MAKE) BUILD=$(BUILD)/macos/$* CC='$(call MACOS_CC,$*)' AR=llvm-ar OPTIONAL=0 CSV=1 \
	  LUA_CFLAGS='-isystem $(MACOS_KIT)/lua' LDFLAGS='--ld-path=$(MACOS_KIT)/ld -mlinker-version=600' all library one-file
	@tests/ports/macos-names $(BUILD)/macos/$*/$(LUA)

# ---- WebAssembly under node, and aarch64 under QEMU: one program has Lua and kerf ----

$(SOURCES)/done:
	tests/ports/debian-sources $(@D) lua5.4 lua-cjson cmocka && touch $@

STATIC_LUA_SOURCES = $(filter-out %/lua.c %/luac.c,$(wildcard $(SOURCES)/lua5.4/src/*.c))
$(BUILD)/lua-itself.o:
	@mkdir -p $(@D)
	$(CC) -O1 -w -Dinline= $(LUA_CFLAGS) -c -DluaL_openlibs=open_with_kerf $(SOURCES)/lua5.4/src/lua.c -o $(@D)/lua-main.o
	printf '#include "%s"\n' $(STATIC_LUA_SOURCES) | \
	  $(CC) -O1 -w -DLUA_CORE -DLUA_LIB -DLUA_COMPAT_5_3 -c -x c - -o $@

$(BUILD)/tests/ports/%.o: private KERF_CPPFLAGS += -Ilua/host $(LUA_CFLAGS)
$(BUILD)/static-lua $(BUILD)/static-lua.js: $(BUILD)/lua-itself.o $(BUILD)/tests/ports/static_lua.o $(HOST_LAYER) \
  $(BINDING_OBJECTS) $(call optional_objects,csv) $(CORE_OBJECTS)
	$(CC) -w -Dinline= $(LUA_CFLAGS) $(LDFLAGS) $(CJSON_SOURCES) $(@D)/lua-main.o $^ \
	  $(KERF_LIBS) -o $@

STATIC_MAKE = $(PORT_MAKE) OPTIONAL=0 SOURCES=$(SOURCES) LUA_CFLAGS='-isystem $(SOURCES)/lua5.4/src'

WASM_PACKAGES = $(BUILD_PACKAGES) emscripten dpkg-dev lua-luassert
WASM_LUA := $(CURDIR)/tests/ports/in-node $(abspath $(BUILD))/wasm/static-lua.js
WASM_SPECS ?= $(CORE_SPECS) $(FILE_SPECS) tests/ports/wasm_check.lua

test-wasm:
	@tests/install-packages $(WASM_PACKAGES)
	@$(MAKE) --no-print-directory wasm-digests
	@KERF_LUA='$(WASM_LUA)' $(LUA_ENV) tests/ports/with-shell $(WASM_LUA) tests/ports/run.lua --remote-shell \
	  --exclude-tags=posix,cuda,native $(WASM_SPECS)

wasm-build: $(SOURCES)/done
	+@$(STATIC_MAKE) BUILD=$(BUILD)/wasm CC='$(LAUNCHER) emcc' TARGET=wasm32 IS_CLANG=1 $(BUILD)/wasm/static-lua.js \
	  LDFLAGS='-sNODERAWFS -sALLOW_MEMORY_GROWTH -sASSERTIONS=0 -sEXIT_RUNTIME -sWASM_BIGINT --pre-js tests/ports/environment.js'

wasm-digests: wasm-build $(DIGESTS)
	@$(LUA_ENV) tests/ports/digests $(DIGESTS) $(WASM_LUA)

AARCH64_PACKAGES = $(BUILD_PACKAGES) gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user dpkg-dev
AARCH64_MAKE = $(STATIC_MAKE) BUILD=$(BUILD)/aarch64 CC='$(LAUNCHER) aarch64-linux-gnu-gcc' AR=aarch64-linux-gnu-ar \
  CPPFLAGS='-isystem $(SOURCES)/cmocka/include' LDFLAGS=-L$(BUILD)/aarch64
AARCH64_EMULATOR := env KERF_TEST_QEMU=1 qemu-aarch64 -L /usr/aarch64-linux-gnu

$(BUILD)/libcmocka.a:
	$(CC) -w $(CPPFLAGS) -DHAVE_SIGNAL_H -DHAVE_MALLOC_H -DHAVE_INTTYPES_H -c $(SOURCES)/cmocka/src/cmocka.c -o $@.o
	$(AR) rcs $@ $@.o

test-aarch64:
	@tests/install-packages $(AARCH64_PACKAGES)
	@$(MAKE) --no-print-directory aarch64-digests
	+@$(AARCH64_MAKE) $(BUILD)/aarch64/libcmocka.a
	+@$(AARCH64_MAKE) EMULATOR='$(AARCH64_EMULATOR)' test-c

aarch64-build: $(SOURCES)/done
	+@$(AARCH64_MAKE) $(BUILD)/aarch64/static-lua

aarch64-digests: aarch64-build $(DIGESTS)
	@$(LUA_ENV) tests/ports/digests $(DIGESTS) $(AARCH64_EMULATOR) $(BUILD)/aarch64/static-lua

# ---- CMake ----

.PHONY: test-cmake
test-cmake: all
	@tests/install-packages cmake ninja-build g++
	$(BUSTED) tests/ports/cmake_check.lua
