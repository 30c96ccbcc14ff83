"""Installing, packages and registration. Each test has a root folder of its own, and leaves the system alone."""

import os
import re
import shutil
import unittest
from pathlib import Path

from user import BUILD, DRIVER, EXAMPLE, MATMUL, RIGHT, ROOT, SEALEVEL, UserTest

ICD = "etc/OpenCL/vendors/sealevel.icd"


class RootTest(UserTest):
    def setUp(self) -> None:
        super().setUp()
        self.root = self.folder / "a root"
        self.root.mkdir()

    def contents(self) -> list[str]:
        return sorted(str(path.relative_to(self.root)) for path in self.root.rglob("*"))


class Register(RootTest):
    def register(self, status: int = 0) -> str:
        return self.sealevel("register", "--level-zero", "--root", self.root, status=status).stderr

    def link(self) -> Path:
        (link,) = self.root.rglob("libze_*")
        return link

    def intel_driver(self, name: str) -> None:
        """A driver that is not Sealevel's by its file name, ahead of the registered one on the library path."""
        folder = self.folder / "intel"
        if not folder.exists():
            folder.mkdir()
            (folder / "libsealevel-compiler.so").symlink_to(BUILD / "lib/libsealevel-compiler.so")
        shutil.copy(DRIVER, folder / name)
        self.env["LD_LIBRARY_PATH"] = ":".join(filter(None, (str(folder), self.env.get("LD_LIBRARY_PATH"))))

    def devices(self, *words: str | Path) -> int:
        return self.call(*words, EXAMPLE, MATMUL).stdout.count(RIGHT)

    def test_level_zero_is_only_on_request(self) -> None:
        self.addCleanup(os.umask, os.umask(0o077))
        self.sealevel("register", "--root", self.root)
        self.assertEqual(self.contents(), ["etc", "etc/OpenCL", "etc/OpenCL/vendors", ICD])
        self.assertEqual((self.root / ICD).read_text(), f"{DRIVER}\n")
        self.assertEqual([(self.root / name).stat().st_mode & 0o777 for name in self.contents()], [0o755] * 3 + [0o644])

    def test_each_device_shows_once_and_intel_always_wins(self) -> None:
        self.register()
        self.register()
        link = self.link()
        self.env["LD_LIBRARY_PATH"] = str(link.parent)
        self.assertEqual((self.devices(), self.devices(SEALEVEL, "exec")), (1, 1))
        self.intel_driver("libze_intel_gpu.so.1")
        self.assertEqual((self.devices(), self.devices(SEALEVEL, "exec")), (2, 2))
        self.intel_driver(link.name)
        self.assertEqual((self.devices(), self.devices(SEALEVEL, "exec")), (2, 3))

    def test_takes_no_name_that_is_in_use(self) -> None:
        self.intel_driver("libze_intel_gpu_legacy1.so.1")
        self.intel_driver("libze_intel_vpu.so.1")
        self.assertIn("hold every name", self.register(status=1))
        self.assertEqual(list(self.root.rglob("libze_*")), [])

    def test_never_touches_the_files_of_others(self) -> None:
        self.register()
        for path in (self.link(), self.root / ICD):
            path.unlink()
            path.write_text("theirs.so\n")
            self.assertIn(f"{path} belongs to something else", self.register(status=1))
        self.sealevel("unregister", "--root", self.root)
        self.assertEqual([path.read_text() for path in (self.link(), self.root / ICD)], ["theirs.so\n"] * 2)

    def test_another_copy_is_replaced_only_when_it_is_gone(self) -> None:
        self.write(f"a root/{ICD}", "/opt/libsealevel.so\n")
        other = self.folder / self.write("a root/opt/libsealevel.so", "")
        self.assertIn("another copy", self.register(status=1))
        other.unlink()
        self.register()

    def test_unregistering_leaves_no_file(self) -> None:
        self.register()
        (self.link().parent / "libsealevel.so").symlink_to(self.link().name)  # As ldconfig does.
        self.sealevel("unregister", "--root", self.root)
        self.assertEqual([name for name in self.contents() if "." in name or "OpenCL" in name], [])

    def test_exec_prefers_its_own_copy(self) -> None:
        self.sealevel("register", "--root", self.root)
        self.env["OPENCL_VENDOR_PATH"] = str((self.root / ICD).parent)
        copy = self.copy_sealevel("copy")
        vendors = Path(self.sealevel("exec", "printenv", "OCL_ICD_VENDORS").stdout.strip())
        self.assertEqual([path.read_text() for path in vendors.iterdir()], [f"{copy}/lib/libsealevel.so\n"])


class Install(RootTest):
    def install(self, prefix: str, status: int = 0) -> str:
        self.env |= {"DESTDIR": str(self.root), "PREFIX": prefix}
        return self.call(ROOT / "packaging/install", BUILD, status=status).stderr

    def test_installs_twice_and_leaves_only_what_others_put_there(self) -> None:
        self.write("a root/usr/local/bin/theirs", "")
        self.write("a root/etc/OpenCL/vendors/theirs.icd", "")
        before = self.contents()
        self.install("/usr/local")
        self.install("/usr/local")
        self.assertEqual((self.root / ICD).read_text(), "/usr/local/lib/sealevel/lib/libsealevel.so\n")
        self.assertIn(RIGHT, self.call(self.root / "usr/local/bin/sealevel", "demo").stdout)
        self.assertTrue((self.root / "usr/local/include/sealevel/zet_intel_gpu_metric.h").exists())
        self.assertEqual(len(list(self.root.glob("usr/local/lib/sealevel/examples/*"))), 3)
        for page in self.root.glob("usr/local/share/doc/**/*.md"):
            links = re.findall(r"\]\((?!http)([^#)]+)", page.read_text())
            self.assertEqual([link for link in links if not (page.parent / link).exists()], [])
        self.assertIn("__jit_debug_descriptor", self.call("nm", self.root / "usr/local/lib/libsealevel.so").stdout)
        self.call("make", "-C", ROOT, "uninstall")
        self.assertEqual(self.contents(), before)

    def test_a_prefix_of_ones_own_is_not_registered(self) -> None:
        self.install("/home/me/é")
        self.assertEqual([path.name for path in self.root.iterdir()], ["home"])
        self.call("make", "-C", ROOT, "uninstall")
        self.assertEqual(self.contents(), [])
        self.assertIn("not installed", self.call("make", "-C", ROOT, "uninstall", status=2).stderr)

    def test_overwrites_nothing(self) -> None:
        self.write("a root/usr/bin/sealevel", "theirs")
        self.assertIn("usr/bin/sealevel is in the way", self.install("/usr", status=1))
        self.assertIn("absolute", self.install("usr", status=1))
        self.assertEqual(self.contents(), ["usr", "usr/bin", "usr/bin/sealevel"])

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
    def test_packages(self) -> None:
        tarball, deb = self.call(ROOT / "packaging/package", BUILD, "packages").stdout.splitlines()
        self.assertRegex(self.call("dpkg-deb", "--field", deb, "Depends").stdout, r"libc6 \(>=.*libze1")
        self.assertIn("ldconfig", self.call("dpkg-deb", "--info", deb, "triggers").stdout)
        self.call("dpkg-deb", "--extract", deb, self.root)
        self.assertEqual((self.root / ICD).read_text(), "/usr/lib/sealevel/lib/libsealevel.so\n")
        self.assertIn(RIGHT, self.call(self.root / "usr/bin/sealevel", "demo").stdout)

        self.call("tar", "--extract", "--file", tarball, "--one-top-level=moved here", "--strip-components=1")
        self.program = self.folder / "moved here/bin/sealevel"
        self.assertIn(RIGHT, self.sealevel("demo").stdout)
        for program in (self.folder / "moved here/lib/sealevel").glob("[bl]i[nb]/*[!r]"):
            self.assertNotRegex(self.call("readelf", "--dynamic", program).stdout, r"PATH.*[\[:]/")


class Described(UserTest):
    SHARE = BUILD / "packaging/share"

    def complete(self, *words: str) -> list[str]:
        script = (
            'source "$0"; _command_offset() { COMPREPLY=("program at $1"); };'
            'COMP_WORDS=(sealevel "$@"); COMP_CWORD=$#; _sealevel; printf "%s\\n" "${COMPREPLY[@]}"'
        )
        path = self.SHARE / "bash-completion/completions/sealevel"
        return self.call("bash", "-c", script, path, *words).stdout.strip().splitlines()

    def test_the_man_page_and_completion_have_all_that_help_has(self) -> None:
        page = (self.SHARE / "man/man1/sealevel.1").read_text().replace(r"\-", "-")
        commands = re.findall(r"(?m)^  ([a-z]+) ", self.sealevel("--help").stdout)
        self.assertEqual(self.complete("")[: len(commands)], commands)
        for command in commands:
            options = re.findall(r"(?m)^  (?:-., |    )(--[\w-]+)", self.sealevel(command, "--help").stdout)
            self.assertEqual(self.complete(command, "--"), options)
            section = page.split(f".SS \\&sealevel {command} ")[1].split(".SS")[0]
            self.assertEqual(re.findall(r"\\fB.*?(--[\w-]+)", section), options[:-3])
        settings = re.findall(r"(?m)^\| `(SEALEVEL_\w+)", (ROOT / "docs/settings.md").read_text())
        self.assertCountEqual(re.findall(r"(?m)^\.B (SEALEVEL_\w+)", page), settings)

    def test_completion_hands_over_to_the_program(self) -> None:
        self.assertEqual(self.complete("exec", "--", "ls", "--co"), ["program at 3"])
        self.assertEqual(self.complete("check", "-i", "leak", "--", "ls"), ["program at 5"])
        self.assertEqual(self.complete("run", "sax"), [])

    def test_other_shells_know_which_options_take_the_next_word(self) -> None:
        self.assertRegex((self.SHARE / "zsh/site-functions/_sealevel").read_text(), r"(?m)^check\) .*'\*-i\+\[")
        fish = (self.SHARE / "fish/vendor_completions.d/sealevel.fish").read_text()
        self.assertRegex(fish, r"from check' .*--fcs-skip=2 -i --ignore ")


if __name__ == "__main__":
    unittest.main()
