# `make reference` writes docs/reference.md from lua/kerf/api. A test fails while the two differ.
.PHONY: reference
reference:
	$(LUA_ENV) $(LUA) -e 'local page = require "kerf.help.reference"; io.output("docs/reference.md"):write(page)'
