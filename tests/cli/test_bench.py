"""The benchmarks' runner and scripts, with this driver as its own peer. No time is judged."""

import array
import json
import sys
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from user import BUILD, HAS_CURRENT_LOADER, ROOT, Done, UserTest

LIBRARY = BUILD / "lib/libsealevel.so"
KERNEL = """//! size 6 0
//! options -cl-std=CL3.0
//! global N*2 N/2
//! out u32 N*N 1
//! int N+1
kernel void k(global uint *out, int step) { out[get_global_linear_id()] += step * get_global_linear_id(); }
"""
EVERY_ARGUMENT = """//! global 8
//! local 8
//! options -DBASE=1000 -DSTEP=10
//! out u16 8 1
//! scratch 8*4
//! double 0.5
kernel void k(global ushort *out, local int *mirror, double half_of) {
    mirror[7 - get_local_id(0)] = get_local_id(0) * STEP * half_of;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_local_id(0)] += BASE + mirror[get_local_id(0)];
}
"""


@unittest.skipUnless(HAS_CURRENT_LOADER, "needs a current loader")
class Bench(UserTest):
    def runner(self, api: str, *words: str | Path) -> str:
        return self.sealevel("exec", BUILD / f"bin/bench-{api}", "cpu", *words).stdout

    def script(self, name: str, *words: str | Path, status: int = 0) -> Done:
        return self.call(sys.executable, "-B", ROOT / "bench" / name, *words, status=status)

    def compare(self, *words: str, status: int = 0) -> dict[str, list[dict[str, Any]]]:
        """Gives each table's rows. The peer is this library under another path, which keeps it from being ours."""
        drivers = f"ze=ze:{LIBRARY}", f"cl={LIBRARY}", f"peer={BUILD}/lib/../lib/{LIBRARY.name}"
        self.script("compare", *drivers, "--build", BUILD, "--rounds=1", "--json=run.json", *words, status=status)
        return {table["title"]: table["rows"] for table in json.loads((self.folder / "run.json").read_text())["tables"]}

    def small_kernel(self) -> str:
        self.sealevel("compile", self.write("k.cl", KERNEL), "--spirv", "k.spv")
        return "k.cl"

    def test_saves_the_result_of_one_launch(self) -> None:
        self.assertRegex(self.runner("ze", "k.spv", self.small_kernel(), "out"), r"^run_ms [\d.]+\nmean_ms .*\ndevice")
        self.assertEqual(list(array.array("I", (self.folder / "out.0").read_bytes())), [7 * i for i in range(36)])

    def test_passes_every_kind_of_argument(self) -> None:
        self.runner("cl", self.write("k.cl", EVERY_ARGUMENT), "k.cl", "out")
        self.assertEqual(list(array.array("H", (self.folder / "out.0").read_bytes())), list(range(1035, 999, -5)))

    def test_first_results_and_overheads(self) -> None:
        tables = self.compare("--first-result", "--overheads", "--kernels", "transpose")
        self.assertEqual(set(tables["source to first result, cold"][0]["values"]), {"cl", "peer"})
        for row in tables["SPIR-V to first result, cold"] + tables["overheads"]:
            self.assertEqual(set(row["values"]), {"ze", "cl", "peer"}, row["label"])
        units = [row["unit"] for row in tables["overheads"]]
        self.assertEqual(units, ["ms", "us", "us", "us", "us", "ms", "ms", "MiB"])

    def test_finds_the_api_with_a_wrong_result(self) -> None:
        self.write(self.small_kernel(), KERNEL.replace("+=", "-="))  # Level Zero still gets the old SPIR-V.
        self.assertEqual(self.compare("--kernels", "k.cl", status=1)["chosen"][0]["wrong"], ["ze"])

    def test_compile_time(self) -> None:
        printed = self.script("compile-time", "--build", BUILD, "--sizes", "20", "40", "--counts", "1", "5").stdout
        self.assertEqual(printed.count("40 instructions (ms)"), 4)
        self.assertRegex(printed, r"5 kernels \(ms\) +[\d.]+ +[\d.]+\npower of the size .* -?\d")

    def test_report_compares_with_the_best_peer(self) -> None:
        rows = [
            {"label": "gain", "unit": "ms", "values": {"us": 1, "a": 8, "b": 20}},
            {"label": "loss", "unit": "ms", "values": {"us": 4, "b": 2}},
        ]
        rates = [{"label": "rate", "unit": "GB/s", "values": {"us": 30, "a": 5, "b": 10}, "more_is_better": True}]
        tables = [
            {"title": "kernels", "has_mean": True, "rows": rows},
            {"title": "t", "has_mean": False, "rows": rates},
        ]
        self.write("run.json", json.dumps({"ours": ["us"], "peers": ["a", "b"], "cores": 2, "tables": tables}))
        printed = self.script("report", "run.json", "--chart", "chart.svg").stdout
        self.assertIn("| kernels (2) | 2.00x, lowest **0.50x** |\n| rate | 3.00x (30.0 GB/s) |\n", printed)
        self.assertIn("| loss | 4.00 | - | 2.00 | **0.50x** |\n", printed)
        gain, loss = ElementTree.parse(self.folder / "chart.svg").iterfind(".//{*}rect")
        self.assertAlmostEqual(float(gain.attrib["width"]), 3 * float(loss.attrib["width"]), delta=0.3)
        self.assertAlmostEqual(
            float(gain.attrib["x"]), float(loss.attrib["x"]) + float(loss.attrib["width"]), delta=0.3
        )

    def test_refuses_bad_input(self) -> None:
        self.assertIn("there is no kernel none", self.script("compare", "--kernels", "none", status=2).stderr)
        self.assertIn("--without takes some of", self.script("compare", "--without", "none", status=1).stderr)
        self.assertIn("is not a saved run", self.script("report", self.write("run.json", "{}"), status=1).stderr)


if __name__ == "__main__":
    unittest.main()
