"""Compares dpnp, on the default Level Zero device, with numpy. Run it under `sealevel exec`."""

import os
import unittest
from collections.abc import Callable
from typing import Any

import numpy as np

os.environ.setdefault("ONEAPI_DEVICE_SELECTOR", "level_zero:*")

import dpctl
import dpnp

INTEGERS = ["int8", "uint16", "int32", "uint64"]
REALS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
COMMON = ["int32", "float32", "float64"]


class DpnpTest(unittest.TestCase):
    def setUp(self) -> None:
        self.random = np.random.default_rng(1)

    def array(self, shape: int | tuple[int, ...], dtype: str) -> Any:
        """Integers from 1 to 99, or other numbers from 0.1 to 0.9."""
        if dtype in INTEGERS:
            return self.random.integers(1, 100, shape).astype(dtype)
        real, imaginary = self.random.uniform(0.1, 0.9, shape), self.random.uniform(0.1, 0.9, shape)
        return (real + 1j * imaginary if dtype in COMPLEX else real).astype(dtype)

    def agrees(self, label: str, function: Callable[..., Any], *arrays: Any) -> None:
        """`function` takes the library, and then the arrays in that library's form."""
        with self.subTest(label, types=[str(array.dtype) for array in arrays]):
            expected = np.asarray(function(np, *arrays))
            result = dpnp.asnumpy(function(dpnp, *map(dpnp.asarray, arrays)))
            if expected.dtype.kind in "fc":
                tolerance = 16 * np.finfo(expected.dtype).eps
                np.testing.assert_allclose(result, expected, rtol=tolerance, atol=tolerance)
            else:
                np.testing.assert_array_equal(result, expected)

    def calls(self, names: str, *arrays: Any, **options: Any) -> None:
        for name in names.split():
            self.agrees(f"{name} {options}", lambda xp, *xs, name=name: getattr(xp, name)(*xs, **options), *arrays)

    def test_memory_of_every_kind(self) -> None:
        queue = dpctl.SyclQueue()
        for kind in ("host", "device", "shared"):
            doubled = 2 * dpnp.arange(1000, usm_type=kind, sycl_queue=queue)
            self.assertEqual(doubled.usm_type, kind)
            np.testing.assert_array_equal(dpnp.asnumpy(doubled), np.arange(0, 2000, 2))

    def test_creation(self) -> None:
        for dtype in [*COMMON, "complex64"]:
            self.agrees("arange", lambda xp, t=dtype: xp.arange(3, 1000, 7).astype(t))
            self.agrees("full", lambda xp, t=dtype: xp.full((17, 5), 3, dtype=t))
            self.agrees("eye", lambda xp, t=dtype: xp.eye(9, 12, k=1, dtype=t))
            self.calls("tril zeros_like flip diag", self.array((13, 21), dtype))
            self.agrees("concatenate", lambda xp, x: xp.concatenate([x.T, x[::-1].T]), self.array((33, 40), dtype))
        self.agrees("linspace", lambda xp: xp.linspace(-1, 2, 777))

    def test_elementwise_functions(self) -> None:
        for dtype in REALS + COMPLEX:
            values = self.array(1001, dtype)
            self.calls("abs sqrt exp log sin tan arccos arcsinh tanh log1p isnan", values)
            self.agrees("strided", lambda xp, x: xp.cos(x[::-3]) * x[:334], values)
            self.calls("add multiply divide power equal", values, self.array(1001, dtype))
        for dtype in REALS:
            self.calls("floor cbrt sign", 20 * self.array(500, dtype) - 9)
            self.calls("arctan2 hypot maximum copysign nextafter", self.array(500, dtype), self.array((3, 1), dtype))
        for dtype in INTEGERS:
            pair = self.array((9, 70), dtype), self.array(70, dtype)
            self.calls("subtract floor_divide remainder bitwise_xor less gcd", *pair)
            self.agrees("where", lambda xp, x, y: xp.where(x > y, x >> 1, xp.clip(y, 20, 60)), *pair)

    def test_reductions(self) -> None:
        for dtype in COMMON:
            values = self.array((37, 5, 300), dtype)
            for axis in (None, 0, 2):
                self.calls("sum max argmin mean any count_nonzero", values, axis=axis)
            self.calls("cumsum std", values, axis=1)
            self.calls("prod cumprod", values[0, :, :4], axis=1)
        self.calls("sum cumsum argmax", self.array(100_003, "int32"))
        self.calls("bincount", self.array(5000, "int32"))

    def test_sorting(self) -> None:
        for dtype in ["int8", *COMMON]:
            for shape in (20, (7, 300), 40_000):
                values = self.array(shape, dtype)
                self.calls("sort argsort", values, stable=True)
            self.calls("unique", values)
            self.calls("searchsorted", np.sort(values), self.array(99, dtype))
        self.calls("sort", self.array(3000, "complex64"))

    def test_indexing(self) -> None:
        def assign(_: Any, x: Any, rows: Any) -> Any:
            y = x.copy()
            y[x > x[0, 0]] = 0
            y[rows, 2::3] = 5
            return y

        rows = self.random.integers(0, 50, 20)
        for dtype in ["uint16", *COMMON]:
            values = self.array((50, 64), dtype)
            self.agrees("rows", lambda _, x, i: x[i], values, rows)
            self.agrees("pairs", lambda _, x, i: x[i, i[::-1]], values, rows)
            self.agrees("mask", lambda _, x: x[x > x[1, 1]], values)
            self.agrees("nonzero", lambda xp, x: xp.stack(xp.nonzero(x < x[1, 1])), values)
            self.agrees("roll", lambda xp, x: xp.repeat(xp.roll(x, 5, axis=1), 2, axis=0), values)
            self.agrees("assign", assign, values, rows)


if __name__ == "__main__":
    unittest.main()
