# Builds against an installed kerf. Set PKG_CONFIG_PATH and LUA_CPATH if its prefix is not a usual one.
CFLAGS ?= -O2
OUTPUT ?= simulation

$(OUTPUT): main.c script.c world.c script.h world.h
	$(CC) $(CFLAGS) $(filter %.c,$^) $$(pkg-config --cflags --libs kerf lua5.4) -lm $(LDFLAGS) \
	  -Wl,-rpath,$$(pkg-config --variable=libdir kerf) -o $@
