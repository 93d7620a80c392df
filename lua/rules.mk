# `make install` and `make uninstall` take PREFIX and DESTDIR. Other parts add their files with their own prerequisites.
LUA_VERSION ?= $(if $(findstring jit,$(LUA)),5.1,$(or $(filter 5.%,$(patsubst lua%,%,$(notdir $(LUA)))),5.4))
LUA_LIBDIR ?= $(PREFIX)/lib/lua/$(LUA_VERSION)
LUA_SHAREDIR ?= $(PREFIX)/share/lua/$(LUA_VERSION)
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib

ROCKSPEC := $(wildcard kerf-*.rockspec)
LUA_MODULES = $(patsubst lua/%,%,$(shell find lua/kerf -name '*.lua'))

.PHONY: install install-modules install-command uninstall uninstall-lua rock
install: install-modules install-command
uninstall: uninstall-lua

install-modules: all
	install -d '$(DESTDIR)$(LUA_LIBDIR)/kerf' $(foreach folder,$(sort $(dir $(LUA_MODULES))),'$(DESTDIR)$(LUA_SHAREDIR)/$(folder)')
	install -m 755 $(MODULE) $(OPTIONAL_MODULES) '$(DESTDIR)$(LUA_LIBDIR)/kerf'
	for module in $(LUA_MODULES); do install -m 644 lua/$$module '$(DESTDIR)$(LUA_SHAREDIR)'/$$module || exit; done

install-command: all
	install -d '$(DESTDIR)$(BINDIR)'
	sed '1s|lua5.4|$(LUA)|' lua/bin/kerf > '$(DESTDIR)$(BINDIR)/kerf'
	chmod 755 '$(DESTDIR)$(BINDIR)/kerf'
	$(if $(WINDOWS_COMMAND),install -m 755 $(WINDOWS_COMMAND) '$(DESTDIR)$(BINDIR)')

uninstall-lua:
	rm -rf '$(DESTDIR)$(LUA_LIBDIR)/kerf' '$(DESTDIR)$(LUA_SHAREDIR)/kerf' '$(DESTDIR)$(BINDIR)/kerf' \
	  '$(DESTDIR)$(BINDIR)/kerf.exe'

# A source rock of the last commit, in build/, beside a rockspec whose source is this repository.
rock:
	@mkdir -p $(BUILD)
	sed 's|git+file://[^"]*|git+file://$(CURDIR)|' $(ROCKSPEC) > $(BUILD)/$(ROCKSPEC)
	cd $(BUILD) && luarocks pack $(ROCKSPEC)
