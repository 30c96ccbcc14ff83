"""The kernel cache, as separate processes see it. Each test has a home folder of its own."""

import os
import resource
import shutil
import signal
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SL_BUILD", ROOT / "build")).resolve()
KERNEL = "kernel void k(global int *p) { *p = VALUE * get_local_size(0); }"
MODULE = str(ROOT / "tests/opencl_c/format-1-spirv.bin")
MIB = 1 << 20


class CacheTest(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.home / ".cache/sealevel"
        self.build = BUILD
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "SEALEVEL_DEVICES": "cpu", "SL_TEST_CACHE": "1"}

    def command(self, *words: str) -> list[str]:
        return [str(self.build / "core/cache-probe"), *words]

    def probe(self, *words: str) -> str:
        done = subprocess.run(self.command(*words), cwd=self.home, env=self.env, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout.strip()

    def value(self, value: int, source: str = KERNEL) -> str:
        return self.probe("1", f"-DVALUE={value}", source)

    def entries(self) -> list[Path]:
        return [path for path in self.cache.iterdir() if path.name != "written"]

    def test_a_warm_start_needs_no_compiler_and_keeps_all_of_the_program(self) -> None:
        source = """#warning kept
            int x = 20, *global p = &x;
            kernel void other(float a, local int *b) {}
            kernel void k(global int *out) { printf("%s ", "hello"); *out = *p + VALUE; }"""
        cold = self.probe("1", "-DVALUE=1 -cl-std=CL3.0", source)
        self.assertRegex(cold, "^hello 21 cold .*warning: kept")
        self.assertEqual(self.probe("1", "-DVALUE=1 -cl-std=CL3.0", source), cold.replace("cold", "warm"))

    def test_clang_runs_once_for_a_text_until_it_is_replaced(self) -> None:
        wrapper = self.home / "clang-22"
        wrapper.write_text(f'#!/bin/sh\necho >> runs\nexec {shutil.which("clang-22")} "$@"\n')
        wrapper.chmod(0o700)
        self.env["PATH"] = str(self.home)
        self.assertEqual([self.value(1), self.value(1)], ["1 cold", "1 warm"])
        self.assertEqual((self.home / "runs").read_text(), "\n")
        os.utime(wrapper, (1, 1))
        self.value(1)
        self.assertEqual((self.home / "runs").read_text(), "\n\n")

    def test_macros_options_and_variants_are_in_the_key(self) -> None:
        cases = [("1", "-DVALUE=2", 2), ("1", "-DVALUE=3", 3), ("4", "-DVALUE=3", 12)]
        cases += [("4", "-DVALUE=3 -cl-opt-disable", 12)]
        for state in ("cold", "warm"):
            for size, options, result in cases:
                self.assertEqual(self.probe(size, options, KERNEL), f"{result} {state}")

    def test_constants_are_in_the_key(self) -> None:
        self.assertEqual([self.probe("1", "", MODULE, value) for value in "121"], ["1 cold", "2 cold", "1 warm"])

    def test_the_gang_and_the_processor_are_in_the_key(self) -> None:
        self.assertEqual(self.value(1), "1 cold")
        self.env["SEALEVEL_GANG"] = "4x1"
        self.assertEqual(self.value(1), "1 cold")
        if "avx2" in Path("/proc/cpuinfo").read_text().split():
            self.env["SEALEVEL_CPU_ISA"] = "sse2"
            self.assertEqual(self.value(1), "1 cold")

    def test_headers_that_change_or_appear_are_seen(self) -> None:
        (self.home / "far").mkdir()
        words = ("1", "-I far", '#include "value.h"\n' + KERNEL)
        for value, name in enumerate(("far/value.h", "far/value.h", "value.h")):
            (self.home / name).write_text(f"#define VALUE {value}")
            os.utime(self.home / name, (1, 1))
            self.assertEqual([self.probe(*words), self.probe(*words)], [f"{value} cold", f"{value} warm"])
        asking = '#if __has_include("new.h")\n#undef VALUE\n#define VALUE 9\n#endif\n' + KERNEL
        self.assertEqual(self.value(5, asking), "5 cold")
        (self.home / "new.h").touch()
        self.assertEqual(self.value(5, asking), "9 cold")

    def test_another_build_of_the_driver_misses(self) -> None:
        self.assertEqual(self.value(1), "1 cold")
        self.build = self.home / "copy"
        for folder in ("core", "lib"):
            shutil.copytree(BUILD / folder, self.build / folder, symlinks=True)
        self.assertEqual(self.value(1), "1 warm")
        for name in ("libsealevel.so", "libsealevel-compiler.so"):
            with (self.build / "lib" / name).open("r+b") as library:
                library.seek(library.read(4096).index(b"\x14\0\0\0\3\0\0\0GNU\0") + 16)
                library.write(b"changed")
            self.assertEqual(self.value(1), "1 cold")

    def test_a_damaged_entry_is_a_miss(self) -> None:
        self.value(1)
        whole = {entry: entry.read_bytes() for entry in self.entries()}
        contents = list(whole.values())
        for damaged in (
            [data[: len(data) // 2] for data in contents],
            [data[:200] + bytes([data[200] ^ 1]) + data[201:] for data in contents],
            [b"" for _ in contents],
            contents[1:] + contents[:1],
        ):
            for entry, data in zip(whole, damaged, strict=True):
                entry.write_bytes(data)
            self.assertEqual([self.value(1), self.value(1)], ["1 cold", "1 warm"])

    def test_a_limit_on_file_size_does_not_end_the_process(self) -> None:
        done = subprocess.run(
            self.command("1", "", MODULE, "3"),
            env=self.env,
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
        self.assertEqual(done.stdout, b"3 cold ")

    def bad_disk(self, fault: str) -> dict[str, str]:
        return self.env | {
            "LD_PRELOAD": str(BUILD / "lib/libcache_bad_disk.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
            "SL_TEST_DISK": fault,
        }

    def test_a_full_or_read_only_home_loses_only_new_entries(self) -> None:
        usual = self.env
        for fault in ("full", "read-only"):
            with self.subTest(fault):
                self.env = usual
                self.env = bad = self.bad_disk(fault)
                self.assertEqual([self.value(1), self.value(1)], ["1 cold", "1 cold"])
                self.env = usual
                self.assertEqual(self.value(1), "1 cold")
                before = set(self.entries())
                self.env = bad
                self.assertEqual([self.value(1), self.value(2), self.value(2)], ["1 warm", "2 cold", "2 cold"])
                self.assertEqual(set(self.entries()), before)
                shutil.rmtree(self.cache.parent)

    def test_no_home(self) -> None:
        del self.env["HOME"]
        self.assertEqual([self.value(1), self.value(1)], ["1 cold", "1 cold"])
        self.assertEqual(list(self.home.iterdir()), [])

    def test_many_processes_after_one_was_killed_in_a_write(self) -> None:
        killed = subprocess.run(self.command("1", "", MODULE, "0"), env=self.bad_disk("kill"), capture_output=True)
        self.assertEqual(killed.returncode, -signal.SIGKILL)
        [draft] = self.entries()
        self.assertTrue(draft.suffix and draft.stat().st_size)
        values = [str(i % 4) for i in range(16)]
        with ThreadPoolExecutor(len(values)) as pool:
            results = list(pool.map(lambda value: self.probe("1", "", MODULE, value), values))
        self.assertEqual([result.split()[0] for result in results], values)
        self.assertEqual([self.probe("1", "", MODULE, value) for value in "03"], ["0 warm", "3 warm"])

    def test_it_is_bounded_and_keeps_what_is_used(self) -> None:
        self.env["SEALEVEL_CACHE"] = "1"
        source = "constant int table[20000] = {[0 ... 19999] = VALUE}; kernel void k(global int *p) { *p = table[*p]; }"
        self.value(100)
        (self.cache / "notes").write_text("not the driver's")
        for value in range(1, 9):
            self.assertEqual(self.value(value, source), f"{value} cold")
            self.assertEqual(self.value(100), "100 warm")
            self.assertLessEqual(sum(entry.stat().st_size for entry in self.entries()), MIB)
        self.assertEqual([self.value(8, source), self.value(1, source)], ["8 warm", "1 cold"])
        self.assertTrue((self.cache / "notes").exists())

    def test_it_is_private(self) -> None:
        self.value(1)
        self.assertEqual({path.stat().st_mode & 0o077 for path in (self.cache, *self.cache.iterdir())}, {0})
        self.cache.chmod(0o777)
        self.assertEqual(self.value(1), "1 cold")

    def test_where_it_is_and_doing_without(self) -> None:
        usual = self.env
        (self.home / "file").touch()
        for change in ({"SEALEVEL_CACHE": "off"}, {"HOME": ""}, {"HOME": str(self.home / "file")}):
            self.env = usual | change
            self.assertEqual([self.value(1), self.value(1)], ["1 cold", "1 cold"])
        self.env = usual | {"XDG_CACHE_HOME": str(self.home / "new/place")}
        self.assertEqual([self.value(1), self.value(1)], ["1 cold", "1 warm"])
        self.assertTrue((self.home / "new/place/sealevel").is_dir())
        self.assertFalse(self.cache.exists())


if __name__ == "__main__":
    unittest.main()
