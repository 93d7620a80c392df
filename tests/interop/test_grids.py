"""The examples on photos, sound and a fluid, and the ops under them, agree with Pillow, SciPy and NumPy."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from scipy import ndimage, signal
from scipy.io import wavfile

LUA = os.environ.get("LUA", "lua5.4")
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
BORDERS = {"constant": "grid-constant", "edge": "nearest", "reflect": "mirror", "wrap": "grid-wrap"}


def imagenet_square(path: Path) -> Any:
    with Image.open(path) as file:
        photo = file.convert("RGB")
    width, height = (256 * side // min(photo.size) for side in photo.size)
    left, top = round((width - 224) / 2), round((height - 224) / 2)
    square = photo.resize((width, height), Image.Resampling.BICUBIC).crop((left, top, left + 224, top + 224))
    return np.asarray(square).transpose(2, 0, 1)


def log_mel(clip: Any) -> Any:
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(clip, 200, "reflect"), 400)[::160][:-1]
    power = np.abs(np.fft.rfft(frames * signal.get_window("hann", 400))) ** 2
    mel = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), 82)
    edge = np.where(mel < 15, mel * 200 / 3, 1000 * 6.4 ** ((mel - 15) / 27))
    bank = [np.interp(np.arange(201) * 40, edge[i : i + 3], [0, 2 / (edge[i + 2] - edge[i]), 0]) for i in range(80)]
    level = np.log10(np.maximum(np.array(bank) @ power.T, 1e-10))
    return (np.maximum(level, level.max() - 8) + 4) / 4


class Grids(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder, self.random = Path(folder.name), np.random.default_rng(5)

    def lua(self, *arguments: str | Path) -> None:
        subprocess.check_output([LUA, *arguments], cwd=self.folder)

    def check(self, expression: str, want: Any, **inputs: Any) -> None:
        code = "local kerf = require 'kerf' "
        for name, value in inputs.items():
            np.save(self.folder / name, value)
            code += f"local {name} = kerf.load '{name}.npy' "
        self.lua("-e", f"{code} kerf.save('result.npy', {expression})")
        np.testing.assert_allclose(np.load(self.folder / "result.npy"), want, 0, 1e-10, err_msg=expression)

    def test_photos_are_within_one_level_of_pillow(self) -> None:
        kinds = [("RGB", "jpg"), ("L", "jpg"), ("CMYK", "jpg"), ("RGBA", "png"), ("P", "png"), ("1", "png")]
        sizes = [(375, 500), (640, 427), (301, 300), (97, 150), (256, 259), (900, 1400)]
        paths = [self.folder / f"{mode}.{suffix}" for mode, suffix in kinds]
        for path, size in zip(paths, sizes, strict=True):
            Image.fromarray(self.random.integers(0, 256, (*size, 3), "u1")).convert(path.stem).save(path)
        self.lua(EXAMPLES / "imagenet_shards.lua", "train", *paths * 43)
        shards = [np.load(self.folder / f"train-0000{i}.npy") for i in (1, 2)]
        self.assertEqual([len(shard) for shard in shards], [256, 2])
        for got, path in zip(np.concatenate(shards)[-6:], paths, strict=True):
            self.assertLessEqual(np.abs(got.astype(int) - imagenet_square(path)).max(), 1, path.name)

    def test_sound_gives_the_features_that_whisper_reads(self) -> None:
        for rate, seconds, channels in [(44100, 31, 2), (8000, 3, 1), (16000, 2, 1)]:
            chirp = signal.chirp(np.arange(rate * seconds) / rate, 100, seconds, rate / 2.5)
            sound = (chirp[:, None] * 20000 + self.random.normal(0, 5, (len(chirp), channels))).astype("i2")
            wavfile.write(self.folder / "sound.wav", rate, sound)
            self.lua(EXAMPLES / "whisper_features.lua", "sound.wav", "features.npy")
            mono = signal.resample_poly(sound.mean(1) / 32768, 16000, rate)
            want = [log_mel(clip) for clip in np.pad(mono, (0, -len(mono) % 480000)).reshape(-1, 480000)]
            np.testing.assert_allclose(np.load(self.folder / "features.npy"), want, 0, 1e-4)

    def test_a_fluid_step_equals_scipy(self) -> None:
        for frames in ("3", "4"):
            self.lua(EXAMPLES / "fluid.lua", "45", frames, f"{frames}.npz")
        with np.load(self.folder / "3.npz") as before, np.load(self.folder / "4.npz") as after:
            velocity = before["velocity"].transpose(2, 0, 1)
            upstream = np.indices((45, 45)) - velocity * 0.5
            *moved, dye = (
                ndimage.map_coordinates(field, upstream, order=1, mode="grid-wrap")
                for field in (*velocity, before["dye"])
            )
            waves = 2 * np.pi * np.array(np.meshgrid(np.fft.fftfreq(45), np.fft.rfftfreq(45), indexing="ij"))
            spectrum, squared = np.fft.rfft2(moved), (waves**2).sum(0)
            swirl = spectrum - waves * (waves * spectrum).sum(0) / np.maximum(squared, 1e-12)
            want = np.fft.irfft2(swirl * np.exp(-0.025 * squared), (45, 45))
            np.testing.assert_allclose(after["velocity"], want.transpose(1, 2, 0), 0, 1e-4)
            np.testing.assert_allclose(after["dye"], dye, 0, 1e-4)

    def test_filters_and_samples_equal_scipy_on_every_border(self) -> None:
        x, k, p = self.random.random((23, 31)), self.random.random((4, 5)), self.random.uniform(-40, 70, (200, 2))
        for border, mode in BORDERS.items():
            option = f"{{ border = '{border}' }}"
            self.check(f"x:convolve(k, {option})", ndimage.convolve(x, k, mode=mode), x=x, k=k)
            self.check(f"x:blur(9, {option})", ndimage.gaussian_filter(x, 9, mode=mode), x=x)
            self.check(f"x:sample(p + 1, {option})", ndimage.map_coordinates(x, p.T, order=1, mode=mode), x=x, p=p)

    def test_transforms_equal_numpy(self) -> None:
        for n in (1, 2, 97, 400, 1009, 4096, 44100, 65537):
            x = self.random.normal(0, n**-0.5, (n, 2))
            half = np.fft.rfft(x, axis=0)
            self.check("x:rfft()", np.stack([half.real, half.imag], -1), x=x)
            self.check("x:fft()", np.fft.fft(x.view(complex), axis=0).view(float), x=x)
            self.check("x:irfft(#x + 3)", np.fft.irfft(x.view(complex)[:, 0], n + 3), x=x)
