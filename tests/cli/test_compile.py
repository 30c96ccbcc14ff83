"""`sealevel compile`."""

import unittest

from user import MATMUL, SAXPY, UserTest


class Compile(UserTest):
    def show(self, line: str) -> str:
        return self.sealevel("compile", SAXPY, *line.split()).stdout

    def test_shows_the_shape_and_the_assembly_by_default(self) -> None:
        headings = [line for line in self.sealevel("compile", MATMUL).stdout.splitlines() if line.startswith("====")]
        self.assertEqual(headings, ["==== shape ====", "==== assembly ===="])

    def test_each_target_gets_its_own_code(self) -> None:
        for target, wanted, unwanted in (
            ("sse2", "xmm", "ymm"),
            ("avx2", "ymm", "zmm"),
            ("avx512", "zmm", ".target"),
            ("sm_80", ".target sm_80", "xmm"),
        ):
            with self.subTest(target):
                assembly = self.show(f"--target {target} --show assembly")
                self.assertIn(wanted, assembly)
                self.assertNotIn(unwanted, assembly)
                self.assertNotIn("====", assembly)

    def test_a_fence_for_the_device_keeps_a_load_behind_a_store(self) -> None:
        fence = "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device)"
        name = self.write("fence.cl", f"kernel void k(global int *p) {{ p[0] = 1; {fence}; p[1] = p[2]; }}")
        self.assertRegex(self.sealevel("compile", name, "-t", "avx2", "--show", "assembly").stdout, "lock|mfence")

    def test_every_listed_stage_can_be_shown(self) -> None:
        stages = self.show("--stages").split()
        self.assertLessEqual({"input", "scalar", "shape", "gang", "assembly"}, set(stages))
        everything = self.show("--show all")
        for stage in stages:
            self.assertIn(f"==== {stage} ====\n{self.show(f'--show {stage}')}", everything)

    def test_a_gang_shape_can_be_asked_for(self) -> None:
        for lanes in (8, 32):
            self.assertIn(f"<{lanes} x float>", self.show(f"-t avx2 --gang {lanes}x1 --show gang"))

    def test_follows_the_settings_of_the_driver(self) -> None:
        self.env |= {"SEALEVEL_CPU_ISA": "sse2", "SEALEVEL_GANG": "8x1"}
        shown = self.show("--show gang,assembly")
        self.assertIn("<8 x float>", shown)
        self.assertNotRegex(shown, "%[yz]mm")

    def test_writes_files(self) -> None:
        self.assertEqual(self.show("-t sse2 --show none -o k.o --spirv k.spv"), "")
        self.assertEqual((self.folder / "k.o").read_bytes()[:4], b"\x7fELF")
        ptx = self.sealevel("compile", "k.spv", "-t", "sm_90", "-s", "assembly", "-o", "k.ptx").stdout
        self.assertEqual((self.folder / "k.ptx").read_text(), ptx)

    def test_mistakes(self) -> None:
        for line, message in {
            "-t arm": "'arm' is not sse2",
            "-t sm_30": "from 70",
            "--show final": "no stage 'final'",
            "--gang 24x1": "powers of two",
            "other.cl": "Too many arguments",
        }.items():
            with self.subTest(line):
                self.refuses(2, message, "compile", SAXPY, *line.split())
        self.refuses(2, "need a file of OpenCL C", "compile", MATMUL, "-DX")
        self.refuses(1, "absent/k.o: No such file", "compile", MATMUL, "-s", "none", "-o", "absent/k.o")


if __name__ == "__main__":
    unittest.main()
