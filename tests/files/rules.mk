# A spec builds a locale with decimal commas.
TEST_PACKAGES += locales

# PYTHON must have NumPy. `bench-files` also needs pandas, and `check-interop` safetensors, Pillow and SciPy.

.PHONY: check-interop bench-files bench
check-interop: all
	$(LUA_ENV) LUA=$(LUA) $(PYTHON) -B tests/files/interop.py

bench: bench-files
bench-files: all
	$(LUA_ENV) LUA=$(LUA) $(PYTHON) -B tests/files/bench.py
