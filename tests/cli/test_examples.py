"""The examples in C. Each checks its own results."""

import os
import re
import shutil
import unittest

from user import BUILD, SEALEVEL, Done, UserTest

LIFE = BUILD / "bin/example-life"
CORES = sorted(os.sched_getaffinity(0))


class Examples(UserTest):
    def test_opencl(self) -> None:
        self.env["OCL_ICD_VENDORS"] = str(self.folder)
        self.assertEqual(self.sealevel("exec", BUILD / "bin/example-histogram").stdout.count("is right"), 1)

    def test_metrics(self) -> None:
        done = self.sealevel("exec", BUILD / "bin/example-metrics", BUILD / "examples/saxpy.spv")
        self.assertRegex(done.stdout, r"(?s)GlobalBytesStored +262144\n.*is right")


@unittest.skipUnless(LIFE.exists() and shutil.which("mpirun"), "needs Open MPI")
class Ranks(UserTest):
    def play(self, ranks: int, *options: str) -> Done:
        self.env |= {"SEALEVEL_LOG": "info", "SEALEVEL_TUNE": "off"}
        # Nothing leaves this machine: ranks talk through shared memory, and mpirun through the loopback device.
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", str(ranks), *options]
        self.env |= {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo"}
        done = self.call(*mpirun, SEALEVEL, "exec", LIFE, BUILD / "examples/life.spv")
        self.assertEqual(done.stdout.count("is right"), ranks)
        return done

    def cores_of_ranks(self, done: Done) -> list[list[int]]:
        found = re.findall(r"(\d+) compute units, cores([ \d]+)", done.stdout)
        for units, cores in found:
            self.assertLessEqual(int(units), len(cores.split()))
        return [list(map(int, cores.split())) for _, cores in found]

    @unittest.skipIf(len(CORES) < 2, "needs two cores")
    def test_unbound_ranks_deal_out_the_cores(self) -> None:
        first, second = self.cores_of_ranks(self.play(2, "--bind-to", "none"))
        self.assertEqual(sorted(first + second), CORES)

    @unittest.skipIf(len(CORES) < 2, "needs two cores")
    def test_bound_ranks_keep_what_they_were_given(self) -> None:
        first, second = self.cores_of_ranks(self.play(2, "--use-hwthread-cpus", "--bind-to", "hwthread"))
        self.assertEqual((len(first), len(second)), (1, 1))
        self.assertNotEqual(first, second)

    def test_ranks_share_one_cache(self) -> None:
        self.env["SEALEVEL_THREADS"] = "1"
        self.assertIn("compiled life", self.play(1).stderr)
        self.assertNotIn("compiled life", self.play(3, "--bind-to", "none").stderr)


if __name__ == "__main__":
    unittest.main()
