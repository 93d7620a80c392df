"""Times loading and saving beside NumPy and pandas, on files in the page cache. Every run is a fresh process."""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

MB = 10**6
ROUNDS = 3

# Each prints the seconds that a call took, and the kilobytes that it added to the peak of resident memory.
KERF = """local kerf = require "kerf"
local function peak() return io.open("/proc/self/status"):read("a"):match "VmHWM:%%s*(%%d+)" end
%s
local before, start = peak(), kerf.clock()
%s
print(kerf.clock() - start, peak() - before)"""
NUMPY = """import numpy, re, time
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
%s
before, start = peak(), time.perf_counter()
result = %s
print(time.perf_counter() - start, peak() - before)"""


def kerf(call: str, setup: str = "") -> list[str]:
    return [os.environ.get("LUA", "lua5.4"), "-e", KERF % (setup, call)]


def numpy(call: str, setup: str = "") -> list[str]:
    return [sys.executable, "-c", NUMPY % (setup, call)]


def best(*commands: list[str]) -> list[tuple[float, ...]]:
    """They take turns, so that a busy moment slows them all. A saved file never replaces one."""
    runs: list[list[tuple[float, ...]]] = [[] for _ in commands]
    for _ in range(ROUNDS):
        for command, results in zip(commands, runs, strict=True):
            results.append(tuple(map(float, subprocess.check_output(command).split())))
            for saved in Path().glob("out.*"):
                saved.unlink()
    return [min(results) for results in runs]


def compare(name: str, tensor_bytes: int, ours: list[str], theirs: list[str]) -> None:
    (seconds, added), (numpy_seconds, _) = best(ours, theirs)
    times = f"{seconds * 1e3:9.1f} {numpy_seconds * 1e3:9.1f} {numpy_seconds / seconds:8.2f}"
    print(f"{name:<34}{times} {added * 1024 / tensor_bytes:14.2f}", flush=True)


def write_csv(path: str, form: str, size: int) -> int:
    """Returns the size of the tensor that it holds."""
    table, text = np.random.default_rng(1).normal(0, 100, (1000, 10)), io.BytesIO()
    np.savetxt(text, table, form, ",")
    repeats = size // text.tell()
    Path(path).write_bytes(text.getvalue() * repeats)
    return table.nbytes * repeats


def beside_numpy() -> None:
    print(f"{'':<34}{'kerf ms':>9} {'NumPy ms':>9} {'speed':>8} {'memory/tensor':>14}")
    array = np.random.default_rng(1).random((5000, 5000), np.float32)
    np.save("a.npy", array)
    np.savez("a.npz", a=array)
    compare("load .npy, 100 MB", array.nbytes, kerf("kerf.load 'a.npy'"), numpy("numpy.load('a.npy')"))
    compare("load .npz, 100 MB", array.nbytes, kerf("kerf.load 'a.npz'"), numpy("numpy.load('a.npz')['a']"))
    for name, ours, theirs, share in [("100 MB", "x", "x", 1), ("every other column", "x[':, ::2']", "x[:, ::2]", 2)]:
        save = kerf(f"kerf.save('out.npy', {ours})", "local x = kerf.load 'a.npy'")
        numpy_save = numpy(f"numpy.save('out.npy', {theirs})", "x = numpy.load('a.npy')")
        compare(f"save .npy, {name}", array.nbytes // share, save, numpy_save)
    for form in ["%.4f", "%.18e"]:
        size = write_csv("a.csv", form, 100 * MB)
        loadtxt = numpy("numpy.loadtxt('a.csv', delimiter=',')")
        compare(f"load CSV, 100 MB of {form}", size, kerf("kerf.load 'a.csv'"), loadtxt)
    np.save("b.npy", np.random.default_rng(1).normal(0, 100, (100000, 10)))
    savetxt = numpy("numpy.savetxt('out.csv', x, '%.17g', ',')", "x = numpy.load('b.npy')")
    compare("save CSV, a million f64", 8 * MB, kerf("kerf.save('out.csv', x)", "local x = kerf.load 'b.npy'"), savetxt)


def beside_pandas() -> None:
    print(f"\n{'':<34}{'kerf ms':>9} {'pandas ms':>9} {'speed':>8} {'memory/tensor':>14}")
    random, rows = np.random.default_rng(1), 20000
    days = np.datetime64("2000-01-01") + random.integers(0, 9000, rows)
    kinds = random.choice(["sun", "fog", "rain", "snow", "drizzle"], rows)
    numbers = [",".join(f"{value:.3f}" for value in row) for row in random.normal(0, 100, (rows, 4))]
    lines = "".join(f"{day},{kind},{row}\n" for day, kind, row in zip(days, kinds, numbers, strict=True))
    Path("a.csv").write_text("day,kind,a,b,c,d\n" + lines * (10**6 // rows))
    load = kerf("kerf.load('a.csv', { named = true })")
    for name, options in [("load a million named rows", ", parse_dates=['day']"), ("  with pandas' dates as text", "")]:
        compare(name, 56 * MB, load, numpy(f"pandas.read_csv('a.csv'{options})", "import pandas"))

    print(f"\n{'':<34}{'whole ms':>9} {'parts ms':>9} {'cost':>8} {'MB resident':>14}")
    np.lib.format.open_memmap("large.npy", "w+", np.float32, (250 * 10**6 // 16, 16)).flush()
    for name, path, options in [("CSV", "a.csv", "named = true,"), (".npy of 1 GB", "large.npy", "")]:
        for count in [1000, 100000]:
            whole = kerf(f"kerf.load('{path}', {{ {options} }})")
            parts = kerf(f"for _ in kerf.reader('{path}', {{ {options} rows = {count} }}) do end")
            (once, _), (seconds, added) = best(whole, parts)
            times = f"{once * 1e3:9.1f} {seconds * 1e3:9.1f} {seconds / once:8.2f}"
            print(f"{f'{name}, by {count:,} rows':<34}{times} {added / 1000:14.1f}", flush=True)


def growth() -> None:
    def report(name: str, small: list[str], large: list[str]) -> None:
        (before, _), (after, _) = best(small, large)
        print(f"{name:<34}{before * 1e3:9.1f} {after * 1e3:9.1f} {after / before:8.1f}", flush=True)

    print(f"\n{'':<34}{'1x ms':>9} {'10x ms':>9} {'growth':>8}")
    write_csv("small.csv", "%.4f", 10 * MB)
    write_csv("large.csv", "%.4f", 100 * MB)
    report("load CSV, 10 MB", kerf("kerf.load 'small.csv'"), kerf("kerf.load 'large.csv'"))
    np.save("small.npy", np.zeros(4))
    maps = "local t = {} for i = 1, %d do t[i] = kerf.load('small.npy', { mmap = true }) end"
    report("keep 3,000 maps", kerf(maps % 3000), kerf(maps % 30000))
    tensors = "local t = {} for i = 1, %d do t['layer.' .. i] = kerf.zeros { 4, 4 } end"
    for extension in ["npz", "safetensors"]:
        for count in [3000, 30000]:
            subprocess.check_output(kerf(f"kerf.save('{count}.{extension}', t)", tensors % count))
        saves = (kerf(f"kerf.save('out.{extension}', t)", tensors % count) for count in [3000, 30000])
        report(f"save .{extension}, 3,000 tensors", *saves)
        report(f"load .{extension}, 3,000 tensors", *(kerf(f"kerf.load '{n}.{extension}'") for n in [3000, 30000]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in [beside_numpy, beside_pandas, growth]:
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
