"""`doctor` and `cache`."""

import re
import shutil
import unittest
from pathlib import Path

from user import BUILD, HAS_CURRENT_LOADER, UserTest


class Doctor(UserTest):
    def setUp(self) -> None:
        super().setUp()
        self.env["OPENCL_VENDOR_PATH"] = str(self.folder / "vendors")

    def finds(self, status: int, finding: str, fix: str) -> str:
        report = self.sealevel("doctor", status=status).stdout
        self.assertRegex(report, rf"(?m)^{'PROBLEM' if status else 'note'} .*{finding}.*\n +fix: .*{fix}")
        return report

    def stand_in(self, name: str, source: str) -> None:
        """Puts a library first on the library path."""
        self.call("clang-22", "-shared", "-nostdlib", self.write("stand_in.c", source), "-o", name)
        self.env["LD_LIBRARY_PATH"] = str(self.folder)

    @unittest.skipUnless(HAS_CURRENT_LOADER, "needs a current loader")
    def test_a_sound_machine(self) -> None:
        report = self.finds(0, "OpenCL +Sealevel is not registered", "sealevel register")
        self.assertRegex(report, r"(?m)^ok +devices .* is right$")
        self.assertNotRegex(self.sealevel("exec", self.program, "doctor").stdout, "Level Zero.*not|OpenCL.*not")

    def test_a_loader_too_old(self) -> None:
        self.copy_sealevel("no loader of its own")
        self.stand_in("libze_loader.so.1.2.3", "void zeInit(void) {}")
        (self.folder / "libze_loader.so.1").symlink_to("libze_loader.so.1.2.3")
        self.finds(1, "loader, 1.2.3, is too old", "libze1")

    def test_no_clang(self) -> None:
        self.env["PATH"] = str(self.folder)
        self.assertRegex(self.finds(1, "clang-22", "install"), r"ok +devices")

    def test_an_nvidia_driver_too_old(self) -> None:
        del self.env["SEALEVEL_DEVICES"]
        self.stand_in("libcuda.so.1", "")
        self.finds(1, "NVIDIA's driver is too old", "525")

    @unittest.skipIf(Path("/dev/nvidiactl").exists(), "there is an NVIDIA GPU")
    def test_no_nvidia_driver(self) -> None:
        self.env["SEALEVEL_DEVICES"] = "cuda"
        report = self.finds(1, "the demo failed: .*found no Level Zero", "listed above")
        self.assertRegex(report, r"(?m)^\w+ +NVIDIA +no NVIDIA")
        self.assertIn("SEALEVEL_DEVICES=cuda hides", report)

    def test_hidden_devices(self) -> None:
        self.env |= {"ZE_AFFINITY_MASK": "9", "CUDA_VISIBLE_DEVICES": "", "OCL_ICD_VENDORS": "other.so"}
        report = self.finds(1, "the demo failed", "listed above")
        for hider in ("ZE_AFFINITY_MASK=9", "CUDA_VISIBLE_DEVICES=", "OCL_ICD_VENDORS"):
            self.assertIn(f"{hider} hides", report)

    def test_a_registered_copy_that_is_gone(self) -> None:
        self.write("vendors/sealevel.icd", "/gone/libsealevel.so\n")
        self.finds(1, "/gone/libsealevel.so, which is gone", "sealevel register")

    def test_bad_settings(self) -> None:
        self.env |= {"SEALEVEL_THREAD": "2", "SEALEVEL_TUNE": "fast"}
        self.assertIn("SEALEVEL_TUNE takes on|off", self.finds(1, "SEALEVEL_THREAD is not a setting", "unset"))

    def test_a_cache_that_cannot_be_used(self) -> None:
        self.env["XDG_CACHE_HOME"] = "/proc/self"
        self.finds(1, "cannot write to /proc/self/sealevel", "XDG_CACHE_HOME")
        self.env["XDG_CACHE_HOME"] = str(self.folder)
        (self.folder / "sealevel").mkdir()
        (self.folder / "sealevel").chmod(0o777)
        self.finds(1, "another user can write", "XDG_CACHE_HOME")

    def test_a_damaged_installation(self) -> None:
        (self.copy_sealevel("damaged") / "lib/libsealevel-compiler.so").unlink()
        self.finds(1, "libsealevel-compiler.so", "again")


class Cache(UserTest):
    def survey(self, *options: str) -> dict[str, str]:
        return dict(re.findall(r"(\w+) +(.*)", self.sealevel("cache", *options).stdout))

    def test_counts_and_clears_only_its_own_entries(self) -> None:
        cache = self.folder / ".cache/sealevel"
        self.assertEqual(self.survey(), {"folder": str(cache), "entries": "0", "size": "0 bytes", "limit": "512 MiB"})
        self.assertFalse(cache.exists())
        self.sealevel("demo")
        shutil.copy(BUILD / "examples/matmul.spv", cache / "mine")
        entries = [path for path in cache.iterdir() if len(path.name) == 32]
        blocks = sum(-(-path.stat().st_size // 4096) for path in entries)
        self.assertGreater(len(entries), 0)
        self.assertEqual(
            [self.survey()[fact] for fact in ("entries", "size")], [str(len(entries)), f"{4 * blocks} KiB"]
        )

        self.env["SEALEVEL_CACHE"] = "off"
        self.assertEqual([self.survey("--clear")[fact] for fact in ("entries", "limit")], ["0", "off"])
        self.assertEqual([path for path in entries if path.exists()], [])
        self.assertTrue((cache / "mine").exists())

    def test_no_folder(self) -> None:
        del self.env["HOME"]
        self.refuses(1, "XDG_CACHE_HOME", "cache")


if __name__ == "__main__":
    unittest.main()
