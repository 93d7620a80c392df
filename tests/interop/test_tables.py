"""The example on tables equals pandas, and the ops on order and groups equal NumPy."""

import io
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

LUA = os.environ.get("LUA", "lua5.4")
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "table_groups.lua"


class Tables(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.random = Path(folder.name), np.random.default_rng(3)

    def lua(self, *arguments: str) -> str:
        return subprocess.check_output([LUA, *arguments], cwd=self.folder, text=True)

    def by_kerf(self, x: Any, expression: str) -> Any:
        np.save(self.folder / "x.npy", x)
        self.lua("-e", f"local kerf = require 'kerf' local x = kerf.load 'x.npy' kerf.save('y.npy', ({expression}))")
        return np.load(self.folder / "y.npy")

    def test_groups_and_split_equal_pandas(self) -> None:
        count = 5000
        shop = self.random.choice(["North, East", "Süd", "007", "west"], count, p=[0.6, 0.3, 0.099, 0.001])
        day = pd.Timestamp("2023-01-01") + pd.to_timedelta(self.random.integers(0, 700, count), "D")
        table = pd.DataFrame({"day": day, "shop": shop, "sales": self.random.lognormal(3, 1, count)})
        table.loc[self.random.random(count) < 0.1, "sales"] = np.nan
        table.loc[self.random.random(count) < 0.01, "day"] = pd.NaT
        table.to_csv(self.folder / "sales.csv", index=False)

        printed = self.lua(str(EXAMPLE), "sales.csv", "day", "shop", "sales", "marked.csv")
        got = pd.read_csv(io.StringIO(printed), sep="\t", index_col=0)
        sales = table.groupby("shop", sort=False)["sales"]
        want = [sales.size(), sales.size() - sales.count(), sales.mean(), *map(sales.quantile, [0.25, 0.5, 0.75])]
        self.assertEqual(list(got.index), list(want[0].index))
        np.testing.assert_allclose(got, pd.concat(want, axis=1), 1e-12)

        in_time = table.sort_values("day", kind="stable").groupby("shop")["shop"]
        is_test = in_time.cumcount() >= np.floor(in_time.transform("size") * 0.8 + 0.5)
        marked = pd.read_csv(self.folder / "marked.csv", parse_dates=["day"])
        np.testing.assert_array_equal(marked["test"], is_test.sort_index())
        np.testing.assert_allclose(marked["sales"], table["sales"], 1e-14)
        np.testing.assert_array_equal(marked["day"], table["day"])

    def test_histograms_equal_numpy_to_the_bit(self) -> None:
        for dtype in ["f4", "f8", "i2"]:
            x = (self.random.normal(0, 300, 20000).round() / 10).astype(dtype)
            for bins, span in [(10, None), (333, None), (70, (-0.7, 6.3))]:
                options = f"{{ range = {{ {span[0]}, {span[1]} }} }}" if span else "nil"
                call = f"x:histogram({bins}, {options})"
                for i, want in enumerate(np.histogram(x, bins, span)):
                    np.testing.assert_array_equal(self.by_kerf(x, f"select({i + 1}, {call})"), want, strict=True)

    def test_quantiles_equal_numpy_to_the_bit(self) -> None:
        x = self.random.normal(0, 1, (1000, 30))
        got = self.by_kerf(x, "x:quantile({ 0, 0.01, 0.3, 0.5, 0.77, 1 }, 1)")
        np.testing.assert_array_equal(got, np.quantile(x, [0, 0.01, 0.3, 0.5, 0.77, 1], 0), strict=True)
        np.testing.assert_array_equal(self.by_kerf(x, "x:median(2)"), np.median(x, 1), strict=True)


if __name__ == "__main__":
    unittest.main()
