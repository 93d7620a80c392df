"""Times PyTorch for timings.lua: python3 peers.py DEVICE SEEDS REQUESTS.

SEEDS is a file of bytes, which repeat to fill each input. A request is a line of tab-separated fields: name, dtype,
shape, "eager" or "compiled", an expression that prepares x, and the expression to time. The answer is a line with the
name, the seconds, the number of elements in the results, and a sample of them; or else with the failure.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

DTYPES = {"u8": torch.uint8, "i16": torch.int16, "f16": torch.float16, "f32": torch.float32}
ROUNDS, CALLS, SAMPLES = 5, 20, 997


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


def answer(fields: list[str], seeds: Any, device: str) -> str:
    dtype, shape, mode, prepare, timed = fields
    sizes = torch.Size(int(size) for size in shape.split())
    x = seeds.repeat(sizes.numel() // len(seeds) + 1)[: sizes.numel()].to(DTYPES[dtype]).view(sizes)
    given, step = function_of(prepare)(x), function_of(timed)
    if mode == "compiled":
        step = torch.compile(step, dynamic=False)
    results = step(given)
    flat = torch.cat([result.flatten() for result in ([results] if torch.is_tensor(results) else results)])
    sample = flat[torch.arange(SAMPLES) * len(flat) // SAMPLES].double().tolist()
    return f"{best_seconds(step, given, device)} {len(flat)} {' '.join(map(str, sample))}"


def main(device: str, seeds_path: str, requests_path: str) -> None:
    seeds = torch.frombuffer(bytearray(Path(seeds_path).read_bytes()), dtype=torch.uint8).to(device)
    for request in Path(requests_path).read_text().splitlines():
        name, *fields = request.split("\t")
        try:
            print("timed", name, answer(fields, seeds, device), flush=True)
        except Exception as problem:
            print("failed", name, repr(problem)[:300], flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
