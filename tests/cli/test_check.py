"""`sealevel check` on planted bugs and on correct programs. --all adds more producers and forms of the code."""

import json
import re
import signal
import sys
import unittest
from pathlib import Path
from typing import Any

from user import BUILD, ROOT, SEALEVEL, UserTest

KERNELS = ROOT / "tests/check"
OPENCL, LEVEL_ZERO = BUILD / "bin/check-opencl", BUILD / "bin/check-level-zero"
SOURCE_OPTIONS = f"-cl-std=CL3.0 -w -I{KERNELS}"
EVERYTHING = "--all" in sys.argv

Report = dict[str, Any]


def kernels_of(name: str) -> list[str]:
    return re.findall(r"^KERNEL\((\w+)\)", (KERNELS / name).read_text(), re.MULTILINE)


def planted(*, optimised: bool) -> dict[tuple[str, int], list[str]]:
    """The words behind each mark, by kernel and line."""
    marks, kernel = {}, ""
    for number, line in enumerate((KERNELS / "bugs.cl").read_text().splitlines(), 1):
        kernel = "".join(re.findall(r"^KERNEL\((\w+)\)", line)) or kernel
        if mark := re.search(r"// BUG (.*)" if optimised else r"// BUG0? (.*)", line):
            words = mark[1].split()
            marks[words[4] if len(words) > 4 else kernel, number] = words[:4]
    return marks


class CheckTest(UserTest):
    def spirv(self, name: str, level: str) -> Path:
        bitcode, module = self.folder / "kernels.bc", self.folder / "kernels.spv"
        flags = "-cl-std=CL2.0", "-w", "--target=spir64", "-emit-llvm", "-c", "-gline-tables-only", level
        self.call("clang-15", *flags, KERNELS / name, "-o", bitcode)
        self.call("llvm-spirv-15", bitcode, "-o", module)
        return module

    def check(self, *words: str | Path, status: int) -> list[Report]:
        self.done = self.sealevel("check", "--json", "found.json", *words, status=status)
        self.verdict = json.loads((self.folder / "found.json").read_text())
        reports: list[Report] = self.verdict["reports"]
        return reports


class Kernels(CheckTest):
    def finds_bugs(self, host: Path, code: Path, options: str, *, optimised: bool = False) -> None:
        marks = planted(optimised=optimised)
        kernels = sorted({kernel for kernel, _ in marks})
        reports = self.check("--", host, code, options, *kernels, status=1)
        self.assertEqual(self.verdict["exit_status"], 0, self.done.stderr)
        # A read that a narrow gang makes ahead of the write that it races with also finds nothing written.
        racy = {report["kernel"] for report in reports if report["kind"] == "race"}
        reports = [report for report in reports if report["kind"] != "uninitialized" or report["kernel"] not in racy]
        self.assertEqual({(report["kernel"], report["line"]) for report in reports}, set(marks))
        for report in reports:
            kind, access, argument, size = marks[report["kernel"], report["line"]]
            with self.subTest(report["kernel"]):
                self.assertEqual(report["kind"], kind)
                self.assertIn(Path(report["file"]).name, ("bugs.cl", "program.cl"))
                self.assertIn(access, (report["access"].split()[0], "?"))
                self.assertIn(argument, (str(report["argument"]).replace("None", "-"), "?"))
                self.assertIn(size, (str(report.get("size", "-")), "?"))

    def passes_correct(self, host: Path, code: Path, options: str) -> None:
        words: list[str | Path] = [host, code, options]
        words += [word for kernel in kernels_of("correct.cl") for word in (kernel, ":print")]
        self.assertEqual(self.check("--", *words, status=0), [])
        self.assertEqual(self.verdict["kernels_checked"], len(kernels_of("correct.cl")))
        self.assertEqual(self.done.stdout, self.sealevel("exec", "--", *words).stdout)

    def from_source(self, options: str) -> None:
        self.finds_bugs(OPENCL, KERNELS / "bugs.cl", f"{SOURCE_OPTIONS} {options}")
        self.passes_correct(OPENCL, KERNELS / "correct.cl", f"{SOURCE_OPTIONS} {options}")

    def from_spirv(self, host: Path, level: str) -> None:
        self.finds_bugs(host, self.spirv("bugs.cl", level), "", optimised=level != "-O0")
        self.passes_correct(host, self.spirv("correct.cl", level), "")

    def test_opencl_c(self) -> None:
        self.from_source("")

    def test_unoptimised_spirv(self) -> None:
        self.from_spirv(LEVEL_ZERO, "-O0")

    @unittest.skipUnless(EVERYTHING, "takes long")
    def test_optimised_spirv(self) -> None:
        self.from_spirv(OPENCL, "-O2")

    @unittest.skipUnless(EVERYTHING, "takes long")
    def test_built_for_debugging(self) -> None:
        self.from_source("-g -cl-opt-disable")

    @unittest.skipUnless(EVERYTHING, "takes long")
    def test_other_forms(self) -> None:
        for name, value in (("GANG", "1x1"), ("CPU_ISA", "sse2"), ("CPU_ISA", "avx2"), ("TUNE", "eager")):
            with self.subTest(value):
                self.env[f"SEALEVEL_{name}"] = value
                self.from_source("")
                del self.env[f"SEALEVEL_{name}"]


class Misuse(CheckTest):
    def plays(self, host: Path, code: Path, options: str, leaks: set[str]) -> list[Report]:
        harmless = ":wait", ":fork", ":release-early"
        self.assertEqual(self.check("--", host, code, options, *harmless, status=0), [])
        [early] = self.check("--", host, code, options, ":free-early", status=1)
        self.assertEqual((early["kind"], early["kernel"], early["argument"]), ("free-in-use", "fill", 5))
        wrong = ":unset", ":free-in-use", ":free-twice", ":copy", ":hang", ":leak", ":leak-objects", ":stale"
        reports = self.check("--", host, code, options, *wrong, status=1)
        self.assertEqual(self.verdict["exit_status"], 0, self.done.stderr)
        self.assertEqual(
            [(report["kind"], report["kernel"], report["argument"]) for report in reports[:6]],
            [
                ("unset-argument", "fill", 11),
                ("free-in-use", "fill", 5),
                ("invalid-free", None, None),
                ("use-after-free", None, None),
                ("out-of-bounds", None, None),
                ("deadlock", None, None),
            ],
        )
        self.assertEqual({f"{report['count']} {report['type']}" for report in reports[-3:]}, leaks)
        self.assertEqual(sorted(report["bytes"] for report in reports[-3:]), [0, 0, 2 * 512])
        return reports[6:-3]

    def test_opencl(self) -> None:
        leaks = {"2 SVM or USM allocation", "1 cl_event", "1 cl_mem"}
        stale = self.plays(OPENCL, KERNELS / "correct.cl", SOURCE_OPTIONS, leaks)
        self.assertEqual([(r["kind"], r["argument"]) for r in stale], [("use-after-free", 0), ("use-after-free", None)])
        [overrun] = self.check("--", OPENCL, KERNELS / "correct.cl", SOURCE_OPTIONS, ":overrun", status=1)
        self.assertIn("takes 512 bytes at offset 4 of a buffer of 512 bytes", overrun["message"])

    def test_level_zero(self) -> None:
        leaks = {"2 Level Zero allocation", "1 ze_event_handle_t", "1 ze_kernel_handle_t"}
        stale = self.plays(LEVEL_ZERO, self.spirv("correct.cl", "-O0"), "", leaks)
        self.assertEqual([report["kind"] for report in stale], ["use-after-free"])

    def test_virtual_memory(self) -> None:
        host = "--", LEVEL_ZERO, self.spirv("correct.cl", "-O0"), ""
        self.assertEqual(self.check(*host, ":virtual-mapped-late", ":virtual-joined", status=0), [])
        reports = self.check(*host, ":virtual-read-only", ":virtual-overrun", ":virtual-unmapped", status=1)
        self.assertEqual(self.verdict["exit_status"], 0, self.done.stderr)
        self.assertEqual(
            [(report["kind"], report["argument"], report["count"]) for report in reports],
            [("read-only", 0, 128), ("out-of-bounds", 0, 1), ("wild-pointer", 0, 128)],
        )


class Reports(CheckTest):
    bugs = OPENCL, KERNELS / "bugs.cl", SOURCE_OPTIONS

    def test_folds_repeats_over_launches_and_processes(self) -> None:
        twice = "sh", "-c", '"$@" && "$@"', "sh"
        [report] = self.check("--", *twice, *self.bugs, "interior_pointer", "interior_pointer", status=1)
        self.assertEqual(report["count"], 4 * 64)
        self.assertEqual(report["work_item"], {"global": [64, 0, 0], "local": [0, 0, 0], "group": [1, 0, 0]})
        self.assertEqual((report["name"], report["offset"], report["bytes"]), ("middle", 512, 4))
        self.assertIn(f"program.cl:{report['line']}:16: out-of-bounds (write) in kernel interior_p", self.done.stderr)
        self.assertIn("writes 4 bytes at offset 512 of argument 5 (middle), an allocation of 512", self.done.stderr)

    def test_a_bad_read_gives_zero_and_the_rest_goes_on(self) -> None:
        self.check("--", *self.bugs, "read_before_start", ":print", status=1)
        self.assertEqual(self.done.stdout.split(), [str(max(i - 1, 0)) for i in range(128)])

    def test_tells_of_both_sides_callers_and_arrivals(self) -> None:
        self.env["SEALEVEL_GANG"] = "16x1"
        kernels = "read_after_write", "generic_pointer", "return_before_barrier", "half_written"
        race, call, barrier, unwritten = self.check("--", *self.bugs, *kernels, status=1)
        self.assertEqual((race["other"]["line"], race["other"]["access"]), (race["line"] - 1, "write"))
        self.assertEqual((race["work_item"]["local"][0], race["other"]["work_item"]["local"][0]), (0, 1))
        self.assertEqual([frame["line"] - call["line"] for frame in call["stack"]], [0, 3])
        self.assertEqual((barrier["arrived"], barrier["expected"], barrier["work_item"]["group"][0]), (61, 64, 1))
        self.assertEqual(unwritten["name"], "part")

    def test_uneven_groups_and_offsets(self) -> None:
        [report] = self.check("--", OPENCL, KERNELS / "correct.cl", SOURCE_OPTIONS, ":uneven", status=1)
        self.assertEqual((report["count"], report["work_item"]["global"]), (15, [10, 20, 0]))

    def test_the_manual_shows_what_happens(self) -> None:
        manual = (ROOT / "docs/checking.md").read_text()
        self.write("blur.cl", re.findall(r"```c\n(.*?)```", manual, re.DOTALL)[0])
        [(command, shown)] = re.findall(
            r"\$ sealevel (check -- sealevel .*?)\n.*?\n\.\.\.\n(.*?)```", manual, re.DOTALL
        )
        self.env["SEALEVEL_GANG"] = "16x1"
        done = self.sealevel(*(SEALEVEL if word == "sealevel" else word for word in command.split()), status=1)
        self.assertIn(shown, done.stderr)

    def test_statuses(self) -> None:
        self.assertEqual(
            self.check("--ignore", "leak,race", "--", *self.bugs, "different_values", ":leak", status=0), []
        )
        self.assertEqual(self.check("--", *self.bugs, ":fail", status=7), [])
        [report] = self.check("--", *self.bugs, "write_past_end", ":crash", status=-signal.SIGABRT)
        self.assertEqual(report["kind"], "out-of-bounds")
        self.assertIn("no kernel was launched", self.sealevel("check", "--", "true").stderr)
        self.refuses(2, "'races' is not a kind of report", "check", "--ignore", "races", "--", "true")


if __name__ == "__main__":
    unittest.main(argv=[word for word in sys.argv if word != "--all"])
