# `make bench` runs every part; other areas add theirs as prerequisites. PYTHON must have NumPy.
# BENCH passes options: `make bench-sweep BENCH='--sweep 1KB --match permute'`.
PYTHON ?= python3
BENCH_COPIES = $(LUA_ENV) $(PYTHON) -B tests/bench/copies.py --lua $(LUA)

.PHONY: bench bench-copy bench-sweep bench-arithmetic
bench: bench-copy bench-sweep bench-arithmetic

bench-copy: all
	@$(BENCH_COPIES) --rounds 9 $(BENCH)

bench-sweep: all
	@$(BENCH_COPIES) --sweep $(BENCH)

bench-arithmetic: all
	@$(LUA_ENV) $(PYTHON) -B tests/bench/arithmetic.py --lua $(LUA) $(BENCH)
