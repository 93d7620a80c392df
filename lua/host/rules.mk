# libkerf: the core, the binding and the Lua half in one library. Any Lua but 5.4 adds its name, as in libkerf-luajit.
LIBRARY_NAME := kerf$(if $(filter 5.4,$(LUA_VERSION)),,-$(notdir $(LUA)))
LIBRARY_VERSION := $(shell sed -n 's/.*define KERF_VERSION "\(.*\)"/\1/p' core/include/kerf.h)
LIBRARY_MAJOR := $(firstword $(subst ., ,$(LIBRARY_VERSION)))
LIBRARY_SONAME := $(call versioned_library,$(LIBRARY_NAME),$(LIBRARY_MAJOR))
LIBRARY_BUILD := $(BUILD)/$(LUA)/host
LIBRARY := $(LIBRARY_BUILD)/lib$(LIBRARY_NAME)
LIBRARY_HEADERS := core/include/kerf.h lua/host/kerf_lua.h
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

HOST_LAYER := $(patsubst lua/host/%.c,$(LIBRARY_BUILD)/%.o,$(wildcard $(HOST_SOURCES)))
ONE_FILE := $(BUILD)/$(LUA)/one-file/kerf$(MODULE_SUFFIX)

.PHONY: library one-file install-library uninstall-library
library: $(LIBRARY).a $(LIBRARY)$(LIBRARY_SUFFIX)
one-file: $(ONE_FILE)
install: install-library
uninstall: uninstall-library

$(LIBRARY_BUILD)/%.o: lua/host/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Ilua/src $(LUA_CFLAGS) -I$(LIBRARY_BUILD) -DLUA_HALF_LIST='"lua_half.h"' -c $< -o $@

# Loading scans from the start, so kerf itself is first. The folders are here for the sake of files that have gone.
LUA_HALF := lua/kerf/init.lua $(filter-out lua/kerf/init.lua,$(sort $(wildcard $(LUA_HALF_SOURCES))))
$(LIBRARY_BUILD)/modules.o: $(LIBRARY_BUILD)/lua_half.h
$(LIBRARY_BUILD)/lua_half.h: $(LUA_HALF:%=$(BUILD)/embedded/%) $(sort $(dir $(LUA_HALF)))
	@mkdir -p $(@D)
	@printf '#define LINKED_CODECS\n#define LUA_HALF %s\n' \
	  '$(foreach file,$(LUA_HALF),MODULE("$(subst /,.,$(patsubst %/init,%,$(file:lua/%.lua=%)))", "$(BUILD)/embedded/$(file)"))' > $@

# Indentation and lines of comment are a quarter of the text. Lines keep their numbers.
$(BUILD)/embedded/%.lua: %.lua
	@mkdir -p $(@D)
	@sed 's/^ *//; s/^--.*//' $< > $@

# `require` looks in kerf's own file for kerf.compat and kerf.csv too.
$(ONE_FILE): $(HOST_LAYER) $(BINDING_OBJECTS) $(call optional_objects,csv) $(CORE_OBJECTS) $(RESIDENT)
	@mkdir -p $(@D)
	$(CC) $(MODULE_FLAGS) $(LDFLAGS) $^ $(MODULE_LIBS) $(KERF_LIBS) -o $@

ifeq ($(OBJECT_FORMAT),elf)
# One object, so that private names can be made local for static linking too. Its references to Lua are weak, so a
# program that has no Lua can link it, and one that has gets no second copy.
$(LIBRARY).o: $(HOST_LAYER) $(BINDING_OBJECTS) $(CORE_OBJECTS)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --wildcard --keep-global-symbol='kerf_*' --keep-global-symbol='luaopen_*' $@
	$(OBJCOPY) --wildcard --weaken-symbol='lua_*' --weaken-symbol='luaL_*' --weaken-symbol='luaJIT_*' $@
LIBRARY_OBJECTS := $(LIBRARY).o
else
LIBRARY_OBJECTS := $(HOST_LAYER) $(BINDING_OBJECTS) $(CORE_OBJECTS)
endif

$(LIBRARY).a: $(LIBRARY_OBJECTS)
	rm -f $@ && $(AR) rcs $@ $^

$(LIBRARY)$(LIBRARY_SUFFIX): $(LIBRARY_OBJECTS) $(RESIDENT)
	$(CC) $(call library_flags,$(LIBRARY_SONAME)) $(LDFLAGS) $^ $(MODULE_LIBS) $(KERF_LIBS) -o $@
	$(if $(filter-out $(@F),$(LIBRARY_SONAME)),ln -sf $(@F) $(@D)/$(LIBRARY_SONAME))

INSTALLED_LIBRARY = '$(DESTDIR)$(LIBDIR)'/lib$(LIBRARY_NAME)
LIBRARY_FILE := $(call versioned_library,$(LIBRARY_NAME),$(LIBRARY_VERSION))
INSTALLED_PC = '$(DESTDIR)$(LIBDIR)'/pkgconfig/$(LIBRARY_NAME).pc

install-library: library
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(LIBRARY_HEADERS) '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(LIBRARY).a $(INSTALLED_LIBRARY).a
ifeq ($(SYSTEM),windows)
	install -d '$(DESTDIR)$(BINDIR)'
	install -m 755 $(LIBRARY).dll '$(DESTDIR)$(BINDIR)'
	install -m 644 $(LIBRARY).dll.a $(INSTALLED_LIBRARY).dll.a
else
	install -m 755 $(LIBRARY)$(LIBRARY_SUFFIX) '$(DESTDIR)$(LIBDIR)'/$(LIBRARY_FILE)
	ln -sf $(LIBRARY_FILE) '$(DESTDIR)$(LIBDIR)'/$(LIBRARY_SONAME)
	ln -sf $(LIBRARY_SONAME) $(INSTALLED_LIBRARY)$(LIBRARY_SUFFIX)
endif
	printf '%s\n' 'includedir=$(subst $() ,\ ,$(INCLUDEDIR))' 'libdir=$(subst $() ,\ ,$(LIBDIR))' '' \
	  'Name: $(LIBRARY_NAME)' 'Description: Tensors for C and Lua. For kerf_lua.h, add your own Lua $(LUA_VERSION).' \
	  'Version: $(LIBRARY_VERSION)' 'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -l$(LIBRARY_NAME)' \
	  'Libs.private: $(SYSTEM_LIBS)' > $(INSTALLED_PC)
	chmod 644 $(INSTALLED_PC)

# The headers serve the libraries for other Luas too, so they go with the last.
uninstall-library:
	rm -f $(INSTALLED_LIBRARY).* '$(DESTDIR)$(BINDIR)'/lib$(LIBRARY_NAME).dll $(INSTALLED_PC)
	ls '$(DESTDIR)$(LIBDIR)'/libkerf*.a >/dev/null 2>&1 || \
	  rm -f $(foreach header,$(notdir $(LIBRARY_HEADERS)),'$(DESTDIR)$(INCLUDEDIR)'/$(header))
