"""Runs the columns of docs/coming-from.md, and checks that each row has one result."""

import importlib
import importlib.util
import json
import os
import re
import subprocess
import tempfile
import unittest
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

PAGE = Path(__file__).resolve().parents[2] / "docs" / "coming-from.md"
TABLE = """day,sky,rain,wind
2024-02-28,sun,0,7
2024-02-29,fog,2.5,3
2024-03-02,sun,,9
2024-03-03,rain,11,4
2024-03-09,fog,1.5,1
"""

# Prints the value of the code in its argument as JSON. An assignment gives `a`.
LUA = """
kerf = require "kerf"
a, b, v, mask = kerf.load "a.npy", kerf.load "b.npy", kerf.load "v.npy", kerf.load "mask.npy"
t = kerf.load("t.csv", { named = true })
codes, skies = kerf.codes(t.sky)
local function json(value)
  if kerf.type(value) == "tensor" then return json(value:totable()) end
  if type(value) == "number" then return value ~= value and "NaN" or ("%.17g"):format(value) end
  if type(value) == "boolean" then return tostring(value) end
  if type(value) ~= "table" then return ("%q"):format(kerf.type(value) or value) end
  local parts = {}
  for i, item in ipairs(value) do parts[i] = json(item) end
  return "[" .. table.concat(parts, ",") .. "]"
end
print(json((load("return " .. arg[1]) or assert(load(arg[1] .. " return a")))()))
"""


def rows() -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's label, and the first piece of code in each of its columns."""
    headers: list[str] = []
    for line in PAGE.read_text(encoding="utf-8").splitlines():
        cells = [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
        if line.startswith("| |"):
            headers = cells
        elif line.startswith("| "):
            yield (
                cells[0],
                {name: cell.split("`")[1] for name, cell in zip(headers[1:], cells[1:], strict=True) if cell},
            )


def plain(value: Any) -> Any:
    """A peer's value as kerf has it: a table by columns, and dates as seconds."""
    if isinstance(value, pd.DataFrame):
        return [plain(value[name]) for name in value]
    if isinstance(value, pd.Timestamp):
        return value.timestamp()
    if hasattr(value, "tolist"):
        value = value.tolist()
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


class ComingFrom(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        random = np.random.default_rng(3)
        self.arrays = {"a": random.normal(size=(6, 4)), "b": random.normal(size=(6, 4)), "v": random.normal(size=6)}
        self.arrays["b"][0] = self.arrays["a"][0]
        self.arrays["mask"] = np.array([True, False, False, True, True, False])
        for name, array in self.arrays.items():
            np.save(name + ".npy", array)
        Path("t.csv").write_text(TABLE)
        Path("run.lua").write_text(LUA)

    def by_kerf(self, code: str) -> Any:
        return json.loads(subprocess.check_output([os.environ.get("LUA", "lua5.4"), "run.lua", code]))

    def by_python(self, code: str, convert: Any, names: dict[str, Any]) -> Any:
        names = names | {name: convert(array.copy()) for name, array in self.arrays.items()}
        try:
            expression = compile(code, "cell", "eval")
        except SyntaxError:
            exec(code, names)
            return plain(names["a"])
        value = eval(expression, names)
        return plain(names["a"] if value is None else value)

    def same(self, actual: Any, expected: Any) -> None:
        if isinstance(expected, list):
            for pair in zip(actual, expected, strict=True):
                self.same(*pair)
        elif isinstance(expected, float):
            self.assertIsInstance(actual, int | float)
            np.testing.assert_allclose(actual, expected, rtol=1e-12, atol=1e-14)
        else:
            self.assertEqual(actual, expected)

    def check(self, column: str, convert: Any, **names: Any) -> None:
        chosen = [(label, cells) for label, cells in rows() if column in cells]
        self.assertGreater(len(chosen), 10)
        for label, cells in chosen:
            with self.subTest(label):
                self.same(self.by_kerf(cells["kerf"]), self.by_python(cells[column], convert, names))

    def test_numpy(self) -> None:
        self.check("NumPy", np.asarray, np=np)

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
    def test_pytorch(self) -> None:
        torch = importlib.import_module("torch")
        self.check("PyTorch", torch.from_numpy, torch=torch)

    def test_pandas(self) -> None:
        self.check("pandas", np.asarray, pd=pd, df=pd.read_csv("t.csv", parse_dates=["day"]))

    def test_kerf_beside_tensorflow(self) -> None:
        chosen = [cells["kerf"] for _, cells in rows() if "TensorFlow" in cells]
        self.assertGreater(len(chosen), 10)
        for code in chosen:
            with self.subTest(code):
                self.assertTrue(self.by_kerf(code))


if __name__ == "__main__":
    unittest.main()
