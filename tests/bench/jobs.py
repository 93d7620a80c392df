"""What the benchmark beside the peers computes: jobs of each kind, as a user would write them in each library."""

from dataclasses import dataclass, field

# What each peer's code may use. `lib` is whichever of NumPy, PyTorch and JAX is running.
IMPORTS = {
    "NumPy": "import numpy as lib",
    "PyTorch": "import torch as lib; import torch.nn.functional as F",
    "JAX": "import jax; import jax.numpy as lib; jax.config.update('jax_enable_x64', True)",
    "OpenCV": "import cv2",
    "SciPy": "import scipy.fft, scipy.ndimage, scipy.signal",
    "Pillow": "from PIL import Image",
    "pandas": "import pandas",
}


@dataclass(frozen=True)
class Job:
    """The inputs are x, y and z. Floats are from 0 to 1; "i64[9]<50" is indices, which kerf gets with 1 added."""

    name: str
    inputs: str
    lua: str
    peers: dict[str, str] = field(hash=False)
    fused: bool = False
    within: float = 0  # the difference allowed; by default, 1e-4 of the largest value


def arrays(code: str, torch: str = "", jax: str = "") -> dict[str, str]:
    return {"NumPy": code, "PyTorch": torch or code, "JAX": jax or code}


def numpy(code: str) -> dict[str, str]:
    return {"NumPy": code}


def copied(view: str, torch: str = "") -> dict[str, str]:
    return arrays(f"{view}.copy()", f"{torch or view}.clone(memory_format=lib.contiguous_format)", view)


def split(inputs: str, name: str, sizes: list[int]) -> Job:
    cuts = [sum(sizes[: i + 1]) for i in range(len(sizes) - 1)]
    return Job(
        name,
        inputs,
        "x:split({ " + ", ".join(map(str, sizes)) + " }, -1, { copy = true })",
        arrays(
            f"[piece.copy() for piece in lib.split(x, {cuts}, -1)]",
            f"[piece.contiguous() for piece in x.split({sizes}, -1)]",
            f"lib.split(x, {cuts}, -1)",
        ),
    )


PHOTO, LINE, TABLE, POINTS = "u8[1200,1600,3]", "f32[1500000]", "f32[3000,900]", "f32[300000,3]"
KEEP = "{ keepdims = true }"

KINDS: dict[str, tuple[Job, ...]] = {
    "copies": (
        split("f32[6000,2304]", "attention weights into q, k, v", [768] * 3),
        split("f32[800000,12]", "vertices into attributes", [3, 3, 2, 4]),
        split("u8[4320,3840,3]", "RGB into planes", [1] * 3),
        split("i16[12000000,2]", "stereo into channels", [1] * 2),
        Job(
            "points beside their normals",
            "f32[1500000,3] f32[1500000,3]",
            "kerf.concat({ x, y }, 2)",
            arrays("lib.concatenate((x, y), 1)"),
        ),
        Job("centre crop", "u8[200,256,256,3]", "x[':, 17:240, 17:240']:clone()", copied("x[:, 16:240, 16:240]")),
        Job("every other row and column", "f32[5000,5000]", "x['::2, ::2']:clone()", copied("x[::2, ::2]")),
        Job("RGB thumbnail", "u8[6480,3840,3]", "x['::2, ::2']:clone()", copied("x[::2, ::2]")),
        Job("RGB mirror", "u8[3240,3840,3]", "x:flip(2):clone()", arrays("x[:, ::-1].copy()", "x.flip(1)")),
        Job("transpose", "f32[3500,3500]", "x:transpose():clone()", copied("x.T")),
    ),
    "small calls": (
        Job("add two vectors", "f32[4] f32[4]", "x + y", numpy("x + y")),
        Job("step 80 points", "f32[80,3] f32[80,3]", "x + y * 0.02", numpy("x + y * 0.02")),
        Job("3 by 3 product", "f32[3,3] f32[3,3]", "x:matmul(y)", numpy("x.dot(y)")),
        Job("copy a patch", "u8[48,48]", "x['9:24, 9:24']:clone()", numpy("x[8:24, 8:24].copy()")),
        Job("join two lists", "f32[9] f32[30]", "kerf.concat { x, y }", numpy("lib.concatenate((x, y))")),
        Job("sum 50 numbers", "f64[50]", "x:sum()", numpy("x.sum()")),
        Job("a slice, as a view", "f32[40,40]", "x['3:30, ::2']", numpy("x[2:30, ::2]")),
        Job("a slice with ? for its bounds", "f32[40,40]", "x:slice('?:?, ::2', 3, 30)", numpy("x[2:30, ::2]")),
        Job("one element", "f32[40,40]", "x:get(3, 4)", numpy("x[2, 3]")),
    ),
    "arithmetic": (
        Job("add", "f32[300,300] f32[300,300]", "x + y", arrays("x + y")),
        Job("scale coordinates", f"{POINTS} f32[3]", "x * y", arrays("x * y")),
        *(Job(name, LINE, f"x:{name}()", arrays(f"lib.{name}(x)")) for name in ("exp", "log", "sin", "tanh")),
        Job("exp of f64", "f64[600000]", "x:exp()", arrays("lib.exp(x)")),
        Job("power", LINE, "x ^ 1.8", arrays("x ** 1.8")),
        Job("bytes to floats", PHOTO, "x:cast 'f32'", arrays("x.astype('f4')", "x.float()")),
        Job("sums of rows", TABLE, "x:sum(2)", arrays("x.sum(1)")),
        Job("spread of columns", "f32[150000,12]", "x:std(1)", arrays("x.std(0)", "x.std(0, correction=0)")),
        Job("best of each row", "f32[100,32000]", "x:argmax(2) - 1", arrays("x.argmax(1)")),
    ),
    "matrix products": (
        Job("600 by 600", "f32[600,600] f32[600,600]", "x:matmul(y)", arrays("x @ y")),
        Job("400 by 400 in f64", "f64[400,400] f64[400,400]", "x:matmul(y)", arrays("x @ y")),
        Job("matrix by vector", "f32[20000,512] f32[512]", "x:matmul(y)", arrays("x @ y")),
        Job("rotate points", f"{POINTS} f32[3,3]", "x:matmul(y)", arrays("x @ y")),
        Job("many 3 by 3 products", "f32[30000,3,3] f32[30000,3,3]", "x:matmul(y)", arrays("x @ y")),
    ),
    "pipelines": (
        Job(
            "softmax",
            TABLE,
            "x:softmax(2)",
            {"PyTorch": "x.softmax(1)", "JAX": "jax.nn.softmax(x, 1)"},
            fused=True,
        ),
        Job(
            "layer norm",
            "f32[6000,512]",
            f"(x - x:mean(2, {KEEP})) / (x:var(2, {KEEP}) + 1e-5):sqrt()",
            {"PyTorch": "F.layer_norm(x, (512,))", "JAX": "jax.nn.standardize(x, 1, epsilon=1e-5)"},
            fused=True,
        ),
        Job(
            "five-point stencil",
            "f32[600,700]",
            "x[':-3, 2:-2'] + x['3:, 2:-2'] + x['2:-2, :-3'] + x['2:-2, 3:'] - 4 * x['2:-2, 2:-2']",
            arrays("x[:-2, 1:-1] + x[2:, 1:-1] + x[1:-1, :-2] + x[1:-1, 2:] - 4 * x[1:-1, 1:-1]"),
            fused=True,
        ),
        Job("lengths", POINTS, "(x * x):sum(2):sqrt()", arrays("lib.sqrt((x * x).sum(1))"), fused=True),
        Job(
            "crop and normalise into planes",
            "u8[32,256,256,3]",
            "(x[':, 17:240, 17:240']:cast 'f32' / 255 - 0.5):permute { 1, 4, 2, 3 }",
            arrays(
                "x[:, 16:240, 16:240].transpose(0, 3, 1, 2).astype('f4', 'C') / 255 - 0.5",
                "x[:, 16:240, 16:240].permute(0, 3, 1, 2).contiguous() / 255 - 0.5",
                "x[:, 16:240, 16:240].transpose(0, 3, 1, 2).astype('f4') / 255 - 0.5",
            ),
            fused=True,
        ),
    ),
    "images and grids": (
        Job(
            "grey",
            PHOTO,
            "(x:cast 'f32' * { 0.299, 0.587, 0.114 }):sum(3):round():cast 'u8'",
            {"OpenCV": "cv2.cvtColor(x, cv2.COLOR_RGB2GRAY)"},
            fused=True,
            within=1,
        ),
        Job(
            "blend",
            f"{PHOTO} {PHOTO}",
            "(x:cast 'f32' * 0.3 + y:cast 'f32' * 0.7):round():cast 'u8'",
            {"OpenCV": "cv2.addWeighted(x, 0.3, y, 0.7, 0)"},
            fused=True,
            within=1,
        ),
        Job(
            "shrink, bicubic",
            PHOTO,
            "x:resize({ 300, 400 }, { mode = 'cubic' })",
            {
                "Pillow": "Image.fromarray(x).resize((400, 300), Image.BICUBIC)",
                "PyTorch": "F.interpolate(x.permute(2, 0, 1)[None], (300, 400), mode='bicubic', antialias=True)"
                "[0].permute(1, 2, 0)",
            },
            within=1,
        ),
        Job(
            "enlarge",
            "u8[480,640,3]",
            "x:resize { 1200, 1600 }",
            {"OpenCV": "cv2.resize(x, (1600, 1200))"},
            within=1,
        ),
        Job("blur", "f32[600,900,3]", "x:blur(3)", {"OpenCV": "cv2.GaussianBlur(x, (25, 25), 3)"}),
        Job(
            "3 by 3 convolution",
            "f32[1200,1200] f32[3,3]",
            "x:convolve(y, { border = 'edge' })",
            {"OpenCV": "cv2.filter2D(x, -1, y[::-1, ::-1].copy(), borderType=cv2.BORDER_REPLICATE)"},
        ),
        Job("palette", "u8[200,3] i32[900,1600]<200", "x:take(y)", {"NumPy": "x.take(y, 0)", "JAX": "x[y]"}),
    ),
    "order and groups": (
        Job("sort", LINE, "x:sort()", numpy("lib.sort(x)")),
        Job("argsort", LINE, "x:argsort() - 1", arrays("x.argsort(stable=True)")),
        Job("top 5 of each row", "f32[100,32000]", "(x:topk(5, 2))", {"PyTorch": "x.topk(5, 1)[0]"}),
        Job("medians", "f64[300000,6]", "x:median(1)", numpy("lib.median(x, 0)")),
        Job("running sum", "f64[1500000]", "x:cumsum()", arrays("x.cumsum(0)")),
        Job("filter rows", POINTS, "x:filter(x[':, 3']:lt(0.3))", {"NumPy": "x[x[:, 2] < 0.3]"}),
        Job(
            "group totals",
            "i64[800000]<900 f64[800000]",
            "x:bincount(900, { weights = y })",
            numpy("lib.bincount(x, y, 900)"),
        ),
        Job(
            "rolling mean",
            "f64[800000]",
            "x:rolling(500, 'mean')",
            {"pandas": "pandas.Series(x).rolling(500).mean().to_numpy()[499:]"},
        ),
    ),
    "signals": (
        Job(
            "spectra of frames",
            "f32[2500,512]",
            "x:rfft(2)",
            {"SciPy": "scipy.fft.rfft(x, workers=-1).view('f4')", "PyTorch": "lib.view_as_real(lib.fft.rfft(x))"},
        ),
        Job("one long spectrum", "f32[1048576]", "x:rfft()", {"SciPy": "scipy.fft.rfft(x).view('f4')"}),
        Job(
            "48 kHz to 16 kHz",
            "f32[1440000]",
            "audio.resample(x, 48000, 16000)",
            {"SciPy": "scipy.signal.resample_poly(x, 1, 3)"},
        ),
    ),
}
