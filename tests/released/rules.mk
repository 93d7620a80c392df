# What was written for a release, or saved by it, must work with this build. It needs the repository's history.
RELEASE_COMMIT := dc94bf1
# The release reads CSV and JPEG with these.
RELEASE_PACKAGES := libcsv-dev libturbojpeg0-dev
RELEASE := $(abspath $(BUILD))/released
RELEASE_SOURCE := $(RELEASE)/source
RELEASE_LUA_ENV := LUA_PATH='$(RELEASE_SOURCE)/lua/?.lua;$(RELEASE_SOURCE)/lua/?/init.lua;;' \
  LUA_CPATH='$(RELEASE_SOURCE)/build/$(LUA)/lib/?.so;;'

.PHONY: test-released test-released-files test-released-lua test-released-c
test-released: test-released-files test-released-lua test-released-c

$(RELEASE_SOURCE)/Makefile:
	@tests/install-packages $(RELEASE_PACKAGES)
	rm -rf $(@D) && mkdir -p $(@D)
	git archive --output=$(RELEASE)/source.tar $(RELEASE_COMMIT)
	tar -xmf $(RELEASE)/source.tar -C $(@D)

# Files that the release saves. Its speed doesn't matter, and its kernels compile far sooner when nothing is inlined.
test-released-files: all $(RELEASE_SOURCE)/Makefile
	+@$(MAKE) $(JOBS) --silent -C $(RELEASE_SOURCE) BUILD=build CUDA=0 OPTIONAL=1 KERNEL_FLAGS= \
	  CFLAGS='-O0 -w -Dalways_inline=unused' all
	rm -rf $(RELEASE)/files && mkdir $(RELEASE)/files
	$(RELEASE_LUA_ENV) $(LUA) tests/released/save.lua $(RELEASE)/files
	$(BUSTED) --pattern=_check tests/released

# Its specs, manual and examples, in a tree whose lua/ is this checkout's. excluded.lua says what is left out.
RELEASE_SPECS := ops shape files pipeline/describing_spec.lua pipeline/running_spec.lua repl/command_spec.lua \
  project/docs_spec.lua project/examples_spec.lua embed/structs_spec.lua
test-released-lua: all $(RELEASE_SOURCE)/Makefile
	rm -rf $(RELEASE)/programs && mkdir $(RELEASE)/programs
	cd $(RELEASE_SOURCE) && cp -R .busted LICENSE README.md docs examples tests $(RELEASE)/programs
	ln -s '$(CURDIR)/lua' '$(CURDIR)/core' '$(CURDIR)/cuda' $(RELEASE)/programs
	cd $(RELEASE)/programs && KERF_EXCLUDED='$(CURDIR)/tests/released/excluded.lua' $(BUSTED) \
	  --helper='$(CURDIR)/tests/released/exclude.lua' --exclude-tags=cuda $(RELEASE_SPECS:%=tests/%)

# Its C programs, compiled against its own headers, and linked to this shared library.
RELEASE_CC = $(CC) -std=c11 -D_GNU_SOURCE -O1 -I$(RELEASE_SOURCE)/core/include -I$(RELEASE_SOURCE)/lua/host $(LUA_CFLAGS)
RELEASE_LIBS = -L$(LIBRARY_BUILD) -l:libkerf.so.0 -Wl,-rpath,$(abspath $(LIBRARY_BUILD)) $(LUA_LIBS) $(KERF_LIBS)
test-released-c: all library $(RELEASE_SOURCE)/Makefile
	for test in $(RELEASE_SOURCE)/tests/embed/*_test.c; do \
	  $(RELEASE_CC) $$test $(RELEASE_SOURCE)/tests/embed/engine.c -lcmocka $(RELEASE_LIBS) -o $(RELEASE)/program && \
	  $(LUA_ENV) $(RELEASE)/program || exit; done
	$(RELEASE_CC) $(RELEASE_SOURCE)/examples/simulation/*.c $(RELEASE_LIBS) -o $(RELEASE)/program
	$(LUA_ENV) $(RELEASE)/program $(RELEASE_SOURCE)/examples/simulation/step.lua $(RELEASE)/frame.png 120 | \
	  grep 'the 119 steady ones made 0 of'
