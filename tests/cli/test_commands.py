"""Help, `devices`, `exec` and `env`."""

import os
import re
import shutil
import sys
import unittest
from pathlib import Path

from user import BUILD, DRIVER, EXAMPLE, HAS_CURRENT_LOADER, MATMUL, RIGHT, ROOT, SAXPY, SEALEVEL, UserTest


class Help(UserTest):
    def test_every_command_is_listed_and_has_help(self) -> None:
        overview = self.sealevel("--help").stdout
        commands = re.findall(r"(?m)^  ([a-z]+) ", overview)
        manual = re.findall(r"(?m)^\| `.*?\|", (ROOT / "docs/cli.md").read_text().split("\n## ")[0])
        self.assertEqual(commands, re.findall(r"`([a-z]+)", "".join(manual)))
        self.assertNotRegex(overview, r".{80}")
        for command in commands:
            text = self.sealevel(command, "--help").stdout
            self.assertIn(f"Usage: sealevel {command} ", text)
            self.assertNotRegex(text, r".{80}")

    def test_version(self) -> None:
        self.assertRegex(self.sealevel("--version").stdout, r"^sealevel \d+\.\d+\.\d+\n$")

    def test_misuse(self) -> None:
        self.refuses(2, "Commands:")
        self.refuses(2, "'launch' is not a command", "launch")
        self.refuses(2, "--loud", "devices", "--loud")
        self.refuses(2, "Too many arguments", "env", "extra")

    def test_output_that_is_lost_is_an_error(self) -> None:
        done = self.call("sh", "-c", '"$0" env >/dev/full', SEALEVEL, status=1)
        self.assertIn("cannot write the output", done.stderr)


class Devices(UserTest):
    def test_lists_what_the_driver_reports(self) -> None:
        self.env |= {"SEALEVEL_THREADS": "3", "SEALEVEL_ZE_CPU_TYPE": "cpu", "SEALEVEL_VENDOR_ID": "0x1234"}
        listing = self.sealevel("devices").stdout
        self.assertRegex(listing, r"^0: \S")
        self.assertRegex(listing, r"compute units +3,")
        self.assertIn("CPU, vendor 0x1234", listing)
        self.assertIn("SPIR-V 1.6", listing)

    def test_measures_bandwidth_once_and_only_when_asked(self) -> None:
        self.env["SEALEVEL_LOG"] = "info"
        self.assertNotIn("measured", self.sealevel("exec", EXAMPLE, MATMUL).stderr)
        first, second = self.sealevel("devices"), self.sealevel("devices", "--measure")
        self.assertIn("measured", first.stderr)
        self.assertNotIn("measured", second.stderr)
        (reported,) = re.findall(r"copies +[1-9]\d* GB/s", first.stdout)
        self.assertRegex(second.stdout, reported + r" \([\d.]+ GB/s measured now\)")

    @unittest.skipIf(Path("/dev/nvidiactl").exists(), "there is an NVIDIA GPU")
    def test_says_when_a_filter_leaves_none(self) -> None:
        self.env["SEALEVEL_DEVICES"] = "cuda"
        self.refuses(1, "no device of the kind 'cuda'", "devices")


class Exec(UserTest):
    def variable(self, name: str) -> str:
        return self.sealevel("exec", "--", "printenv", name).stdout.removesuffix("\n")

    def test_runs_an_unmodified_program(self) -> None:
        self.assertEqual(self.sealevel("exec", "--", EXAMPLE, MATMUL).stdout.count(RIGHT), 1)

    def test_passes_arguments_and_status_through(self) -> None:
        done = self.sealevel("exec", "sh", "-c", 'printf "[%s]" "$@"; exit 7', "sh", "--help", "a b", "", status=7)
        self.assertEqual(done.stdout, "[--help][a b][]")

    def test_programs_that_cannot_run(self) -> None:
        self.refuses(2, "name a program", "exec", "--")
        self.refuses(127, "no-such-program", "exec", "--", "no-such-program")
        self.refuses(126, "Permission denied", "exec", "--", "./" + self.write("plain", ""))

    def test_an_installed_intel_driver_stays_visible(self) -> None:
        shutil.copy(DRIVER, self.folder / "libze_intel_gpu.so.1")
        (self.folder / "libsealevel-compiler.so").symlink_to(BUILD / "lib/libsealevel-compiler.so")
        self.env["LD_LIBRARY_PATH"] = str(self.folder)
        self.assertEqual(self.call(EXAMPLE, MATMUL).stdout.count(RIGHT), 1)
        self.assertEqual(self.sealevel("exec", "--", EXAMPLE, MATMUL).stdout.count(RIGHT), 2)

    def test_keeps_what_the_user_had_set(self) -> None:
        self.assertEqual(self.variable("SYCL_DEVICE_ALLOWLIST"), "")
        self.env |= {"ZE_ENABLE_ALT_DRIVERS": "a.so,b.so", "SYCL_DEVICE_ALLOWLIST": "x:y", "LD_LIBRARY_PATH": "/mine"}
        self.assertEqual(self.variable("ZE_ENABLE_ALT_DRIVERS"), f"{DRIVER},a.so,b.so")
        self.assertEqual(self.variable("SYCL_DEVICE_ALLOWLIST"), "x:y")
        self.assertEqual(self.variable("LD_LIBRARY_PATH").split(":")[-1], "/mine")

    def opencl_platforms(self) -> list[str]:
        script = (
            "import ctypes as c; cl = c.CDLL('libOpenCL.so.1'); ids = (c.c_void_p * 16)(); name = (c.c_char * 256)()\n"
            "cl.clGetPlatformIDs(16, ids, None)\n"
            "for p in filter(None, ids):\n"
            "    cl.clGetPlatformInfo(c.c_void_p(p), 0x902, 256, name, None); print(name.value.decode())"
        )
        return sorted(self.sealevel("exec", "--", sys.executable, "-c", script).stdout.splitlines())

    def test_other_opencl_platforms_stay_visible(self) -> None:
        self.assertIn("Sealevel", self.opencl_platforms())
        other = str(BUILD / "lib/libcl_other_platform.so")
        icd = self.write("vendors/other.icd", other + "\n")
        for vendors in ("vendors", icd, other):
            self.env["OCL_ICD_VENDORS"] = vendors
            self.assertEqual(self.opencl_platforms(), ["Other", "Sealevel"])
        self.env |= {"HOME": str(self.folder / icd), "TMPDIR": str(self.folder)}
        self.assertEqual(self.opencl_platforms(), ["Other", "Sealevel"])

    def test_no_drivers_are_taken_from_a_folder_that_others_can_change(self) -> None:
        self.env["TMPDIR"] = str(self.folder)
        usual = Path(self.variable("OCL_ICD_VENDORS"))
        self.assertEqual(Path(self.variable("OCL_ICD_VENDORS")), usual)
        usual.parent.chmod(0o777)
        self.assertEqual(Path(self.variable("OCL_ICD_VENDORS")).parent, self.folder)

    @unittest.skipIf(os.geteuid(), "needs root")
    def test_sudo_leaves_nothing_in_the_home_of_its_caller(self) -> None:
        home = self.folder / "home"
        home.mkdir()
        os.chown(home, 1234, 1234)
        self.env |= {"HOME": str(home), "SUDO_UID": "1234", "TMPDIR": str(self.folder)}
        self.assertIn("Sealevel", self.opencl_platforms())
        self.assertEqual(list(home.iterdir()), [])

    def test_nesting_changes_nothing(self) -> None:
        once = self.sealevel("exec", "--", "env").stdout
        self.assertEqual(self.sealevel("exec", "--", SEALEVEL, "exec", "--", "env").stdout, once)

    @unittest.skipUnless(HAS_CURRENT_LOADER, "needs a current loader")
    def test_a_loader_opened_by_name_is_current_and_brings_no_other_library(self) -> None:
        script = (
            "import ctypes as c; count = c.c_uint32(); desc = (c.c_uint64 * 3)(0x20021, 0, 1);"
            "result = c.CDLL('libze_loader.so.1').zeInitDrivers(c.byref(count), None, desc); print(result, count.value)"
        )
        self.assertEqual(self.sealevel("exec", "--", sys.executable, "-c", script).stdout, "0 1\n")
        self.assertEqual([p.name for p in (BUILD / "lib/loader").iterdir() if not p.name.startswith("libze_")], [])

    @unittest.skipUnless(HAS_CURRENT_LOADER, "needs a current loader")
    def test_only_an_older_loader_is_overridden(self) -> None:
        for release, overridden in (("1.9.4", True), ("1.100.0", False)):
            folder = self.folder / release
            folder.mkdir()
            shutil.copy(BUILD / "lib/loader/libze_loader.so.1", folder / f"libze_loader.so.{release}")
            (folder / "libze_loader.so.1").symlink_to(f"libze_loader.so.{release}")
            self.env["LD_LIBRARY_PATH"] = str(folder)
            self.assertEqual(self.variable("LD_LIBRARY_PATH"), f"{BUILD}/lib/loader:" * overridden + str(folder))


class Moved(UserTest):
    def test_env_suits_a_shell_whatever_the_path(self) -> None:
        root = self.copy_sealevel("it's $HOME é")
        script = 'eval "$("$0" env)"; printenv ZE_ENABLE_ALT_DRIVERS SYCL_DEVICE_ALLOWLIST'
        drivers, allowed = self.call("sh", "-c", script, self.program).stdout.splitlines()
        self.assertEqual((drivers.split(",")[0], allowed), (f"{root}/lib/libsealevel.so", ""))

    def test_runs_through_a_link_and_the_system_loader(self) -> None:
        root = self.copy_sealevel("elsewhere")
        self.program = self.folder / "link"
        self.program.symlink_to(root / "bin/sealevel")
        done = self.sealevel("run", SAXPY, "-g", "2", "float=1,1", "float=2,4", "float=0.5")
        self.assertEqual(done.stdout, "y = 2 3\n")
        self.assertEqual(self.sealevel("exec", root / "bin/example-matmul", MATMUL).stdout.count(RIGHT), 1)

    def test_a_path_that_the_loader_would_split(self) -> None:
        self.copy_sealevel("a,b")
        self.refuses(1, "would split this path", "env")

    def test_a_missing_or_broken_driver(self) -> None:
        driver = self.copy_sealevel("elsewhere") / "lib/libsealevel.so"
        driver.write_text("not a library")
        self.refuses(1, "cannot load the driver", "devices")
        driver.unlink()
        self.refuses(1, f"cannot read the driver, {driver}", "exec", "true")


if __name__ == "__main__":
    unittest.main()
