# `make bench` runs every part; other areas add theirs as prerequisites. PYTHON must have NumPy.
# BENCH passes options: `make bench-sweep BENCH='--sizes 1KB --match permute'`.
PYTHON ?= python3

.PHONY: bench bench-peers bench-sweep
bench: bench-peers bench-sweep

bench-peers bench-sweep: bench-%: all
	@$(LUA_ENV) $(PYTHON) -B tests/bench/$*.py --lua $(LUA) $(BENCH)
