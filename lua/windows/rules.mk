# The kerf command as a program, and the console's line editing in place of libedit's.
WINDOWS_COMMAND := $(BUILD)/$(LUA)/bin/kerf.exe
WINDRES ?= $(firstword $(shell command -v $(TARGET)-windres) windres)

all: $(WINDOWS_COMMAND)
EDIT ?= 1
$(eval $(call OPTIONAL_MODULE,edit,EDIT,windows.h,,,$(BUILD)/$(LUA)/windows/edit.o))

$(BUILD)/$(LUA)/windows/kerf.o: lua/bin/kerf
$(BUILD)/$(LUA)/windows/%.o: lua/windows/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(LUA_CFLAGS) -c $< -o $@

$(BUILD)/manifest.o: lua/windows/kerf.rc lua/windows/kerf.manifest
	@mkdir -p $(@D)
	$(WINDRES) --preprocessor=$(lastword $(CC)) $(addprefix --preprocessor-arg=,-E -xc) -Ilua/windows $< $@

$(WINDOWS_COMMAND): $(BUILD)/$(LUA)/windows/kerf.o $(BUILD)/manifest.o
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(MODULE_LIBS) $(KERF_LIBS) -o $@
