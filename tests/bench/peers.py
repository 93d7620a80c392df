"""Times kerf beside every peer that is installed, and prints one table for each kind of job."""

import argparse
import atexit
import json
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from jobs import IMPORTS, KINDS, Job
from tables import print_table, show_seconds

HERE = Path(__file__).parent
SAMPLE_SECONDS = 0.03
# The contestant that shows what memory allows: kerf, copying a result that is already contiguous.
PLAIN = "plain copy"
PLAIN_INPUTS: dict[str, object] = {"names": ["result"], "indices": [False]}


class Contestant:
    """It is stopped between samples, since its idle threads may spin for longer than a sample lasts."""

    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        atexit.register(self.process.kill)

    def seconds_per_call(self, calls: int, **request: object) -> float:
        assert self.process.stdin and self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(json.dumps({"calls": calls, **request}), file=self.process.stdin, flush=True)
        if answer := self.process.stdout.readline():
            self.process.send_signal(signal.SIGSTOP)
            return float(answer) / calls
        raise SystemExit(f"{self.process.args!r} stopped on {request}")


def is_installed(peer: str) -> bool:
    return find_spec(re.split(r"[ .,;]", IMPORTS[peer])[1]) is not None


def save_inputs(job: Job, folder: Path) -> dict[str, object]:
    """Gives what a contestant needs to know of them."""
    random, specs = np.random.default_rng(1), job.inputs.split()
    for name, spec in zip("xyz", specs, strict=False):
        family, bits, sizes, bound = re.findall(r"(\w)(\d+)\[(.*)\]<?(\d*)", spec)[0]
        dtype, shape = f"{family}{int(bits) // 8}", [int(size) for size in sizes.split(",")]
        array = random.random(shape, dtype) if family == "f" else random.integers(0, int(bound or 256), shape, dtype)
        np.save(folder / f"{name}.npy", array)
    return {"names": list("xyz"[: len(specs)]), "indices": ["<" in spec for spec in specs], "fused": job.fused}


def measure(job: Job, contestants: dict[str, Contestant], folder: Path, rounds: int) -> dict[str, float]:
    """The median seconds of each contestant, once every peer's result has matched kerf's."""
    inputs, calls = save_inputs(job, folder), {}
    for name, code in {"kerf": job.lua, PLAIN: "result:clone()", **job.peers}.items():
        if name not in contestants:
            continue
        given = PLAIN_INPUTS if name == PLAIN else inputs
        calls[name] = 1 + int(SAMPLE_SECONDS / contestants[name].seconds_per_call(1, code=code, **given))
        result = np.load(folder / "result.npy")
        if name == "kerf":
            ours = result
            allowed = job.within or (1e-4 * np.abs(ours).max() if ours.dtype.kind == "f" else 0)
        elif not np.array_equal(result, ours) and not np.allclose(result, ours, 0, allowed):
            raise SystemExit(f"{job.name}: kerf's result differs from that of {name}")
    samples = [{name: contestants[name].seconds_per_call(calls[name]) for name in calls} for _ in range(rounds)]
    return {name: statistics.median(sample[name] for sample in samples) for name in calls}


def rows(jobs: list[Job], contestants: dict[str, Contestant], folder: Path, rounds: int) -> Iterator[list[object]]:
    ratios = []
    for job in jobs:
        seconds = measure(job, contestants, folder, rounds)
        ours, plain = seconds.pop("kerf"), seconds.pop(PLAIN, None)
        best = min(seconds, key=seconds.__getitem__)
        ratios.append([seconds[best] / time for time in (ours, plain) if time])
        name = f"{job.name}, {job.inputs.split()[0]}"
        yield [name, show_seconds(ours), f"{best}, {show_seconds(seconds[best])}", *ratios[-1]]
    means = map(statistics.geometric_mean, zip(*ratios, strict=True))
    yield ["**Geometric mean**", "", "", *(f"**{mean:.2f}**" for mean in means)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--match", default="", help="only the kinds and jobs whose names match this regular expression")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--lua", default="lua5.4")
    args = parser.parse_args()
    peers = set(filter(is_installed, IMPORTS))
    if missing := IMPORTS.keys() - peers:
        print("Not installed, and so left out:", ", ".join(sorted(missing)), file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        contestants = {peer: Contestant([sys.executable, "-B", str(HERE / "peer.py"), peer, folder]) for peer in peers}
        contestants["kerf"], plain = (Contestant([args.lua, str(HERE / "peer.lua"), folder]) for _ in range(2))
        for kind, jobs in KINDS.items():
            chosen = [job for job in jobs if re.search(args.match, f"{kind}: {job.name}") and peers & job.peers.keys()]
            if chosen:
                limit = {PLAIN: plain} if kind == "copies" else {}
                heading = [kind.capitalize(), "kerf", "Fastest peer", "Ratio", *(["Limit"] if limit else [])]
                print_table(heading, rows(chosen, contestants | limit, Path(folder), args.rounds))


if __name__ == "__main__":
    main()
