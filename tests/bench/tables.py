"""Figures as Markdown, ready for docs/performance.md."""

from collections.abc import Iterable, Sequence


def print_table(heading: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    print("\n| " + " | ".join(heading) + " |\n|---" + "|--:" * (len(heading) - 1) + "|")
    for line in lines:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in line)
        print("| " + " | ".join(cells) + " |", flush=True)


def show_seconds(seconds: float) -> str:
    return f"{seconds * 1e3:.2f} ms" if seconds >= 1e-3 else f"{seconds * 1e6:.{2 if seconds < 1e-4 else 0}f} µs"
