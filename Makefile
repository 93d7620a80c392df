# `make` builds the Lua module in build/. Parts of the tree add their own targets in rules.mk files.
LUA ?= lua5.4
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

LUA_CFLAGS ?= $(shell pkg-config --cflags $(LUA) 2>/dev/null || echo -I/usr/include/$(LUA))
LUA_LIBS ?= $(shell pkg-config --libs $(LUA) 2>/dev/null || echo -l$(LUA))

TARGET := $(shell $(CC) -dumpmachine)
IS_CLANG := $(findstring clang,$(shell $(CC) --version))
include core/platform/rules.mk

# CMakeLists.txt reads each setting here whose name ends in _SOURCES, or starts with ISA_FLAGS_ or EXACT_.
CORE_SOURCES := core/*/*.c core/platform/$(SYSTEM)/*.c cuda/*.c
KERNEL_SOURCES := core/cpu/isa/*.c
# On x86-64, kernels are built again for AVX2 and for AVX-512 where that pays. ISA_DECLARE must agree with these lists.
BASE_ONLY_SOURCES := core/cpu/isa/accumulate.c core/cpu/isa/scan.c
WIDEST_SOURCES := core/cpu/isa/chains.c core/cpu/isa/elementwise.c core/cpu/isa/filter.c core/cpu/isa/gemm.c core/cpu/isa/reduce.c core/cpu/isa/short_sums.c core/cpu/isa/sort.c
RESIDENT_SOURCES := core/platform/shared/*.c
BINDING_SOURCES := lua/src/*.c
HOST_SOURCES := lua/host/*.c
# What libraries hold of the Lua half. The command and its help stay out.
LUA_HALF_SOURCES := lua/kerf/*.lua lua/kerf/io/*.lua
# Results must not depend on the user's CFLAGS, so these come after them.
EXACT_FLAGS := -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
KERF_CPPFLAGS := -D_GNU_SOURCE -Icore -Icore/include
KERF_CFLAGS := -std=c11 $(SYSTEM_CFLAGS) -fvisibility=hidden $(EXACT_FLAGS) $(PROBE_STACK) $(WARNINGS) \
  $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
# Engines run scripts and jobs on small stacks. Sanitizers pad frames, and a CUDA launch's arguments are larger.
FRAME_LIMIT = $(if $(SANITIZE),,-Wframe-larger-than=$(1) -Werror=frame-larger-than$(if $(IS_CLANG),,=$(1)))
$(BUILD)/core/% $(BUILD)/$(LUA)/%: private KERF_CFLAGS += $(call FRAME_LIMIT,10240)
$(BUILD)/cuda/%: private KERF_CFLAGS += $(call FRAME_LIMIT,20480)
KERF_LIBS := $(SYSTEM_LIBS) $(if $(SANITIZE),-fsanitize=$(SANITIZE))
COMPILE = $(CC) $(KERF_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) $(KERF_CFLAGS) -MMD -MP

# ONE_ISA=1 builds the kernels once, for the processor that CFLAGS or KERNEL_FLAGS names, and chooses none at run time.
ISAS := base $(if $(ONE_ISA),,$(if $(findstring x86_64,$(TARGET)),avx2 avx512))
KERF_CPPFLAGS += $(if $(ONE_ISA),-DKERF_ONE_ISA)
ISA_FLAGS_avx2 := -mavx2 -mfma -mf16c
ISA_FLAGS_avx512 := $(ISA_FLAGS_avx2) -mavx512f -mavx512vl -mavx512bw -mavx512dq -mprefer-vector-width=512
KERNEL_FLAGS ?= -O3
kernels_base = $(wildcard $(KERNEL_SOURCES))
kernels_avx2 = $(filter-out $(BASE_ONLY_SOURCES),$(kernels_base))
kernels_avx512 = $(WIDEST_SOURCES)

# These keep the library under 2 MB. No exception passes through the core, few processors need the SSE2 kernels, and
# a call that is cached does no planning.
PER_CALL := $(patsubst %,core/%.c,graph/bind graph/dispatch ops/call ops/eager ops/slice ops/slice_text ops/split)
PLANNING := $(filter-out $(PER_CALL),$(wildcard $(patsubst %,%/*.c,core/api core/graph core/lower core/ops cuda))) \
  core/cpu/reduce_prepare.c
ifeq ($(filter -O%,$(CFLAGS) $(KERNEL_FLAGS)) $(OBJECT_FORMAT)$(IS_CLANG),-O2 -O3 elf)
  $(BUILD)/core/% $(BUILD)/cuda/%: private KERF_CFLAGS += -fno-asynchronous-unwind-tables -fno-align-jumps
  $(BUILD)/core/cpu/isa/%: private KERF_CFLAGS += --param vect-epilogues-nomask=0
  $(PLANNING:%.c=$(BUILD)/%.o): private KERF_CFLAGS += -Os
  SMALL_FLAGS_base := $(if $(filter avx2,$(ISAS)),-O2 -fvect-cost-model=dynamic)
endif

CORE_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(CORE_SOURCES))) \
  $(foreach isa,$(ISAS),$(patsubst %.c,$(BUILD)/%.$(isa).o,$(kernels_$(isa))))
BINDING_OBJECTS := $(patsubst lua/src/%.c,$(BUILD)/$(LUA)/%.o,$(wildcard $(BINDING_SOURCES)))
RESIDENT := $(patsubst %.c,$(BUILD)/%.o,$(wildcard $(RESIDENT_SOURCES)))
MODULE := $(BUILD)/$(LUA)/lib/kerf/core$(MODULE_SUFFIX)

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
	$$(COMPILE) $$(KERNEL_FLAGS) $$(SMALL_FLAGS_$(1)) $$(ISA_FLAGS_$(1)) -DKERF_ISA=$(1) -c $$< -o $$@
endef
$(foreach isa,$(ISAS),$(eval $(call ISA_RULE,$(isa))))

$(BUILD)/$(LUA)/%.o: lua/src/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(LUA_CFLAGS) -c $< -o $@

# The core with its private names visible, for tests written in C.
$(BUILD)/core.a: $(CORE_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(MODULE): $(BINDING_OBJECTS) $(CORE_OBJECTS) $(RESIDENT)
	@mkdir -p $(@D)
	$(CC) $(MODULE_FLAGS) $(LDFLAGS) $^ $(MODULE_LIBS) $(KERF_LIBS) -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/core $(BUILD)/cuda $(BUILD)/$(LUA) $(BUILD)/tests -name '*.d' 2>/dev/null)
