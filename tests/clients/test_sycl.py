"""Runs the SYCL programs of this folder, at -O0 and -O2, through each way that DPC++ has to reach the driver."""

import os
import signal
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SL_BUILD", ROOT / "build")).resolve()
LEVEL_ZERO = {"ONEAPI_DEVICE_SELECTOR": "level_zero:*", "SYCL_UR_USE_LEVEL_ZERO_V2": "0"}
ADAPTERS = {
    "v1": LEVEL_ZERO,
    "v1 with immediate lists": LEVEL_ZERO | {"UR_L0_USE_IMMEDIATE_COMMANDLISTS": "1"},
    "v2": LEVEL_ZERO | {"SYCL_UR_USE_LEVEL_ZERO_V2": "1"},
    "OpenCL": {"ONEAPI_DEVICE_SELECTOR": "opencl:*"},
}
ONLY_SEALEVEL = {"ZE_ENABLE_ALT_DRIVERS": str(BUILD / "lib/libsealevel.so"), "OCL_ICD_VENDORS": os.devnull}


def run(adapter: str, *command: str | Path, how: str = "exec") -> subprocess.CompletedProcess[str]:
    variables = dict(os.environ) | ONLY_SEALEVEL | ADAPTERS[adapter]
    words = [BUILD / "bin/sealevel", how, "--", *command]
    return subprocess.run(words, env=variables, capture_output=True, text=True, timeout=600)


class SyclTest(unittest.TestCase):
    def outputs(
        self, program: str, *tests: str, how: str = "exec"
    ) -> Iterator[tuple[str, subprocess.CompletedProcess[str]]]:
        for level in ("O0", "O2"):
            for adapter in ADAPTERS:
                yield f"-{level}, {adapter}", run(adapter, BUILD / "sycl" / level / program, *tests, how=how)

    def passes(self, program: str, *tests: str, lines: tuple[str, ...] = ()) -> None:
        for way, done in self.outputs(program, *tests):
            with self.subTest(way):
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertCountEqual(done.stdout.splitlines(), lines)

    def test_the_device_is_listed(self) -> None:
        for adapter in ADAPTERS:
            listed = run(adapter, ROOT / ".deps/dpcpp/bin/sycl-ls").stdout
            self.assertRegex(listed, r"\[opencl:.*Sealevel" if adapter == "OpenCL" else r"\[level_zero:gpu")

    def test_runtime(self) -> None:
        self.passes("runtime")

    def test_language(self) -> None:
        self.passes("language")

    def test_groups(self) -> None:
        self.passes("groups")

    def test_images(self) -> None:
        self.passes("images", "accessors")

    def test_bindless_images(self) -> None:
        for way, done in self.outputs("images", "handles"):
            if "OpenCL" not in way:
                self.assertEqual(done.returncode, 0, f"{way}: {done.stderr}")

    def test_streams(self) -> None:
        self.passes("output", "stream", lines=("item 0 0 0, -1", "item 1 0.5 1, -1", "item 2 1 2, -1"))

    def test_printf(self) -> None:
        self.passes("output", "print", lines=("item 0 0.00 text a", "item 1 0.50 text b", "item 2 1.00 text c"))

    def test_asserts(self) -> None:
        self.passes("output", "passing_assert")
        for way, done in self.outputs("output", "failing_assert"):
            with self.subTest(way):
                self.assertEqual(done.returncode, -signal.SIGABRT, done.stderr)
                self.assertRegex(done.stderr, r"output.cpp:\d+: .*global id: \[5,0,0\].*`i != 5` failed")

    def test_the_checker_finds_nothing(self) -> None:
        output = "output", "stream", "print", "passing_assert"
        for words in (("runtime",), ("language",), ("groups",), ("images", "accessors"), output):
            for way, done in self.outputs(*words, how="check"):
                with self.subTest(f"{words[0]}, {way}"):
                    self.assertEqual(done.returncode, 0, done.stderr)
                    self.assertRegex(done.stderr, r"0 reports; \d+ kernels? checked")

    def test_the_checker_finds_bugs(self) -> None:
        lines = (ROOT / "tests/clients/output.cpp").read_text().splitlines()
        [line] = [number for number, text in enumerate(lines, 1) if "^ 1]" in text]
        for way, done in self.outputs("output", "bugs", how="check"):
            with self.subTest(way):
                place = rf"output.cpp:{line}:\d+: " if "-O0" in way else ""
                self.assertEqual(done.returncode, 1, done.stderr)
                self.assertRegex(done.stderr, rf"{place}race \(read\)")
                self.assertRegex(done.stderr, rf"{place}out-of-bounds \(write\).*\n.*\(63,0,0\) .* offset 256 ")


if __name__ == "__main__":
    unittest.main()
