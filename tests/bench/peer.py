"""One peer's side of peers.py, in a process of its own. Each line of standard input gets one line in answer."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from jobs import IMPORTS


def prepare(peer: str, folder: Path, names: list[str], code: str) -> Callable[[], Any]:
    scope: dict[str, Any] = {}
    exec(IMPORTS[peer], scope)
    function = eval(f"lambda {', '.join(names)}: {code}", scope)
    inputs = [np.load(folder / f"{name}.npy") for name in names]
    if peer == "PyTorch":
        inputs = [scope["lib"].from_numpy(array) for array in inputs]
    if peer != "JAX":
        return partial(function, *inputs)
    jax = scope["jax"]
    compiled, inputs = jax.jit(function), jax.device_put(inputs)
    return lambda: jax.block_until_ready(compiled(*inputs))


def main() -> None:
    peer, folder = sys.argv[1], Path(sys.argv[2])
    for line in sys.stdin:
        request = json.loads(line)
        if "code" in request:
            step = prepare(peer, folder, request["names"], request["code"])
            result = step()
            pieces = result if isinstance(result, list) else [result]
            np.save(folder / "result.npy", np.concatenate([np.ravel(np.asarray(piece)) for piece in pieces]))
        step()  # or the contestant that ran before would decide whose data is in the cache
        start = time.perf_counter()
        for _ in range(request["calls"]):
            step()
        print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    main()
