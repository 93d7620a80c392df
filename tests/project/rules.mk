# The manual's columns for NumPy, pandas and, if PYTHON has it, PyTorch.
.PHONY: check-coming-from
check-interop: check-coming-from
check-coming-from: all
	$(LUA_ENV) LUA=$(LUA) $(PYTHON) -B tests/project/coming_from.py
