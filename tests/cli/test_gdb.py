"""Drives gdb, in batch mode, through tests/debugger/sums.cl as each door builds it."""

import re
import shutil
import unittest
from pathlib import Path

from user import BUILD, ROOT, UserTest

SOURCE = ROOT / "tests/debugger/sums.cl"
OPENCL, LEVEL_ZERO = BUILD / "bin/debugger-opencl", BUILD / "bin/debugger-level-zero"
SETTINGS = ("set breakpoint pending on", "set debuginfod enabled off", "handle SIGCONT SIGSTOP nostop noprint")

# Each command, and what its answer must hold. Work-item 13 is number 5 of the second group.
SESSION = (
    ("break sums", ""),
    ("run", r"sums \(out=0x\w+, bias=1\) at \S*{file}:11\n11\s+int lane = get_local_id\(0\);"),
    ("continue", r"{file}:11"),
    ("print __global_id", r"= {{1, 0, 0}}"),
    ("delete", ""),
    ("break {file}:14 if __global_id[0] == 13", ""),
    ("continue", r"{file}:14"),
    ("info locals", r"lane = 5\nlimits = {{low = 0, high = 100}}\nspread = {{5, 0.5, 2, 3}}"),
    ("step", r"weigh \(value=14, limits=...\) at \S*{file}:5"),
    ("backtrace", r"#1 .* in sums \(out=0x\w+, bias=1\) at \S*{file}:14"),
    ("next", r"6\s+return clamp"),
    ("print weighed + limits.high + weights[1] + __group_id[0]", r"= 148\n"),
    ("finish", r"Value returned is \$\d+ = 42"),
    ("next", r"15\s+barrier"),
    ("step", r"16\s+int total"),
    ("print __local_id", r"= {{5, 0, 0}}"),
    ("print tile", r"= {{45, 30, 55, 36, 65, 42, 75, 48}}"),
    ("break 19 if __global_id[0] == 31", ""),
    ("continue", r"{file}:19"),
    ("print out[13]", r"= 273\n"),
    ("set variable total = total + 1000", ""),
    ("continue", r"(?s)result 1748\n.*exited normally"),
)


class GdbTest(UserTest):
    def setUp(self) -> None:
        super().setUp()
        self.env["TMPDIR"] = str(self.folder)
        self.env["ASAN_OPTIONS"] = "detect_leaks=0"  # The search for leaks cannot run under a debugger.

    def gdb(self, commands: list[str], *program: str | Path) -> list[str]:
        """Gives the answer to each command."""
        script = [*SETTINGS, *(line for command in commands for line in ("echo @@", command))]
        words = ["gdb", "-q", "-nx", "-batch", "-x", self.write("script", "\n".join(script)), "--args"]
        return self.sealevel("exec", "--", *words, *program).stdout.split("@@")[1:]

    def steps_through(self, file: str, *program: str | Path) -> None:
        answers = self.gdb([command.format(file=file) for command, _ in SESSION], *program)
        for (command, expected), answer in zip(SESSION, answers, strict=True):
            self.assertRegex(answer, expected.format(file=re.escape(file)) or "^", command)

    def spirv(self, level: str, version: str) -> Path:
        self.call("clang-15", "--target=spir64", level, "-g", "-emit-llvm", "-c", SOURCE, "-o", "sums.bc")
        self.call("llvm-spirv-15", f"--spirv-debug-info-version={version}", "sums.bc", "-o", "sums.spv")
        return self.folder / "sums.spv"

    def test_a_string_also_from_the_cache_and_from_a_stored_binary(self) -> None:
        self.steps_through("program.cl", OPENCL, SOURCE, "-g -cl-opt-disable", "saved.bin")
        self.env["SEALEVEL_LOG"] = "info"
        self.assertNotIn("compiled", self.sealevel("exec", "--", OPENCL, SOURCE, "-g -cl-opt-disable").stderr)
        for program in ((SOURCE, "-g -cl-opt-disable"), (self.folder / "saved.bin", "")):
            shutil.rmtree(next(self.folder.glob("sealevel-*")))
            self.steps_through("program.cl", OPENCL, *program)

    def test_a_string_may_name_its_file(self) -> None:
        shutil.copy(SOURCE, self.folder / "mine.cl")
        for text in ('#line 1 "mine.cl"\n' + SOURCE.read_text(), '#include "mine.cl"'):
            self.steps_through("mine.cl", OPENCL, self.folder / self.write("given.cl", text), "-cl-opt-disable -g")
        self.steps_through("mine.cl", OPENCL, SOURCE, f"-g -cl-opt-disable -s {self.folder}/mine.cl")

    def test_texts_that_were_compiled_apart_are_shown_apart(self) -> None:
        self.write("one.cl", "int twice(int x) {\n    return 2 * x;\n}")
        self.write("two.cl", "int twice(int);\nkernel void sums(global int *p, int n) {\n    p[31] = twice(n);\n}")
        files = f"{self.folder}/one.cl,{self.folder}/two.cl"
        answers = self.gdb(["break twice", "run", "up"], OPENCL, files, "-g -cl-opt-disable")
        self.assertRegex(answers[1], r"program.cl:2\n2\s+return 2 \* x;")
        self.assertRegex(answers[2], r"2/program.cl:3\n3\s+p\[31\] = twice")

    def test_the_command_runs_a_file_for_the_debugger(self) -> None:
        program = (self.program, "run", "--debug", SOURCE, "-g", "32", "-l", "8", "int", "int=1")
        self.assertRegex(self.gdb(["break weigh", "run"], *program)[1], r"weigh \(value=1, .*sums.cl:5")

    def test_spirv(self) -> None:
        self.steps_through("sums.cl", LEVEL_ZERO, self.spirv("-O0", "legacy"), "-g -ze-opt-disable")
        self.steps_through("sums.cl", LEVEL_ZERO, self.spirv("-O0", "ocl-100"), "-ze-opt-level=0 -g")

    def test_spirv_that_its_producer_optimised_has_lines(self) -> None:
        commands = ["break sums.cl:5", "run", "backtrace"]
        answers = self.gdb(commands, LEVEL_ZERO, self.spirv("-O2", "ocl-100"), "-g -ze-opt-disable")
        self.assertRegex(answers[2], r"#0 .*weigh \(.*sums.cl:5\n#1 .*sums \(.*sums.cl:14\n")

    def test_a_fault_is_shown_at_its_line(self) -> None:
        text = "kernel void sums(global int *out, int bias) {\n    out[(get_global_id(0) / 20) << 55] = bias;\n}"
        program = (OPENCL, self.folder / self.write("bad.cl", text), "-g -cl-opt-disable")
        answers = self.gdb(["run", "print __global_id[0]"], *program)
        self.assertRegex(answers[0], r"(?s)SIGSEGV.* in sums .*program.cl:2")
        self.assertIn("= 20", answers[1])

    def test_either_flag_alone_gives_ordinary_code(self) -> None:
        for options in ("-g", "-cl-opt-disable"):
            self.assertIn("result 748", self.gdb(["break sums", "run"], OPENCL, SOURCE, options)[1])

    def test_level_zero_gives_a_module_as_an_object_with_dwarf(self) -> None:
        self.sealevel("exec", "--", LEVEL_ZERO, self.spirv("-O0", "ocl-100"), "-zet-profile-flags 2", "sums.o")
        questions = ("-ex", "info scope weigh", "-ex", "info line sums.cl:18", "-ex", "ptype range")
        answers = self.call("gdb", "-q", "-nx", "-batch", *questions, "sums.o").stdout
        self.assertRegex(answers, r"(?s)Symbol weighed is.*Line 18 of .* starts at address.*int low;\s+int high;")


if __name__ == "__main__":
    unittest.main()
