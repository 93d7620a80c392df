# A spec builds a locale with decimal commas.
TEST_PACKAGES += locales

# PYTHON must have NumPy and pandas. `check-interop` also needs safetensors, Pillow and SciPy.

.PHONY: check-interop bench-files bench
check-interop: all
	$(LUA_ENV) LUA=$(LUA) $(PYTHON) -B tests/files/interop.py
	$(LUA_ENV) LUA=$(LUA) $(PYTHON) -B -m unittest discover -s tests/interop

bench: bench-files
bench-files: all
	$(LUA_ENV) LUA=$(LUA) $(PYTHON) -B tests/files/bench.py
