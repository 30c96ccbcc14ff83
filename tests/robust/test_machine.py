"""Other users, privileged programs, and machines that lack things."""

import os
import shutil
import stat
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SL_BUILD", ROOT / "build")).resolve()
MODULE = str(ROOT / "tests/opencl_c/format-1-spirv.bin")
PROBE = [str(BUILD / "core/cache-probe"), "1", "", MODULE, "5"]
NOBODY = 65534
as_root = unittest.skipUnless(os.geteuid() == 0, "only root can give files away")


class MachineTest(unittest.TestCase):
    def setUp(self) -> None:
        self.home = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.home / ".cache/sealevel"
        self.env = {"HOME": str(self.home), "PATH": "/nowhere", "SEALEVEL_DEVICES": "cpu", "SL_TEST_CACHE": "1"}

    def output(self, *command: str | Path, **variables: str) -> str:
        done = subprocess.run(command, env=self.env | variables, stdout=subprocess.PIPE, text=True, check=True)
        return done.stdout.strip()

    def test_the_libraries_export_entry_points_only(self) -> None:
        for library, pattern in ("sealevel", "(ze|cl)[a-z]*[A-Z]"), ("sealevel-compiler", "sealevel_compiler$"):
            table = self.output("/usr/bin/nm", "-Dj", "--defined-only", BUILD / f"lib/lib{library}.so")
            for symbol in table.splitlines():
                self.assertRegex(symbol, "^" + pattern)

    def test_no_thread_allocates_at_its_first_use_of_a_variable(self) -> None:
        """glibc would end the process if that failed. The reserve that takes its place is for all libraries."""
        listing = self.output("/usr/bin/readelf", "-W", "--segments", "--dyn-syms", BUILD / "lib/libsealevel.so")
        self.assertNotIn("__tls_get_addr", listing)
        segment = next(line.split() for line in listing.splitlines() if line.startswith("  TLS "))
        self.assertLessEqual(int(segment[5], 16), 64)

    def test_spirv_needs_no_tool_and_the_compiler_runs_apart(self) -> None:
        done = subprocess.run(PROBE, env=self.env | {"SEALEVEL_LOG": "info"}, capture_output=True, text=True)
        self.assertEqual(done.stdout, "5 cold ")
        self.assertNotIn("in this process", done.stderr)

    def test_a_home_without_the_right_to_execute(self) -> None:
        script = '/bin/mount -t tmpfs -o noexec none ~; "$@"; "$@"'
        mount = ["/usr/bin/unshare", "--mount", "/bin/sh", "-ec", script, ""]
        if subprocess.run([*mount, "/bin/true"], env=self.env, capture_output=True).returncode:
            self.skipTest("this user cannot mount")
        self.assertEqual(self.output(*mount, *PROBE), "5 cold 5 warm")

    def test_code_follows_the_features_that_are_usable(self) -> None:
        for hidden, absent in ("AVX512BW", "AVX-512"), ("FMA", "AVX"):
            self.env["GLIBC_TUNABLES"] = f"glibc.cpu.hwcaps=-{hidden}"
            self.assertNotIn(absent, self.output(BUILD / "bin/sealevel", "devices"))
            self.assertEqual(self.output(*PROBE, SEALEVEL_CACHE="off"), "5 cold")

    @as_root
    def test_good_entries_of_another_user_are_not_used(self) -> None:
        self.assertEqual([self.output(*PROBE), self.output(*PROBE)], ["5 cold", "5 warm"])
        for entry in self.cache.iterdir():
            os.chown(entry, NOBODY, NOBODY)
        self.assertEqual([self.output(*PROBE), self.output(*PROBE)], ["5 cold", "5 warm"])
        for entry in self.cache.iterdir():
            entry.chmod(0o666)
        self.assertEqual(self.output(*PROBE), "5 cold")
        os.chown(self.cache, NOBODY, NOBODY)
        self.assertEqual([self.output(*PROBE), self.output(*PROBE)], ["5 cold", "5 cold"])

    @as_root
    def test_sudo_leaves_nothing_in_the_home_of_its_caller(self) -> None:
        os.chown(self.home, NOBODY, NOBODY)
        self.assertEqual((self.output(*PROBE, SUDO_UID=str(NOBODY)), list(self.home.iterdir())), ("5 cold", []))
        self.assertEqual([self.output(*PROBE), self.output(*PROBE)], ["5 cold", "5 warm"])

    @as_root
    def test_only_a_link_of_ones_own_is_followed(self) -> None:
        elsewhere = self.home / "elsewhere"
        elsewhere.mkdir(0o700)
        self.cache.parent.mkdir()
        self.cache.symlink_to(elsewhere)
        os.lchown(self.cache, NOBODY, NOBODY)
        self.assertEqual((self.output(*PROBE), list(elsewhere.iterdir())), ("5 cold", []))
        os.lchown(self.cache, 0, 0)
        self.assertEqual([self.output(*PROBE), self.output(*PROBE)], ["5 cold", "5 warm"])

    @as_root
    def test_a_privileged_program_ignores_the_environment(self) -> None:
        """The system marks it as it does one that is setuid, and this way it can still read the build tree."""
        program = Path(shutil.copy(BUILD / "bin/robust-privileged", self.home))
        command = (program, BUILD / "lib/libsealevel.so", MODULE)
        self.assertEqual(self.output(*command, SEALEVEL_THREADS="777"), "0 777 0")
        shutil.rmtree(self.cache)
        os.chown(program, 0, NOBODY)
        program.chmod(0o750 | stat.S_ISGID)
        privileged, units, code = self.output(*command, SEALEVEL_THREADS="777").split()
        if privileged == "0":
            self.skipTest("the folder is mounted nosuid")
        self.assertEqual((units == "777", code, self.cache.exists()), (False, "0", False))


if __name__ == "__main__":
    unittest.main()
