"""Times PyTorch for timings.lua: python3 peers.py DEVICE REQUESTS.

A request is a line of tab-separated fields: name, dtype, shape, "eager" or "compiled", an expression that prepares x,
and the expression to time. The answer is a line with the name, the mode, the bytes of the results and the seconds.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import torch

DTYPES = {"u8": torch.uint8, "i16": torch.int16, "f16": torch.float16, "f32": torch.float32}
ROUNDS, CALLS = 5, 20


def function_of(expression: str) -> Callable[[Any], Any]:
    function: Callable[[Any], Any] = eval(f"lambda x: {expression}", {"torch": torch})
    return function


def best_seconds(step: Callable[[Any], Any], given: Any, device: str) -> float:
    synchronize = torch.cuda.synchronize if device == "cuda" else torch.cpu.synchronize
    times = []
    for _ in range(ROUNDS):
        synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            step(given)
        synchronize()
        times.append((time.perf_counter() - start) / CALLS)
    return min(times)


def answer(request: str, device: str) -> None:
    name, dtype, shape, mode, prepare, timed = request.rstrip("\n").split("\t")
    x = torch.randint(0, 256, [int(size) for size in shape.split()], device=device).to(DTYPES[dtype])
    given, step = function_of(prepare)(x), function_of(timed)
    if mode == "compiled":
        step = torch.compile(step, dynamic=False)
    results = step(given)
    written = sum(result.nbytes for result in ([results] if torch.is_tensor(results) else results))
    print("timed", name, mode, written, best_seconds(step, given, device), flush=True)


if __name__ == "__main__":
    with open(sys.argv[2]) as requests:
        for line in requests:
            answer(line, sys.argv[1])
