"""The benchmark's Level Zero runner. No time is judged."""

import array
import unittest

from user import BUILD, HAS_CURRENT_LOADER, UserTest

KERNEL = """//! size 6 0
//! global N*2 N/2
//! out u32 N*N 1
//! int N+1
kernel void k(global uint *out, int step) { out[get_global_linear_id()] += step * get_global_linear_id(); }
"""


@unittest.skipUnless(HAS_CURRENT_LOADER, "needs a current loader")
class Runner(UserTest):
    def runner(self, *words: str) -> str:
        return self.sealevel("exec", BUILD / "bin/bench-ze", "cpu", *words).stdout

    def test_saves_the_result_of_one_launch(self) -> None:
        self.sealevel("compile", self.write("k.cl", KERNEL), "--spirv", "k.spv")
        self.assertRegex(self.runner("k.spv", "k.cl", "out"), r"^cold_ms [\d.]+\nrun_ms [\d.]+\ndevice \S")
        self.assertEqual(list(array.array("I", (self.folder / "out.0").read_bytes())), [7 * i for i in range(36)])

    def test_overheads(self) -> None:
        self.assertIn("launch_in_stream_us", self.runner(f"{BUILD}/bench/increment.spv", "--overheads"))


if __name__ == "__main__":
    unittest.main()
