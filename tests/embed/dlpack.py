"""DLPack between libkerf and NumPy, and PyTorch if it is installed. usage: dlpack.py LIBRARY"""

import ctypes
import gc
import importlib.util
import sys
import unittest
import weakref
from ctypes import c_char_p, c_int64, c_size_t, c_void_p, py_object

import numpy as np

library = ctypes.PyDLL(sys.argv.pop())
HAS_VERSIONS = np.lib.NumpyVersion(np.__version__) >= "2.1.0"


def bind(source, name, result, *arguments):
    return ctypes.PYFUNCTYPE(result, *arguments)((name, source))


new_capsule = bind(ctypes.pythonapi, "PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
open_capsule = bind(ctypes.pythonapi, "PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
capsule_name = bind(ctypes.pythonapi, "PyCapsule_GetName", c_char_p, py_object)
rename_capsule = bind(ctypes.pythonapi, "PyCapsule_SetName", ctypes.c_int, py_object, c_char_p)
last_error = bind(library, "kerf_last_error", c_char_p)
release = bind(library, "kerf_release", None, c_void_p)
data_of = bind(library, "kerf_tensor_data", c_void_p, c_void_p)
is_writable = bind(library, "kerf_tensor_is_writable", ctypes.c_bool, c_void_p)
memory_used = bind(library, "kerf_memory_used", c_int64, c_void_p)
zeros = bind(library, "kerf_zeros", c_void_p, c_void_p, ctypes.c_int, ctypes.c_int, c_void_p, c_char_p)
context = bind(library, "kerf_open", c_void_p, c_void_p)(None)

F32 = 11
NAMES = {False: b"dltensor", True: b"dltensor_versioned"}
USED_NAMES = {False: b"used_dltensor", True: b"used_dltensor_versioned"}


def convert(direction, versioned, pointer):
    name = f"kerf_{direction}_dlpack" + ("" if versioned else "_legacy")
    result = bind(library, name, c_void_p, c_void_p, c_void_p)(context, pointer)
    if not result:
        raise BufferError(last_error().decode())
    return result


class Tensor:
    """A kerf tensor that speaks Python's DLPack protocol."""

    def __init__(self, pointer, versioned):
        self.pointer, self.versioned = pointer, versioned
        weakref.finalize(self, release, pointer)

    @classmethod
    def of(cls, array, versioned):
        capsule = array.__dlpack__(max_version=(1, 0)) if versioned else array.__dlpack__()
        assert capsule_name(capsule) == NAMES[versioned]
        pointer = convert("from", versioned, open_capsule(capsule, NAMES[versioned]))
        rename_capsule(capsule, USED_NAMES[versioned])
        return cls(pointer, versioned)

    def __dlpack__(self, **_):
        return new_capsule(convert("to", self.versioned, self.pointer), NAMES[self.versioned], None)

    def __dlpack_device__(self):
        is_on_cpu = bind(library, "kerf_tensor_device", c_char_p, c_void_p)(self.pointer) == b"cpu"
        return 1 if is_on_cpu else 2, 0

    def __str__(self):
        text = ctypes.create_string_buffer(100)
        bind(library, "kerf_describe", c_int64, c_void_p, c_void_p, c_char_p, c_size_t)(
            context, self.pointer, text, 100
        )
        return text.value.decode()

    def read(self, count):
        data = ctypes.create_string_buffer(count)
        read = bind(library, "kerf_read", ctypes.c_int, c_void_p, c_void_p, c_char_p, c_size_t)
        assert read(context, self.pointer, data, count) == 0, last_error()
        return data.raw


class Legacy(unittest.TestCase):
    versioned = False

    def test_views_of_every_dtype_go_in_and_out_without_a_copy(self):
        dtypes = [f"{kind}{bits}" for kind in "iuf" for bits in (8, 16, 32, 64) if (kind, bits) != ("f", 8)]
        for dtype in dtypes + ["bool"] * HAS_VERSIONS:
            whole = np.arange(24).astype("?" if dtype == "bool" else f"{dtype[0]}{int(dtype[1:]) // 8}")
            whole = whole.reshape(2, 3, 4)
            for array in whole, whole.transpose(2, 0, 1), whole[::-1, 1:, ::-2], whole[1, 2, 3, ...], whole[:, :0]:
                tensor = Tensor.of(array, self.versioned)
                self.assertEqual(str(tensor), f"{dtype}{list(array.shape)}")
                self.assertEqual(tensor.read(array.nbytes), array.tobytes())
                back = np.from_dlpack(tensor)
                np.testing.assert_array_equal(back, array, strict=True)
                if array.size:
                    self.assertEqual([data_of(tensor.pointer), back.ctypes.data], [array.ctypes.data] * 2)

    def test_numpy_memory_lives_as_long_as_kerf_needs_it(self):
        array = np.arange(5.0)
        tensor, watcher = Tensor.of(array, self.versioned), weakref.ref(array)
        array[4] = 9
        del array
        self.assertEqual(tensor.read(40), np.array([0.0, 1, 2, 3, 9]).tobytes())
        self.assertIsNotNone(watcher())
        del tensor
        self.assertIsNone(watcher())

    def test_kerf_memory_lives_as_long_as_numpy_needs_it(self):
        gc.collect()
        before = memory_used(context)
        array = np.from_dlpack(Tensor(zeros(context, F32, 2, (c_int64 * 2)(500, 500), None), self.versioned))
        self.assertEqual((array.dtype, array.shape, array.any()), (np.float32, (500, 500), False))
        self.assertGreater(memory_used(context), before + array.nbytes)
        del array
        self.assertLess(memory_used(context), before + 100_000)

    def test_a_refused_array_stays_with_its_owner(self):
        array = np.zeros(2, complex)
        watcher = weakref.ref(array)
        with self.assertRaisesRegex(BufferError, "no dtype for DLPack's code 5"):
            Tensor.of(array, self.versioned)
        del array
        self.assertIsNone(watcher())

    @unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
    def test_pytorch_shares_memory_both_ways(self):
        import torch

        original = torch.arange(12, dtype=torch.bfloat16).reshape(3, 4).T[1:]
        tensor = Tensor.of(original, self.versioned)
        self.assertEqual(str(tensor), "bf16[3, 3]")
        torch.from_dlpack(tensor)[2, 1] = 100
        self.assertEqual(original[2].tolist(), [3, 100, 11])
        self.assertEqual(tensor.read(18), original.contiguous().view(torch.int16).numpy().tobytes())


@unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
class OnGpu(unittest.TestCase):
    def setUp(self):
        self.torch = importlib.import_module("torch")
        if not self.torch.cuda.is_available():
            self.skipTest("needs a GPU")

    def test_gpu_memory_is_shared_both_ways(self):
        original = self.torch.arange(12.0, device="cuda").reshape(3, 4).T
        self.torch.cuda.synchronize()
        tensor = Tensor.of(original, False)
        self.assertEqual(tensor.read(48), original.cpu().numpy().tobytes())
        self.assertEqual(self.torch.from_dlpack(tensor).data_ptr(), original.data_ptr())

    def test_gpu_memory_is_not_reused_under_queued_work(self):
        def make():
            return Tensor(zeros(context, F32, 1, (c_int64 * 1)(1 << 20), b"cuda"), False)

        shared = self.torch.from_dlpack(make()).fill_(3)
        self.torch.cuda._sleep(10**9)
        doubled, address = shared * 2, shared.data_ptr()
        del shared
        again = make()
        self.assertEqual(data_of(again.pointer), address)
        self.assertEqual(doubled.min().item(), 6)


@unittest.skipUnless(HAS_VERSIONS, "needs NumPy 2.1")
class Versioned(Legacy):
    versioned = True

    def test_read_only_stays_so(self):
        for writable in True, False:
            array = np.arange(3)
            array.flags.writeable = writable
            tensor = Tensor.of(array, True)
            self.assertEqual([is_writable(tensor.pointer), np.from_dlpack(tensor).flags.writeable], [writable] * 2)


unittest.main()
