"""`sealevel profile`, on the kind of device that SEALEVEL_DEVICES names."""

import json
import math
import os
import re
import signal
import struct
import subprocess
import sys
import tempfile
import unittest
from itertools import combinations, pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from user import BUILD, ROOT, SAXPY, SEALEVEL, Done, UserTest

SUBJECT = BUILD / "bin/profile-subject"
DEVICES = os.environ.get("SEALEVEL_DEVICES", "cpu")
ITEMS = 4096
CACHE = tempfile.TemporaryDirectory()
# Loaders differ in the order of platforms, so the subject gets only one.
Path(CACHE.name, "only.icd").write_text(f"{BUILD}/lib/libsealevel.so\n")
SETTINGS = {"SEALEVEL_DEVICES": DEVICES, "XDG_CACHE_HOME": CACHE.name, "OCL_ICD_VENDORS": f"{CACHE.name}/"}
SETTINGS |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES") if name in os.environ}
on_cpu = unittest.skipUnless(DEVICES == "cpu", "needs the CPU device")


class ProfileTest(UserTest):
    def setUp(self) -> None:
        super().setUp()
        self.env |= SETTINGS | {"TMPDIR": str(self.folder)}

    def profile(self, *words: str | Path, status: int = 0) -> Done:
        done = self.sealevel("profile", "--json", "profile.json", *words, status=status)
        self.assertEqual(list(self.folder.glob("sealevel-*")), [])
        return done

    def read(self, name: str = "profile.json") -> Any:
        return json.loads((self.folder / name).read_text())

    def rows(self, kind: str = "kernels") -> dict[str, Any]:
        (device,) = self.read()["devices"]
        return {row["name"]: row for row in device[kind]}

    def slices(self, category: str) -> list[Any]:
        return [event for event in self.read("trace.json")["traceEvents"] if event.get("cat") == category]


class Figures(ProfileTest):
    def test_counts_launches_and_transfers(self) -> None:
        done = self.profile("--", SUBJECT, "copies", "3", "say", "2")
        self.assertEqual(done.stdout, "1.75\nkernel\nkernel\n")
        self.assertRegex(done.stderr, r"(?m)^ +3 .* 64 +(\d+x\d+|-)  scale$")
        self.assertRegex(done.stderr, r"(?m)^ +1 .* 1.00 kB .*  host to device$")
        scale = self.rows()["scale"]
        self.assertEqual((scale["calls"], scale["work_items"], scale["unfinished"]), (3, 3 * ITEMS, 0))
        self.assertTrue(0 < scale["longest_ns"] < scale["time_ns"] < self.read()["time_ns"])
        self.assertGreater(scale["compile_ns"], 0)
        self.assertEqual(self.rows()["say"]["calls"], 2)
        self.assertEqual(
            {name: row["bytes"] for name, row in self.rows("transfers").items()},
            {"fill": 4 * ITEMS, "host to device": 1000, "device to device": 300, "device to host": 4 * ITEMS},
        )

    def test_agrees_with_the_events_of_the_program(self) -> None:
        done = self.profile("--", SUBJECT, "slow", "1", "scale", "1")
        self.assertEqual(list(self.rows()), ["slow", "scale"])
        self.assertEqual(self.rows()["slow"]["time_ns"], int(done.stdout))

    def test_a_range_with_a_smaller_last_group_is_one_call(self) -> None:
        self.profile("--", SUBJECT, "uneven", "2")
        self.assertEqual((self.rows()["scale"]["calls"], self.rows()["scale"]["work_items"]), (2, 2 * 69))

    def test_each_run_of_a_closed_level_zero_list_counts(self) -> None:
        self.profile("--", SEALEVEL, "run", SAXPY, "-g", "256", "-r", "5", "float=fill:1", "float=range", "float=2")
        self.assertEqual(self.rows()["saxpy"]["calls"], 5)
        self.assertEqual(self.rows("transfers")["host to device"]["calls"], 10)

    @on_cpu
    def test_shows_the_gang_that_ran(self) -> None:
        self.env["SEALEVEL_GANG"] = "8x1"
        self.profile("--", SUBJECT, "slow", "1")
        (shape,) = self.rows()["slow"]["shapes"]
        self.assertEqual((shape["group"], shape["gang"], shape["calls"]), ([64, 1, 1], [8, 1], 1))
        self.env["SEALEVEL_TUNE"] = "eager"
        self.profile("--", SUBJECT, "scale", "2")
        self.assertEqual((self.rows()["scale"]["calls"], self.rows()["scale"]["unfinished"]), (2, 0))
        self.assertGreater(self.rows()["scale"]["tuning_ns"], 0)

    def test_the_timeline_has_a_track_for_each_queue(self) -> None:
        self.profile("--timeline", "trace.json", "--", SUBJECT, "threads", "500")
        kernels = self.slices("kernel")
        self.assertEqual(len(kernels), 2000)
        total = sum(row["time_ns"] for device in self.read()["devices"] for row in device["kernels"])
        self.assertEqual(sum(round(1000 * event["dur"]) for event in kernels), total)
        tracks = {event["tid"] for event in kernels}
        self.assertEqual(len(tracks), 4)
        for track in tracks:
            for first, second in pairwise(event for event in kernels if event["tid"] == track):
                self.assertLessEqual(first["ts"] + first["dur"], second["ts"] + 1e-6)
        self.assertEqual({event["name"] for event in self.slices("compile")}, {"scale"})


class Metrics(ProfileTest):
    def test_counts_are_exact_on_queues_that_run_together(self) -> None:
        done = self.profile("--metrics", "--", SUBJECT, "threads", "50", "pick", "1")
        self.assertRegex(done.stderr, r"GB/s +GFLOP/s +lanes +gathers")
        scale, pick = self.rows()["scale"], self.rows()["pick"]["metrics"]
        counts = [scale["metrics"][key] for key in ("flops", "bytes_loaded", "bytes_stored", "gathers", "lane_use")]
        self.assertEqual(counts, [200 * ITEMS * 2, 200 * ITEMS * 4, 200 * ITEMS * 4, 0, 1])
        self.assertAlmostEqual(scale["metrics"]["gb_per_s"], 200 * ITEMS * 8 / scale["time_ns"], 4)
        self.assertEqual((pick["bytes_loaded"], pick["gathers"]), (2 * ITEMS, ITEMS // 2))
        self.assertLess(pick["lane_use"], 0.9)

    def test_the_manuals_kernels_lie_where_their_counts_put_them(self) -> None:
        self.write("sine.txt", " ".join(f"{math.sin(i * math.pi / 2048):.9f}" for i in range(4096)))
        tone = '"$0" run "$1" --global 4096 --limit 0 float float=text:sine.txt -k'
        script = f"{tone} look_up && {tone} recur"
        done = self.profile("-r", "roofline.svg", "--", "sh", "-c", script, SEALEVEL, ROOT / "examples/tone.cl")
        slow, fast = ([float(word) for word in line.split()[2:]] for line in done.stdout.splitlines())
        self.assertLess(max(abs(a - b) for a, b in zip(slow, fast, strict=True)), 1e-2)
        self.assertEqual(self.rows()["look_up"]["metrics"]["bytes_loaded"], 4096 * 64 * 4)
        picture = ElementTree.parse(self.folder / "roofline.svg")
        for name, row in self.rows().items():
            counts, point = row["metrics"], picture.find(f".//{{*}}g[{{*}}title='{name}']/{{*}}circle")
            assert point is not None
            intensity = counts["flops"] / (counts["bytes_loaded"] + counts["bytes_stored"])
            self.assertAlmostEqual(float(point.attrib["cx"]), 70 + 240 * math.log10(intensity / 0.1), delta=0.1)

    def test_no_number_in_the_roofline_hides_another(self) -> None:
        # These have the same intensity, and much the same speed.
        source = "".join(f"kernel void k{i}(global float *p) {{ p[get_global_id(0)] += 1; }}" for i in range(12))
        script = 'for i in $(seq 0 11); do "$0" run same.cl -k k$i -g 64 float >/dev/null || exit; done'
        self.write("same.cl", source)
        self.profile("-r", "roofline.svg", "--", "sh", "-c", script, SEALEVEL)
        circles = ElementTree.parse(self.folder / "roofline.svg").iterfind(".//{*}circle")
        centres = [(float(circle.attrib["cx"]), float(circle.attrib["cy"])) for circle in circles]
        self.assertEqual(len(centres), 24)
        self.assertGreater(min(math.dist(*pair) for pair in combinations(centres, 2)), 17.8)


class Names(ProfileTest):
    def module(self, name: bytes) -> str:
        """A SPIR-V module with one empty kernel."""
        text = name + bytes(4 - len(name) % 4)
        words = [0x07230203, 0x10000, 0, 5, 0, 2 << 16 | 17, 4, 2 << 16 | 17, 6, 3 << 16 | 14, 2, 2]
        words += [(3 + len(text) // 4) << 16 | 15, 6, 3, *struct.unpack(f"<{len(text) // 4}I", text)]
        words += [2 << 16 | 19, 1, 3 << 16 | 33, 2, 1, 5 << 16 | 54, 1, 3, 0, 2, 2 << 16 | 248, 4]
        words += [1 << 16 | 253, 1 << 16 | 56]
        return self.write(f"{len(name)}.spv", struct.pack(f"<{len(words)}I", *words))

    def test_names_stay_text_in_every_format(self) -> None:
        odd = "a\"b'</text><script>&amp;\\%s\u00e9\x1b[2J\n\u202e]]>"
        shown = "a\"b'</text><script>&amp;\\%s\u00e9\\x1b[2J\\x0a\\xe2\\x80\\xae]]>"
        long = "start" + "\u00e9" * 3000 + "end"
        modules = [self.module(name) for name in (odd.encode(), b"\xff\xfe", long.encode(), b"_ZTSN2ns3SumIfLi4EEE")]
        script = 'for module; do "$0" run $module -g 64 2>/dev/null || exit; done'
        done = self.profile("-t", "trace.json", "-r", "roofline.svg", "--", "sh", "-c", script, SEALEVEL, *modules)
        self.assertEqual(set(self.rows()), {odd, "\\xff\\xfe", long, "ns::Sum<float, 4>"})
        self.assertEqual(self.rows()["ns::Sum<float, 4>"]["symbol"], "_ZTSN2ns3SumIfLi4EEE")
        picture = ElementTree.parse(self.folder / "roofline.svg")
        titles = {title.text for title in picture.iterfind(".//{*}title")}
        self.assertEqual(titles, {shown, "\\xff\\xfe", long, "ns::Sum<float, 4>"})
        self.assertLessEqual({shown, "ns::Sum<float, 4>"}, {event["name"] for event in self.slices("kernel")})
        self.assertIn(f"  {shown}\n", done.stderr)
        self.assertRegex(done.stderr, "  start\u00e9{9,50}\\.\\.\\.\u00e9{9,50}end\n")
        limits = re.findall(r"(memory|float|double) ([\d.]+) G", " ".join(picture.getroot().itertext()))
        self.assertEqual([name for name, speed in limits if float(speed) > 0], ["memory", "float", "double"])

    def test_long_names_keep_what_tells_them_apart(self) -> None:
        vector = "std::vector<unsigned long long, std::allocator<unsigned long long> >"
        name = f"(anonymous namespace)::each<std::tuple<{vector}, {vector} >, mine>"
        name += "(sycl::_V1::queue&, std::span<float>)::{lambda(unsigned long)#1}"
        done = self.profile("--", SEALEVEL, "run", self.module(name.encode()), "-g", "64")
        self.assertIn("  each<std::tuple<std::vector<>, std::vector<> >, mine>()::{lambda()#1}\n", done.stderr)
        self.assertEqual(list(self.rows()), [name])

    @on_cpu
    def test_perf_gets_a_map_only_when_it_is_there(self) -> None:
        for settings, name, shown in (
            ({}, b"none", ""),
            ({"SEALEVEL_PROFILE": "perf"}, b"two\nlines", r"two\?lines"),
            ({"PERF_BUILDID_DIR": "x"}, b"k", "k  "),  # perf skips shorter names.
        ):
            words = (SEALEVEL, "run", self.module(name), "-g", "64")
            with subprocess.Popen(words, cwd=self.folder, env=self.env | settings, stderr=subprocess.DEVNULL) as run:
                path = Path(f"/tmp/perf-{run.pid}.map")
            self.addCleanup(path.unlink, missing_ok=True)
            self.assertEqual(path.exists(), bool(settings))
            if settings:
                self.assertRegex(path.read_text(), rf"\A[0-9a-f]+ [0-9a-f]+ {shown}\n\Z")


class Programs(ProfileTest):
    def test_children_are_summed(self) -> None:
        self.profile("--", "sh", "-c", '"$0" scale 1 & (cd / && "$0" scale 2); wait; exit 5', SUBJECT, status=5)
        self.assertEqual((self.rows()["scale"]["calls"], len(self.read()["processes"])), (3, 2))

    @on_cpu
    def test_a_forked_child_has_records_of_its_own(self) -> None:
        self.profile("--timeline", "trace.json", "--", SUBJECT, "fork", "2")
        parent, child = (process["pid"] for process in self.read()["processes"])
        self.assertEqual([event["pid"] for event in self.slices("kernel")], [parent] * 4 + [child] * 2)
        self.assertEqual(self.rows()["scale"]["calls"], 6)

    def test_launches_that_are_left_behind_are_named(self) -> None:
        done = self.profile("--", SUBJECT, "scale", "1", "leave", "2", status=3)
        self.assertEqual((self.rows()["scale"]["calls"], self.rows()["scale"]["unfinished"]), (1, 2))
        self.assertIn("ended first: 2 of scale", done.stderr)

    @on_cpu
    def test_a_crash_loses_nothing(self) -> None:
        done = self.profile("--", SUBJECT, "scale", "4", "crash", "1", status=-signal.SIGSEGV)
        self.assertEqual((self.rows()["scale"]["calls"], self.rows()["pick"]["unfinished"]), (4, 1))
        self.assertEqual(self.read()["exit_status"], 128 + signal.SIGSEGV)
        self.assertIn("ended by signal 11", done.stderr)

    def test_a_signal_goes_to_the_program(self) -> None:
        words = (SEALEVEL, "profile", "-o", "-", "--", SUBJECT, "scale", "7", "hang", "0")
        with subprocess.Popen(words, env=self.env, stdout=subprocess.PIPE, text=True) as run:
            assert run.stdout
            self.assertEqual(run.stdout.readline(), "ready\n")
            run.terminate()
            self.assertRegex(run.stdout.read(), r"(?m)^ +7 .*  scale$")
        self.assertEqual(run.returncode, -signal.SIGTERM)

    @on_cpu
    def test_the_tables_outlast_the_room_for_a_timeline(self) -> None:
        script = 'ulimit -f 128 && exec "$0" scale 50000'
        self.sealevel("exec", SUBJECT, "scale", "1")
        done = self.profile("--timeline", "trace.json", "--", "sh", "-c", script, SUBJECT)
        self.assertEqual(self.rows()["scale"]["calls"], 50000)
        self.assertTrue(1000 < len(self.slices("kernel")) < 50000)
        self.assertIn("are missing: File too large", done.stderr)

    def test_a_program_without_kernels(self) -> None:
        done = self.profile("-t", "trace.json", "-r", "roofline.svg", "echo", "--json", "x")
        self.assertEqual((done.stdout, self.read()["devices"], self.slices("kernel")), ("--json x\n", [], []))
        self.assertIn("Nothing ran", done.stderr)
        self.assertIn("No kernel ran", ElementTree.parse(self.folder / "roofline.svg").getroot().itertext())

    def test_misuse_runs_nothing_and_changes_no_file(self) -> None:
        self.write("kept", "old")
        self.refuses(2, "name a program", "profile", "--metrics")
        self.refuses(2, "--json needs the name of a file", "profile", "--json", "--", "echo", "ran")
        self.refuses(2, "both go to kept", "profile", "-j", "kept", "-t", "kept", "echo", "ran")
        self.refuses(1, "cannot write no/file", "profile", "--timeline", "no/file", "echo", "ran")
        self.refuses(127, "absent", "profile", "--json", "kept", "./absent")
        self.refuses(126, "kept", "profile", "./kept")
        self.assertEqual((self.folder / "kept").read_text(), "old")


if __name__ == "__main__":
    if subprocess.run([SUBJECT], env=SETTINGS | {"PATH": os.environ["PATH"]}, check=False).returncode == 77:
        sys.exit(77)
    unittest.main()
