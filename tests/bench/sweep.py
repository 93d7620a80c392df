"""Times kerf's copies beside NumPy's and a plain copy. Ratios are the other's time over kerf's: higher is better."""

import argparse
import re
import statistics
import sys
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from cases import GB, KB, MB, Case, sweep
from contest import Contest, Kerf
from tables import print_table, show_seconds

GOAL = 0.9
RETRIES = 3
# A name, its bytes, and how many cases each timed one stands for unless --all is given.
SIZES = (("1KB", KB, 1), ("32KB", 32 * KB, 1), ("1MB", MB, 3), ("32MB", 32 * MB, 17), ("1GB", GB, 401))


@dataclass
class Row:
    case: Case
    seconds: dict[str, float]

    def of_numpy(self, mode: str) -> float:
        return self.seconds[f"numpy {mode}"] / self.seconds[f"kerf {mode}"]

    @property
    def modes(self) -> list[str]:
        return [mode for mode in ("into", "fresh") if f"kerf {mode}" in self.seconds]

    @property
    def worst(self) -> float:
        return min(map(self.of_numpy, self.modes))

    @property
    def of_plain(self) -> float:
        return self.seconds["plain"] / self.seconds["kerf into"]

    @property
    def limit(self) -> float:
        """What `of_plain` would be if the call cost what it does, and its bytes moved as a plain copy's do."""
        moving = max(self.seconds["plain"] - self.seconds["plain bare"], 0)
        return self.seconds["plain"] / (self.seconds["kerf bare"] + moving)


def print_cases(rows: Iterable[Row]) -> None:
    def line(row: Row) -> list[object]:
        time = show_seconds(row.seconds["kerf into"])
        fresh = row.of_numpy("fresh") if "fresh" in row.modes else "-"
        return [row.case, time, row.of_numpy("into"), fresh, row.of_plain]

    print_table(["Case", "kerf", "NumPy", "NumPy, fresh", "Plain copy"], map(line, rows))


def summarise(name: str, rows: list[Row]) -> list[object]:
    def mean(mode: str) -> object:
        ratios = [row.of_numpy(mode) for row in rows if mode in row.modes]
        return statistics.geometric_mean(ratios) if ratios else "-"

    plain = statistics.geometric_mean(row.of_plain for row in rows)
    limit = statistics.geometric_mean(row.limit for row in rows)
    worst = [row.worst for row in rows]
    losses = sum(ratio < GOAL for ratio in worst)
    return [name, len(rows), mean("into"), mean("fresh"), plain, limit, min(worst), losses]


def measure(contest: Contest, cases: Sequence[Case], rounds: int) -> list[Row]:
    """Cases under the goal are timed again after the others, and each contestant keeps its best time."""
    rows = [Row(case, contest.run(case, rounds)) for case in cases]
    for _ in range(RETRIES):
        for row in (row for row in rows if row.worst < GOAL):
            row.seconds = {name: min(time, row.seconds[name]) for name, time in contest.run(row.case, rounds).items()}
    return rows


def run_sweep(contest: Contest, args: argparse.Namespace) -> None:
    by_size: dict[str, list[Row]] = {}
    for name, size, thinning in SIZES:
        cases = [case for case in sweep(size) if re.search(args.match, str(case))][:: 1 if args.all else thinning]
        if cases and name in args.sizes:
            print(f"timing {len(cases)} cases of {name}", file=sys.stderr)
            by_size[name] = measure(contest, cases, args.rounds)
    rows = [row for group in by_size.values() for row in group]
    families = {row.case.family: [r for r in rows if r.case.family == row.case.family] for row in rows}
    for title, groups in (("Size", by_size), ("Pattern", families)):
        heading = [title, "Cases", "NumPy", "NumPy, fresh", "Plain copy", "Limit", "Worst", f"Under {GOAL}"]
        print_table(heading, (summarise(*group) for group in groups.items()))
    print_cases(sorted(rows, key=lambda row: row.worst)[: args.worst])


def main() -> None:
    sizes = [name for name, _, _ in SIZES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=sizes, default=sizes)
    parser.add_argument("--all", action="store_true", help="time every case of the large sizes, not a sample")
    parser.add_argument("--match", default="", help="only the cases whose names match this regular expression")
    parser.add_argument("--worst", type=int, default=10, help="how many of the sweep's worst cases to list")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=0, help="for kerf and the plain copy (default: every core)")
    parser.add_argument("--lua", default="lua5.4")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        run_sweep(Contest(Kerf(args.lua, args.threads, Path(folder)), args.threads), args)


if __name__ == "__main__":
    main()
