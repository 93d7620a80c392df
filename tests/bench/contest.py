"""Times one case in kerf, in NumPy and as a plain copy, once kerf's result has matched NumPy's."""

import os
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from cases import MB, Case
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Timer = Callable[[int], float]  # the seconds that so many calls take
SAMPLE_SECONDS = 0.0005
FILLER = 7


class Kerf:
    """A Lua process running worker.lua. Arrays pass through a file."""

    def __init__(self, lua: str, threads: int, folder: Path) -> None:
        self.file = folder / "array.npy"
        command = [lua, str(Path(__file__).with_name("worker.lua")), str(self.file), str(threads), str(FILLER)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, request: str) -> str:
        assert self.process.stdin and self.process.stdout
        print(request, file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            return answer
        raise SystemExit(f"the Lua worker stopped on: {request}")

    def prepare(self, case: Case, data: Array) -> None:
        np.save(self.file, data)
        lists = ("{" + ", ".join(map(str, numbers)) + "}" for numbers in (case.axes, case.sizes))
        self.ask(f"prepare({case.op!r}, {case.index!r}, {', '.join(lists)})")

    def result(self, mode: str) -> Array:
        self.ask(f"save({mode!r})")
        return np.fromfile(self.file, np.uint8)

    def seconds(self, mode: str, calls: int) -> float:
        return float(self.ask(f"time({mode!r}, {calls})"))


@dataclass
class Steps:
    """A case in NumPy: "into" reuses the `results`, and "fresh" allocates its own. As in Lua, each is a function."""

    modes: dict[str, Callable[[], object]]
    results: list[Array]


def view_of(case: Case, x: Array) -> Array:
    bounds = (item.split(":") for item in case.index.split(","))
    view = x[tuple(slice(*(int(n) if n.strip() else None for n in item)) for item in bounds)]
    return view.transpose(case.axes) if case.axes else view


def assigning(to: Array, source: Array | int) -> Callable[[], None]:
    def step() -> None:
        to[...] = source

    return step


def piece_steps(case: Case, x: Array) -> Steps:
    """Slicing by ready-made keys is several times quicker than np.split."""
    keys = [(..., slice(*bounds)) for bounds in pairwise(accumulate(case.sizes, initial=0))]
    parts = [x[key].copy() for key in keys]
    if case.op == "concat":
        return Steps({"into": lambda: np.concatenate(parts, -1, x), "fresh": lambda: np.concatenate(parts, -1)}, [x])
    pairs = list(zip(parts, keys, strict=True))

    def split_into() -> None:
        for part, key in pairs:
            part[...] = x[key]

    return Steps({"into": split_into, "fresh": lambda: [x[key].copy() for key in keys]}, parts)


def view_steps(case: Case, x: Array) -> Steps:
    view = view_of(case, x)
    if case.op == "fill":
        return Steps({"into": lambda: view.fill(FILLER)}, [x])
    if case.op == "write":
        return Steps({"into": assigning(view, x.reshape(-1)[: view.size].reshape(view.shape).copy())}, [x])
    out = np.empty(view.shape, x.dtype)
    return Steps({"into": assigning(out, view), "fresh": lambda: view.copy()}, [out])


def holds(data: Array, parts: list[Array]) -> bool:
    stretches = np.split(data.view(parts[0].dtype), list(accumulate(part.size for part in parts[:-1])))
    return all(map(np.array_equal, stretches, map(np.ravel, parts)))


def time_calls(step: Callable[[], object], calls: int) -> float:
    step()  # or the contestant that ran before would decide whose data is in the cache
    start = time.perf_counter()
    for _ in range(calls):
        step()
    return time.perf_counter() - start


def least_seconds(timers: dict[str, Timer], rounds: int) -> dict[str, float]:
    """The best time for a call of each. They take turns, so that a busy moment slows them all."""
    calls = {name: max(1, int(SAMPLE_SECONDS / timer(1))) for name, timer in timers.items()}
    samples = [{name: timer(calls[name]) / calls[name] for name, timer in timers.items()} for _ in range(rounds)]
    return {name: min(sample[name] for sample in samples) for name in timers}


class Contest:
    def __init__(self, kerf: Kerf, threads: int) -> None:
        self.kerf = kerf
        self.threads = threads or len(os.sched_getaffinity(0))
        self.pool = ThreadPoolExecutor(self.threads)
        self.noise = np.frombuffer(np.random.default_rng(1).bytes(MB + 1), np.uint8)

    def plain_copies(self, source: Array) -> dict[str, Timer]:
        target = np.empty_like(source)
        timers: dict[str, Timer] = {"plain": partial(time_calls, assigning(target, source))}
        if self.threads > 1 and source.nbytes > MB:
            shares = [np.array_split(side, self.threads) for side in (target, source)]
            timers["plain shared"] = partial(time_calls, lambda: list(self.pool.map(np.copyto, *shares)))
        return timers

    def run(self, case: Case, rounds: int) -> dict[str, float]:
        """Seconds per call for "plain", and for "kerf into", "numpy fresh" and so on. A "bare" call moves one element
        for each piece."""
        count = int(np.prod(case.shape)) * case.width
        data = np.resize(self.noise[:count], count)
        x = data.view(f"u{case.width}").reshape(case.shape)
        self.kerf.prepare(case, x)
        steps = (piece_steps if case.sizes else view_steps)(case, x)
        steps.modes["into"]()
        timers = self.plain_copies(data[: view_of(case, x).nbytes])
        timers["plain bare"] = partial(time_calls, assigning(data[:1].copy(), data[:1]))
        timers["kerf bare"] = partial(self.kerf.seconds, "bare")
        for mode, step in steps.modes.items():
            if not holds(self.kerf.result(mode), steps.results):
                raise SystemExit(f"{case}: kerf's result ({mode}) differs from NumPy's")
            timers[f"kerf {mode}"] = partial(self.kerf.seconds, mode)
            timers[f"numpy {mode}"] = partial(time_calls, step)
        seconds = least_seconds(timers, rounds)
        seconds["plain"] = min(seconds["plain"], seconds.pop("plain shared", np.inf))
        return seconds
