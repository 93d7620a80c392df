"""Times kerf's arithmetic beside NumPy's, and PyTorch's if it is installed. Ratios are their time over kerf's."""

import argparse
import importlib
import importlib.util
import json
import re
import statistics
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from arithmetic_cases import CASES, Case
from contest import Array, Kerf, Timer, least_seconds, time_calls
from copies import print_table

PEERS = [name for name in ("numpy", "torch") if importlib.util.find_spec(name)]


def send_inputs(kerf: Kerf, case: Case) -> list[Array]:
    """Floats lie in [0.01, 1), integers from 1 to 100, and half of the bools are true."""
    generator, inputs = np.random.default_rng(1), []
    for position, spec in enumerate(case.inputs.split(), 1):
        dtype, sizes = spec.rstrip("]").split("[")
        values = generator.uniform(0.01, 1, json.loads(f"[{sizes}]"))
        if dtype == "bool":
            inputs.append(values < 0.5)
        else:
            inputs.append((values if dtype[0] == "f" else values * 101).astype(f"{dtype[0]}{int(dtype[1:]) // 8}"))
        inputs[-1].tofile(kerf.file)
        kerf.ask(f"input({position}, {{{sizes}}}, {dtype!r})")
    return inputs


def peer_step(peer: str, case: Case, inputs: list[Array]) -> Callable[[], Any] | None:
    code, lib = (case.torch if peer == "torch" else "") or case.numpy or case.lua, importlib.import_module(peer)
    names = dict(zip("xyz", map(lib.asarray, inputs), strict=False), lib=lib)
    return None if code == "-" else eval(f"lambda: {code}", names)


def measure(kerf: Kerf, case: Case, rounds: int) -> dict[str, float]:
    inputs = send_inputs(kerf, case)
    kerf.ask(f"prepare(function(x, y, z) return {case.lua} end, {str(case.fused).lower()})")
    result = kerf.result("fresh").view(np.float64)
    timers: dict[str, Timer] = {"kerf": partial(kerf.seconds, "fresh")}
    for peer in PEERS:
        if step := peer_step(peer, case, inputs):
            expected = np.asarray(step()).ravel()
            # PyTorch rounds a u8 image after each axis of a resize.
            if not np.allclose(result, expected, 2e-3, 1 if expected.dtype == np.uint8 else 1e-6):
                raise SystemExit(f"{case.name}: kerf's result differs from that of {peer}")
            timers[peer] = partial(time_calls, step)
    return least_seconds(timers, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the cases whose names match this regular expression")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--threads", type=int, default=0, help="kerf's; OMP_NUM_THREADS sets the others'")
    parser.add_argument("--lua", default="lua5.4")
    args = parser.parse_args()
    best: list[float] = []

    def line(case: Case) -> list[object]:
        seconds = measure(kerf, case, args.rounds)
        ratios = {peer: seconds[peer] / seconds["kerf"] for peer in PEERS if peer in seconds}
        best.extend([min(ratios.values())] if ratios else [])
        return [case.name, case.inputs, f"{seconds['kerf'] * 1e6:.1f} µs", *(ratios.get(peer, "-") for peer in PEERS)]

    with tempfile.TemporaryDirectory() as folder:
        kerf = Kerf(args.lua, args.threads, Path(folder), "arithmetic.lua")
        print_table(["Case", "Inputs", "kerf", *PEERS], (line(c) for c in CASES if re.search(args.match, c.name)))
    if best:
        print(f"\nAgainst the faster peer: geometric mean {statistics.geometric_mean(best):.2f}, worst {min(best):.2f}")


if __name__ == "__main__":
    main()
