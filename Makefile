# `make` builds the Lua module in build/. Parts of the tree add their own targets in rules.mk files.
LUA ?= lua5.4
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

LUA_CFLAGS ?= $(shell pkg-config --cflags $(LUA) 2>/dev/null || echo -I/usr/include/$(LUA))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
KERF_CPPFLAGS := -D_GNU_SOURCE -Icore -Icore/include
# Results must not depend on the user's CFLAGS, so these come after them.
KERF_CFLAGS := -std=c11 -fPIC -fno-plt -pthread -fvisibility=hidden -fno-fast-math -ffp-contract=off -fno-math-errno \
  -fno-trapping-math -fstack-clash-protection $(WARNINGS) $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# Engines run scripts and jobs on small stacks. Sanitizers pad frames, and a CUDA launch's arguments are larger.
FRAME_LIMIT = $(if $(SANITIZE),,-Wframe-larger-than=$(1) -Werror=frame-larger-than$(if $(IS_CLANG),,=$(1)))
IS_CLANG := $(findstring clang,$(shell $(CC) --version))
$(BUILD)/core/% $(BUILD)/$(LUA)/%: private KERF_CFLAGS += $(call FRAME_LIMIT,10240)
$(BUILD)/cuda/%: private KERF_CFLAGS += $(call FRAME_LIMIT,20480)
KERF_LIBS := -pthread -lm -ldl $(if $(SANITIZE),-fsanitize=$(SANITIZE))
COMPILE = $(CC) $(KERF_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(KERF_CFLAGS) -MMD -MP

ISAS := base $(if $(findstring x86_64,$(shell $(CC) -dumpmachine)),avx2 avx512)
ISA_FLAGS_avx2 := -mavx2 -mfma -mf16c
ISA_FLAGS_avx512 := $(ISA_FLAGS_avx2) -mavx512f -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512
KERNEL_FLAGS ?= -O3

CORE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard core/*/*.c core/platform/posix/*.c cuda/*.c)) \
  $(foreach isa,$(ISAS),$(patsubst %.c,$(BUILD)/%.$(isa).o,$(wildcard core/cpu/isa/*.c)))
BINDING_OBJECTS := $(patsubst lua/src/%.c,$(BUILD)/$(LUA)/%.o,$(wildcard lua/src/*.c))
MODULE := $(BUILD)/$(LUA)/lib/kerf/core.so

# Runs the interpreter with this checkout's kerf on its paths.
LUA_ENV := LUA_PATH='$(CURDIR)/lua/?.lua;$(CURDIR)/lua/?/init.lua;;' LUA_CPATH='$(abspath $(BUILD))/$(LUA)/lib/?.so;;'

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(MODULE)

include $(wildcard cuda/rules.mk lua/rules.mk lua/src/optional/rules.mk lua/host/rules.mk \
  examples/rules.mk tests/rules.mk tests/*/rules.mk)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

define ISA_RULE
$$(BUILD)/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(KERNEL_FLAGS) $$(ISA_FLAGS_$(1)) -DKERF_ISA=$(1) -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call ISA_RULE,$(isa))))

$(BUILD)/$(LUA)/%.o: lua/src/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(LUA_CFLAGS) -c $< -o $@

# The core with its private names visible, for tests written in C.
$(BUILD)/core.a: $(CORE_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

# nodelete: lua_close unloads modules, but release callbacks and fork handlers outlive it.
$(MODULE): $(BINDING_OBJECTS) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -Wl,-z,nodelete $(LDFLAGS) $^ $(KERF_LIBS) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/core $(BUILD)/cuda $(BUILD)/$(LUA) $(BUILD)/tests -name '*.d' 2>/dev/null)
