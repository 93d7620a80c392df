# libkerf: the core, the binding and the Lua half in one library. Any Lua but 5.4 adds its name, as in libkerf-luajit.
LIBRARY_NAME := kerf$(if $(filter 5.4,$(LUA_VERSION)),,-$(notdir $(LUA)))
LIBRARY_VERSION := $(shell sed -n 's/.*define KERF_VERSION "\(.*\)"/\1/p' core/include/kerf.h)
LIBRARY_SONAME := lib$(LIBRARY_NAME).so.$(firstword $(subst ., ,$(LIBRARY_VERSION)))
LIBRARY_BUILD := $(BUILD)/$(LUA)/host
LIBRARY := $(LIBRARY_BUILD)/lib$(LIBRARY_NAME)
LIBRARY_HEADERS := core/include/kerf.h lua/host/kerf_lua.h
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

.PHONY: library install-library uninstall-library
library: $(LIBRARY).a $(LIBRARY).so
install: install-library
uninstall: uninstall-library

$(LIBRARY_BUILD)/%.o: lua/host/%.c
	@mkdir -p $(@D)
	$(COMPILE) -Ilua/src $(LUA_CFLAGS) -DLUA_HALF='"$(LIBRARY_BUILD)/lua-half"' -c $< -o $@

# Each module's name and then its source, both terminated. Loading scans from the start, so kerf itself is first.
# The command and its help stay out.
LUA_HALF := lua/kerf/init.lua $(filter-out lua/kerf/init.lua,$(sort $(wildcard lua/kerf/*.lua lua/kerf/io/*.lua)))
$(LIBRARY_BUILD)/modules.o: $(LIBRARY_BUILD)/lua-half
$(LIBRARY_BUILD)/lua-half: $(LUA_HALF)
	@mkdir -p $(@D)
	@{ $(foreach file,$^,printf '%s\0' $(subst /,.,$(patsubst %/init,%,$(file:lua/%.lua=%))) && cat $(file) && \
	  printf '\0' &&) true; } > $@

# One object, so that private names can be made local for static linking too. Its references to Lua are weak, so a
# program that has no Lua can link it, and one that has gets no second copy.
$(LIBRARY).o: $(patsubst lua/host/%.c,$(LIBRARY_BUILD)/%.o,$(wildcard lua/host/*.c)) $(BINDING_OBJECTS) $(CORE_OBJECTS)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --wildcard --keep-global-symbol='kerf_*' --keep-global-symbol='luaopen_*' $@
	$(OBJCOPY) --wildcard --weaken-symbol='lua_*' --weaken-symbol='luaL_*' $@

$(LIBRARY).a: $(LIBRARY).o
	rm -f $@ && $(AR) rcs $@ $<

$(LIBRARY).so: $(LIBRARY).o
	$(CC) -shared -Wl,-z,nodelete,-Bsymbolic-functions,-soname,$(LIBRARY_SONAME) $(LDFLAGS) $< $(KERF_LIBS) -o $@
	ln -sf $(@F) $(@D)/$(LIBRARY_SONAME)

INSTALLED_LIBRARY = '$(DESTDIR)$(LIBDIR)'/lib$(LIBRARY_NAME)
INSTALLED_PC = '$(DESTDIR)$(LIBDIR)'/pkgconfig/$(LIBRARY_NAME).pc

install-library: library
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(LIBRARY_HEADERS) '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(LIBRARY).a $(INSTALLED_LIBRARY).a
	install -m 755 $(LIBRARY).so $(INSTALLED_LIBRARY).so.$(LIBRARY_VERSION)
	ln -sf lib$(LIBRARY_NAME).so.$(LIBRARY_VERSION) '$(DESTDIR)$(LIBDIR)'/$(LIBRARY_SONAME)
	ln -sf $(LIBRARY_SONAME) $(INSTALLED_LIBRARY).so
	printf '%s\n' 'includedir=$(subst $() ,\ ,$(INCLUDEDIR))' 'libdir=$(subst $() ,\ ,$(LIBDIR))' '' \
	  'Name: $(LIBRARY_NAME)' 'Description: Tensors for C and Lua. For kerf_lua.h, add your own Lua $(LUA_VERSION).' \
	  'Version: $(LIBRARY_VERSION)' 'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -l$(LIBRARY_NAME)' \
	  'Libs.private: -pthread -lm -ldl' > $(INSTALLED_PC)
	chmod 644 $(INSTALLED_PC)

# The headers serve the libraries for other Luas too, so they go with the last.
uninstall-library:
	rm -f $(INSTALLED_LIBRARY).a $(INSTALLED_LIBRARY).so $(INSTALLED_LIBRARY).so.* $(INSTALLED_PC)
	ls '$(DESTDIR)$(LIBDIR)'/libkerf*.a >/dev/null 2>&1 || \
	  rm -f $(foreach header,$(notdir $(LIBRARY_HEADERS)),'$(DESTDIR)$(INCLUDEDIR)'/$(header))
