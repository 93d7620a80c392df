"""NumPy, safetensors, Pillow and SciPy read what kerf writes, and kerf reads what they write."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import write_array
from numpy.typing import NDArray
from PIL import Image, ImageOps
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy.io import wavfile

Array = NDArray[Any]
DTYPES = ["bool", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
LUA = os.environ.get("LUA", "lua5.4")
EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "split_heads.lua"
RANDOM = np.random.default_rng(6)


def noise(shape: tuple[int, ...], dtype: str) -> Array:
    if dtype == "bool":
        return np.asarray(RANDOM.integers(0, 2, shape)).astype(dtype)
    if dtype.startswith("f"):
        return np.asarray(RANDOM.normal(0, 100, shape)).astype(dtype)
    return np.frombuffer(RANDOM.bytes(int(np.prod(shape)) * int(dtype[1])), dtype).reshape(shape)


def lua(code: str) -> str:
    return subprocess.check_output([LUA, "-e", f"local kerf = require 'kerf' {code}"], text=True)


def read_by_kerf(path: str, options: str = "") -> Array:
    lua(f"kerf.save('read.npy', (kerf.load('{path}', {{ {options} }})))")
    return np.asarray(np.load("read.npy"))


def write_by_kerf(path: str, array: Array, options: str = "") -> str:
    np.save("source.npy", array)
    lua(f"kerf.save('{path}', kerf.load 'source.npy', {{ {options} }})")
    return path


class Interop(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)

    def same(self, actual: Any, expected: Any) -> None:
        np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)

    def test_npy_is_written_byte_for_byte(self) -> None:
        for dtype in DTYPES:
            for shape in [(), (7,), (3, 0), (2, 3, 4)]:
                written = write_by_kerf("a.npy", noise(shape, dtype))
                self.assertEqual(Path(written).read_bytes(), Path("source.npy").read_bytes())

    def test_npy_in_every_version_and_order(self) -> None:
        for i, dtype in enumerate(DTYPES):
            array = noise((3, 4, 5), dtype)
            swapped = array.astype(array.dtype.newbyteorder(">"))
            for stored in [np.asfortranarray(array), swapped, np.asfortranarray(swapped)]:
                with open("a.npy", "wb") as file:
                    write_array(file, stored, (i % 3 + 1, 0))
                self.same(read_by_kerf("a.npy"), array)
                self.same(read_by_kerf("a.npy", "mmap = true"), array)

    def test_writer(self) -> None:
        array = noise((1001, 3), "f4")
        np.save("a.npy", array)
        lua("local w <close> = kerf.writer 'b.npy' for _, b in ipairs(kerf.load'a.npy':batches(8)) do w:append(b) end")
        self.same(np.load("b.npy", mmap_mode="r"), array)

    def test_npz(self) -> None:
        arrays: dict[str, Any] = {f"é/{dtype}": noise((300, 500), dtype).T for dtype in DTYPES}
        for save, compress in [(np.savez, "true"), (np.savez_compressed, "false")]:
            save("a.npz", **arrays)
            lua(f"kerf.save('b.npz', kerf.load('a.npz', {{ mmap = true }}), {{ compress = {compress} }})")
            with np.load("b.npz") as loaded:
                self.assertEqual(set(loaded), set(arrays))
                for name, array in arrays.items():
                    self.same(loaded[name], array)

    def test_safetensors(self) -> None:
        arrays = {f'"é"/{dtype}': noise((3, 5), dtype) for dtype in DTYPES} | {"none": noise((0, 2), "f4")}
        save_file(arrays, "a.safetensors", {"note": "two\nlines"})
        lua("local t, m = kerf.load 'a.safetensors' kerf.save('b.safetensors', t, { metadata = m })")
        with safe_open("b.safetensors", "numpy") as loaded:
            self.assertEqual((set(loaded.keys()), loaded.metadata()), (set(arrays), {"note": "two\nlines"}))
            for name, array in arrays.items():
                self.same(loaded.get_tensor(name), array)

    def test_png(self) -> None:
        for pixels in [*(noise((9, 13, channels), "u1") for channels in range(1, 5)), noise((9, 13, 1), "u2")]:
            Image.fromarray(pixels.squeeze()).save("a.png")
            self.same(read_by_kerf("a.png"), pixels)
            with Image.open(write_by_kerf("b.png", pixels)) as image:
                self.same(image, pixels.squeeze())
        palette = Image.fromarray(noise((9, 13, 3), "u1")).quantize(11)
        palette.save("a.png")
        self.same(read_by_kerf("a.png"), palette.convert("RGB"))

    def test_jpeg(self) -> None:
        pixels = np.asarray(Image.fromarray(noise((3, 4, 3), "u1")).resize((61, 45)))
        for orientation in range(1, 9):
            exif = Image.Exif()
            exif[0x0112] = orientation
            Image.fromarray(pixels).save("a.jpg", exif=exif, progressive=orientation > 4, subsampling=orientation % 3)
            with Image.open("a.jpg") as image:
                upright = np.asarray(ImageOps.exif_transpose(image), int)
            np.testing.assert_allclose(read_by_kerf("a.jpg"), upright, atol=2)
        with Image.open(write_by_kerf("b.jpg", pixels, "quality = 100")) as image:
            np.testing.assert_allclose(np.asarray(image, int), pixels, atol=4)

    def test_channels_are_pillows(self) -> None:
        colour = Image.fromarray(noise((9, 11, 4), "u1"))
        sources = {f"{mode}.png": colour.convert(mode) for mode in ["1", "L", "LA", "P", "RGB", "RGBA"]}
        sources["CMYK.jpg"] = Image.frombytes("CMYK", colour.size, colour.tobytes())
        for path, image in sources.items():
            image.save(path)
            for channels, mode in [(1, "L"), (3, "RGB"), (4, "RGBA")]:
                with Image.open(path) as saved:
                    expected = saved.convert("RGBA").convert(mode)
                self.same(read_by_kerf(path, f"channels = {channels}").squeeze(), expected)
        lua("kerf.save('again.png', kerf.load('P.png', { indices = true }))")
        with Image.open("again.png") as again, Image.open("P.png") as first:
            self.same(again, first)
            self.same(again.convert("RGBA"), first.convert("RGBA"))

    def test_wav(self) -> None:
        for dtype in ["u1", "i2", "i4", "f4", "f8"]:
            samples = noise((101, 3), dtype)
            wavfile.write("a.wav", 22050, samples)
            self.same(read_by_kerf("a.wav"), samples)
            self.same(read_by_kerf("a.wav", "mmap = true"), samples)
            rate, loaded = wavfile.read(write_by_kerf("b.wav", samples, "rate = 22050, loud = true"))
            self.assertEqual(rate, 22050)
            self.same(loaded, samples)
        samples = noise((101, 2), "i4")
        self.same(
            wavfile.read(write_by_kerf("b.wav", samples, "rate = 8000, loud = true, bits = 24"))[1], samples & ~0xFF
        )

    def test_csv(self) -> None:
        table = noise((2000, 3), "f8") ** 9
        table[0] = [np.nan, np.inf, -0.0]
        np.savetxt("a.csv", table, delimiter=",", header="x,y,z")
        self.same(read_by_kerf("a.csv", "columns = { 'x', 'y', 'z' }"), table)
        loaded = np.genfromtxt(write_by_kerf("b.csv", table, "columns = { 'x', 'y', 'z' }"), delimiter=",", names=True)
        self.same(np.stack([loaded[name] for name in "xyz"], 1), table)
        for dtype in DTYPES[1:]:
            table = noise((50, 4), dtype)
            self.same(np.loadtxt(write_by_kerf("b.tsv", table), dtype), table)

    def test_split_heads(self) -> None:
        weight = noise((768, 2304), "f4")
        np.save("weight.npy", weight)
        subprocess.check_output([LUA, EXAMPLE, "weight.npy"])
        for name, piece in zip("qkv", np.split(weight, 3, 1), strict=True):
            self.same(np.load(f"{name}.npy"), piece.reshape(768, 12, 64).transpose(1, 0, 2))


if __name__ == "__main__":
    result = unittest.main(exit=False, warnings="error").result
    failed = len(result.failures) + len(result.errors)
    print(f"{result.testsRun - failed} passed, {failed} failed")
    raise SystemExit(failed > 0)
