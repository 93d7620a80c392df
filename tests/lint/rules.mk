# `make lint` runs the formatters and linters on all code, and the type checkers on all but the tests.
sources = $(shell find core cuda examples lua tests -type f \( $(foreach suffix,$(1),-name '*.$(suffix)' -o) -false \))
FORMATTED = $(call sources,c h cu cuh)
# declarations.c includes the CUDA toolkit's header.
CUDA_INCLUDE := $(wildcard $(dir $(realpath $(shell command -v $(NVCC))))../include)
# `make test-windows` tidies these, as it has their headers.
WINDOWS_ONLY := $(shell find core lua tests -path '*/windows/*.c')
TIDIED := $(patsubst %,$(BUILD)/lint/%.ok,$(filter-out $(if $(CUDA_INCLUDE),,%/declarations.c) $(WINDOWS_ONLY),$(call sources,c)))
TIDY_FLAGS = $(KERF_CPPFLAGS) -Icuda -Ilua/src -Ilua/host $(LUA_CFLAGS) -std=c11 $(WARNINGS)

.PHONY: lint lint-includes lint-format lint-c lint-lua lint-python lint-types format
lint: lint-format lint-includes lint-c lint-lua lint-python lint-types

format:
	@clang-format -i $(FORMATTED)
	@ruff format --quiet

lint-format:
	@clang-format --dry-run --Werror $(FORMATTED)

lint-c: $(TIDIED)
$(BUILD)/lint/core/cpu/isa/%: TIDY_FLAGS += -DKERF_ISA=$(TIDIED_ISA) $(ISA_FLAGS_$(TIDIED_ISA))
TIDIED_ISA = $(if $(filter $<,$(WIDEST_SOURCES)),$(lastword $(ISAS)),$(or $(word 2,$(ISAS)),base))
$(BUILD)/lint/tests/driver/declarations.c.ok: TIDY_FLAGS += -isystem $(CUDA_INCLUDE)
$(TIDIED): $(BUILD)/lint/%.ok: % .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(TIDY_FLAGS) -fno-caret-diagnostics
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ $< > $@.d && touch $@
-include $(wildcard $(TIDIED:=.d))

lint-lua:
	@luacheck --quiet --no-color lua examples tests $(ROCKSPEC) .busted .luacheckrc

lint-python:
	@ruff check --quiet && ruff format --quiet --check

lint-types:
	@lua-language-server --check . --checklevel Warning --logpath $(abspath $(BUILD))/lint/luals
	@scripts='$(filter-out tests/%,$(call sources,py))'; [ -z "$$scripts" ] || mypy $$scripts

# A folder may include those before it, and a back end sees only plans and element maths.
LAYERS := platform base shape plan cpu tensor lower executor ops graph api
lint-includes: lint-platform
	@later='$(LAYERS)'; for layer in $(LAYERS); do later=$${later#*$$layer}; for other in $$later; do \
	  ! grep -rn "#include \"$$other/" core/$$layer || exit; done; done
	@! grep -rnE '#include "(shape|plan|tensor|lower|executor|ops|graph|api)/' core/cpu cuda
	@! grep -rnE '#include [<"](lua|lauxlib|binding)\.h' core cuda

# Only core/platform may ask which system this is, or include its headers. A public header has to stand alone.
SYSTEM_MACROS := _WIN32|_WIN64|_MSC_VER|__MINGW|__APPLE__|__linux__|__unix__|__GLIBC__|__EMSCRIPTEN|__wasm|__ELF__
SYSTEM_HEADERS := sys/[a-z]*|unistd|fcntl|pthread|sched|signal|dlfcn|dirent|poll|termios|iconv|malloc|strings|windows|io
PORTABLE = $(filter-out core/platform/% core/include/kerf.h tests/% examples/% lua/windows/%,$(FORMATTED))
.PHONY: lint-platform
lint-platform:
	@! grep -nE '__attribute__|__builtin_|__typeof__|__int128' $(filter %.c %.h,$(PORTABLE)) || \
	  { echo 'Use core/platform/compiler.h for these.'; false; }
	@! grep -nE '$(SYSTEM_MACROS)|#include <($(SYSTEM_HEADERS))\.h>|\b(stpcpy|mempcpy|strsep)\(' $(PORTABLE) || \
	  { echo 'Use core/platform for these.'; false; }
