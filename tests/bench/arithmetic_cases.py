"""What the arithmetic benchmark computes. Each case has its inputs, then its code in kerf, NumPy and PyTorch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    """The inputs are x, y and z. An empty `torch` is the NumPy code again, and an empty `numpy` is the Lua code."""

    name: str
    inputs: str
    lua: str
    numpy: str = ""
    torch: str = ""
    fused: bool = False


LINE, TABLE, POINTS = "f32[4000000]", "f32[4000,1000]", "f32[1000000,3]"
IMAGE, BATCH = "u8[1080,1920,3]", "f32[32,3,224,224]"
RESIZE = "lib.nn.functional.interpolate(x.permute(2, 0, 1)[None], {}, mode={})[0].permute(1, 2, 0)"

CASES = (
    Case("add", f"{LINE} {LINE}", "x + y"),
    Case("add, small", "f32[1000] f32[1000]", "x + y"),
    Case("add a row", f"{TABLE} f32[1000]", "x + y"),
    Case("add a column", f"{TABLE} f32[4000,1]", "x + y"),
    Case("add a transpose", "f32[2000,2000] f32[2000,2000]", "x + y:transpose()", "x + y.T"),
    Case("scale coordinates", f"{POINTS} f32[3]", "x * y"),
    Case("scale points", f"{POINTS} f32[1000000,1]", "x * y"),
    Case("scale every other", LINE, "x['::2'] * 2", "x[::2] * 2"),
    Case("add f16", "f16[4000000] f16[4000000]", "x + y"),
    Case("multiply i64", "i64[2000000] i64[2000000]", "x * y"),
    Case("remainder i32", "i32[2000000]", "x % 7"),
    Case("remainder i64", "i64[2000000]", "x % 7"),
    Case("compare", LINE, "x:gt(0.5)", "x > 0.5"),
    Case("where", f"bool[4000000] {LINE} {LINE}", "kerf.where(x, y, z)", "lib.where(x, y, z)"),
    Case("clamp", LINE, "x:clamp(0.25, 0.75)", "x.clip(0.25, 0.75)"),
    *(
        Case(f"{name} {dtype}", f"{dtype}[1000000]", f"x:{name}()", f"lib.{name}(x)")
        for name in ("sqrt", "exp", "log", "sin", "tanh", "floor")
        for dtype in ("f32", "f64")
    ),
    Case("power f32", "f32[1000000]", "x ^ 2.2", "x ** 2.2"),
    Case("power f64", "f64[1000000]", "x ^ 2.2", "x ** 2.2"),
    Case("cast u8 to f32", IMAGE, "x:cast 'f32'", "x.astype('f4')", "x.float()"),
    Case("cast f32 to u8", BATCH, "x:cast 'u8'", "x.astype('u1')", "x.byte()"),
    Case("cast f32 to f16", BATCH, "x:cast 'f16'", "x.astype('f2')", "x.half()"),
    Case("cast i64 to f64", "i64[2000000]", "x:cast 'f64'", "x.astype('f8')", "x.double()"),
    Case("cast f64 to i64", "f64[2000000]", "x:cast 'i64'", "x.astype('i8')", "x.long()"),
    Case("sum f32", LINE, "x:sum()", "x.sum()"),
    Case("sum f64", "f64[4000000]", "x:sum()", "x.sum()"),
    Case("sum of rows", TABLE, "x:sum(2)", "x.sum(1)"),
    Case("sum of columns", TABLE, "x:sum(1)", "x.sum(0)"),
    Case("sum of short rows", "f32[100000,40]", "x:sum(2)", "x.sum(1)"),
    Case("sum of few rows", "f32[8,500000]", "x:sum(1)", "x.sum(0)"),
    Case("sum of points", POINTS, "x:sum(1)", "x.sum(0)"),
    Case("sum of coordinates", POINTS, "x:sum(2)", "x.sum(1)"),
    Case("mean of planes", BATCH, "x:mean { 1, 3, 4 }", "x.mean((0, 2, 3))"),
    Case("sum of pixels", IMAGE, "x:sum { 1, 2 }", "x.sum((0, 1))"),
    Case("count", "bool[16000000]", "x:sum()", "x.sum()"),
    Case("variance of columns", TABLE, "x:var(1)", "x.var(0)", "x.var(0, correction=0)"),
    Case("max", LINE, "x:max()", "x.max()"),
    Case("max f64", "f64[4000000]", "x:max()", "x.max()"),
    Case("max of columns", TABLE, "x:max(1)", "x.max(0)", "x.amax(0)"),
    Case("max of points", POINTS, "x:max(1)", "x.max(0)", "x.amax(0)"),
    Case("argmax of rows", TABLE, "x:argmax(2) - 1", "x.argmax(1)"),
    Case("argmax of 10", "f32[400000,10]", "x:argmax(2) - 1", "x.argmax(1)"),
    Case("cumsum", "f64[2000000]", "x:cumsum()", "x.cumsum(0)"),
    Case("cumsum of columns", TABLE, "x:cumsum()", "x.cumsum(0)"),
    Case("argsort", "f32[1000000]", "x:argsort() - 1", "x.argsort(stable=True)"),
    Case("argsort of rows", "f32[10000,100]", "x:argsort(2) - 1", "x.argsort(stable=True)"),
    Case("look up", "f32[101] i64[2000000]", "x:take(y)", "x[y - 1]"),
    Case("filter", f"{POINTS} bool[1000000]", "x:filter(y)", "x[y]"),
    Case("matmul", "f32[512,512] f32[512,512]", "x:matmul(y)", "x @ y"),
    Case("matmul f64", "f64[512,512] f64[512,512]", "x:matmul(y)", "x @ y"),
    Case("matrix by vector", f"{TABLE} f32[1000]", "x:matmul(y)", "x @ y"),
    Case("vector by matrix", f"f32[4000] {TABLE}", "x:matmul(y)", "x @ y"),
    Case("rotate points", f"{POINTS} f32[3,3]", "x:matmul(y)", "x @ y"),
    Case("4 by 4 products", "f32[100000,4,4] f32[100000,4,4]", "x:matmul(y)", "x @ y"),
    Case("shrink u8", IMAGE, "x:resize { 224, 224 }", "-", RESIZE.format((224, 224), "'bilinear', antialias=True")),
    Case("grow f32", "f32[270,480,3]", "x:resize { 1080, 1920 }", "-", RESIZE.format((1080, 1920), "'bilinear'")),
    Case(
        "shrink, nearest",
        IMAGE,
        "x:resize({ 720, 1024 }, { mode = 'nearest' })",
        "-",
        RESIZE.format((720, 1024), "'nearest-exact'"),
    ),
    Case("multiply and add", f"{LINE} {LINE} {LINE}", "x * y + z", fused=True),
    Case("logistic", LINE, "1 / (1 + (-x):exp())", "1 / (1 + lib.exp(-x))", fused=True),
    Case("lengths", POINTS, "(x * x):sum(2):sqrt()", "lib.sqrt((x * x).sum(1))", fused=True),
    Case("squared error", f"{LINE} {LINE}", "((x - y) ^ 2):mean()", "((x - y) ** 2).mean()", fused=True),
    Case("particle step", "f32[100000,8]", "x[':, 1:3'] + x[':, 4:6'] * 0.5", "x[:, :3] + x[:, 3:6] * 0.5", fused=True),
    Case(
        "normalise into planes",
        "u8[16,256,256,3] f32[3] f32[3]",
        "((x[':, 17:240, 17:240']:cast 'f32' / 255 - y) / z):permute { 1, 4, 2, 3 }",
        "((x[:, 16:240, 16:240].transpose(0, 3, 1, 2).astype('f4', 'C') / 255 - y[:, None, None]) / z[:, None, None])",
        "((x[:, 16:240, 16:240].permute(0, 3, 1, 2).contiguous() / 255 - y[:, None, None]) / z[:, None, None])",
        fused=True,
    ),
    Case(
        "planes into pixels",
        "f32[3,1080,1920]",
        "(x * 255):permute { 2, 3, 1 }:cast 'u8'",
        "(x * 255).transpose(1, 2, 0).astype('u1', 'C')",
        "(x * 255).byte().permute(1, 2, 0).contiguous()",
        fused=True,
    ),
)
