"""What the benchmark moves: a sweep over patterns, widths and sizes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

KB, MB, GB = 1 << 10, 1 << 20, 1 << 30
MOST_KEPT_BYTES = GB // 4  # of a slice, whose source is up to four times as large
WIDTHS = (1, 2, 4, 8)
PIECES = (2, 3, 4, 7, 16, 100, 1000)
RUNS = (1, 2, 3, 5, 16, 63, 512, 4096)


@dataclass(frozen=True)
class Case:
    """One job on an array of `shape`, whose elements are `width` bytes.

    "read" copies a view to a packed array, "write" copies the other way, and "fill" stores a number in the view.
    The view is `index`, in NumPy's notation, then `axes`. "split" and "concat" cut the last axis into `sizes`.
    """

    family: str
    op: str
    width: int
    shape: tuple[int, ...]
    index: str = ":"
    axes: tuple[int, ...] = ()
    sizes: tuple[int, ...] = ()

    def __str__(self) -> str:
        if len(set(self.sizes)) == 1:
            detail = f"{len(self.sizes)} of {self.sizes[0]}"
        else:
            detail = " ".join(map(str, self.sizes or self.axes)) or self.index
        return f"{self.family} u{8 * self.width}{list(self.shape)} {detail}"


def even_shape(rank: int, count: int, is_odd: bool) -> tuple[int, ...]:
    """Nearly equal sizes, all odd or all powers of two, that hold about `count` elements."""
    shape: list[int] = []
    for left in range(rank, 0, -1):
        size = (count / math.prod(shape)) ** (1 / left)
        shape.append(round(size - 1) | 1 if is_odd else 2 ** round(math.log2(size)))
    return tuple(shape)


def permutes(width: int, count: int) -> Iterator[Case]:
    for rank in (2, 3, 4):
        shapes = [even_shape(rank, count, is_odd) for is_odd in (False, True)]
        shapes.append((*even_shape(rank - 1, count // 3, True), 3))
        shapes.append((4, *even_shape(rank - 1, count // 4, False)))
        for axes in itertools.islice(itertools.permutations(range(rank)), 1, None):
            yield from (Case("permute", "read", width, shape, axes=axes) for shape in dict.fromkeys(shapes))


def pieces(width: int, count: int) -> Iterator[Case]:
    cuts = [(run,) * number for number in PIECES for run in RUNS]
    for sizes in [*cuts, (3, 1), (1, 2, 5), (3, 3, 2, 4), (1, 100), (4096, 1, 7)]:
        if rows := count // sum(sizes):
            yield from (Case(op, op, width, (rows, sum(sizes)), sizes=sizes) for op in ("split", "concat"))


def slices(width: int, count: int) -> Iterator[Case]:
    yield Case("plain", "read", width, (count,))
    yield Case("fill", "fill", width, (count,))
    for run in (run for run in RUNS if 2 * run <= count):
        rows = min(count, MOST_KEPT_BYTES // width) // run
        for step in (2, 3, -1, -2):
            yield Case("step" if step > 0 else "reverse", "read", width, (rows * abs(step), run), f"::{step}")
        for family, op in (("crop", "read"), ("paste", "write"), ("fill", "fill")):
            yield Case(family, op, width, (rows, run + 3), ":, 1:-2")
            yield Case(family, op, width, (rows, 2 * run), f":, :{run}")


def sweep(size: int) -> list[Case]:
    """The cases whose results have about `size` bytes."""
    return [case for make in (slices, pieces, permutes) for width in WIDTHS for case in make(width, size // width)]
