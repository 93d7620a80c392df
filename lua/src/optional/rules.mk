# Each optional module is NAME.c and any NAME_*.c here, linked with one library and with no part of kerf. `make` builds
# those whose library it finds, and lists the rest. PNG=1 insists on one, PNG=0 skips it, and OPTIONAL= sets them all.
OPTIONAL_MODULES :=
OPTIONAL_PACKAGES :=
OPTIONAL_MISSING :=
OPTIONAL_UNBUILT :=

optional_objects = $(patsubst lua/src/%.c,$(BUILD)/$(LUA)/%.o,lua/src/optional/$(1).c $(wildcard lua/src/optional/$(1)_*.c))

# $(1) is a header and $(2) the linker's flags.
links = $(shell echo 'int main(void) { return 0; }' | \
  $(CC) $(CPPFLAGS) -include stdio.h -include $(1) -x c - $(LDFLAGS) $(2) -o /dev/null 2>/dev/null && echo 1)

# The arguments are the module, its switch, a header, the linker's flags, the Debian package, and any other objects
# to link in place of its own.
define OPTIONAL_MODULE
$(2) ?= $$(OPTIONAL)
OPTIONAL_PACKAGES += $(5)
ifeq ($$(or $$($(2)),$$(call links,$(3),$(4))),1)
OPTIONAL_MODULES += $(BUILD)/$(LUA)/lib/kerf/$(1)$(MODULE_SUFFIX)
else
OPTIONAL_UNBUILT += $(BUILD)/$(LUA)/lib/kerf/$(1)$(MODULE_SUFFIX)
OPTIONAL_MISSING += $$(if $$($(2)),,$(1) (needs $(5)))
endif
$(BUILD)/$(LUA)/lib/kerf/$(1)$(MODULE_SUFFIX): $(or $(6),$(call optional_objects,$(1))) $(RESIDENT)
	@mkdir -p $$(@D)
	$$(CC) $(MODULE_FLAGS) $$(LDFLAGS) $$^ $(4) $$(MODULE_LIBS) $$(KERF_LIBS) -o $$@
endef

$(eval $(call OPTIONAL_MODULE,png,PNG,png.h,-lpng,libpng-dev))
$(eval $(call OPTIONAL_MODULE,jpeg,JPEG,jpeglib.h,-ljpeg,libjpeg-dev))
$(eval $(call OPTIONAL_MODULE,zip,ZIP,zip.h,-lzip,libzip-dev))
$(eval $(call OPTIONAL_MODULE,wav,WAV,sndfile.h,-lsndfile,libsndfile1-dev))
$(eval $(call OPTIONAL_MODULE,csv,CSV,stdio.h,,libc6-dev))
ifeq ($(SYSTEM),windows)
  include lua/windows/rules.mk
else
  $(eval $(call OPTIONAL_MODULE,edit,EDIT,histedit.h,-ledit,libedit-dev))
endif
# The kerf command needs this one, and it needs only libc.
TERMINAL ?= 1
$(eval $(call OPTIONAL_MODULE,terminal,TERMINAL,stdio.h,,libc6-dev))
$(addprefix $(BUILD)/$(LUA)/lib/kerf/,edit$(MODULE_SUFFIX) terminal$(MODULE_SUFFIX)): \
  $(BUILD)/core/platform/$(SYSTEM)/optional/terminal.o

.PHONY: optional
all: optional
optional: $(OPTIONAL_MODULES)
	@rm -f $(OPTIONAL_UNBUILT)
	$(if $(strip $(OPTIONAL_MISSING)),@echo "Optional parts left out: $(strip $(OPTIONAL_MISSING))")
