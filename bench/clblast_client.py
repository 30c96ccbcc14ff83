"""Times one routine of CLBlast on the one OpenCL driver that is visible, and checks its result with numpy.

Usage: clblast_client.py sgemm|dgemm|sgemv|dgemv SIZE N|T

Debian ships the library without its own timing clients, so this calls the C API as they do."""

import sys
import time
from collections.abc import Callable
from ctypes import CDLL, byref, c_double, c_float, c_int, c_size_t, c_uint64, c_void_p, create_string_buffer
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

ALL_DEVICES, DEVICE_NAME, COPY_HOST_MEMORY = 0xFFFFFFFF, 0x102B, 1 << 5  # From CL/cl.h.
ROW_MAJOR, TRANSPOSES = 101, {"N": 111, "T": 112}  # From clblast_c.h.
WARM_UP_SECONDS, TIMED_SECONDS, LEAST_RUNS = 0.3, 0.25, 3
Array = NDArray[np.floating[Any]]

opencl, clblast = CDLL("libOpenCL.so.1"), CDLL("libclblast.so.1")


def call(library: CDLL, name: str, *arguments: object) -> None:
    if status := getattr(library, name)(*arguments):
        sys.exit(f"{name}: error {status}")


def create(name: str, *arguments: object) -> c_void_p:
    function, status = getattr(opencl, name), c_int()
    function.restype = c_void_p
    handle = c_void_p(function(*arguments, byref(status)))
    if status.value:
        sys.exit(f"{name}: error {status.value}")
    return handle


class Device:
    def __init__(self) -> None:
        platform, device, name = c_void_p(), c_void_p(), create_string_buffer(1024)
        call(opencl, "clGetPlatformIDs", 1, byref(platform), None)
        call(opencl, "clGetDeviceIDs", platform, c_uint64(ALL_DEVICES), 1, byref(device), None)
        call(opencl, "clGetDeviceInfo", device, DEVICE_NAME, c_size_t(len(name)), name, None)
        self.name = name.value.decode()
        self.context = create("clCreateContext", None, 1, byref(device), None, None)
        self.queue = create("clCreateCommandQueue", self.context, device, c_uint64(0))

    def buffer(self, array: Array) -> c_void_p:
        size, data = c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        return create("clCreateBuffer", self.context, c_uint64(COPY_HOST_MEMORY), size, data)

    def read(self, buffer: c_void_p, array: Array) -> None:
        size, data = c_size_t(array.nbytes), c_void_p(array.ctypes.data)
        call(opencl, "clEnqueueReadBuffer", self.queue, buffer, 1, c_size_t(0), size, data, 0, None, None)


def median_seconds(action: Callable[[], None], duration: float) -> float:
    times: list[float] = []
    while len(times) < LEAST_RUNS or sum(times) < duration:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return median(times)


def main(routine: str, size: int, transpose: str) -> None:
    is_gemm, is_double = routine.endswith("gemm"), routine[0] == "d"
    real, chance = c_double if is_double else c_float, np.random.default_rng(1)
    a = chance.random((size, size)).astype(real)
    b, c = (chance.random((size, size if is_gemm else 1)).astype(real) for _ in range(2))
    device, n = Device(), c_size_t(size)
    first, second, result = ((device.buffer(array), c_size_t(0), c_size_t(array.shape[1])) for array in (a, b, c))
    shape = (TRANSPOSES["N"], n, n, n) if is_gemm else (n, n)
    arguments = (ROW_MAJOR, TRANSPOSES[transpose], *shape, real(1), *first, *second, real(0), *result)

    def run() -> None:
        call(clblast, f"CLBlast{routine.capitalize()}", *arguments, byref(device.queue), None)
        call(opencl, "clFinish", device.queue)

    run()  # Builds the kernels.
    median_seconds(run, WARM_UP_SECONDS)
    seconds = median_seconds(run, TIMED_SECONDS)
    device.read(result[0], c)
    # Both sides are multiplied by a random vector, which checks a product of matrices at the cost of reading them.
    probe = chance.random(c.shape[1])
    wanted = (a.T if transpose == "T" else a) @ (b @ probe)
    if not np.allclose(c @ probe, wanted, rtol=1e-10 if is_double else 1e-4, atol=0):
        sys.exit("the result is wrong")
    print(f"device {device.name}\ngflops {2 * a.size * c.shape[1] / seconds / 1e9}")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
