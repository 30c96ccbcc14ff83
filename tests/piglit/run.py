#!/usr/bin/env python3
"""Runs piglit's `cl` profile, which `scripts/install-deps test` unpacks, on the first device."""

import argparse
import ast
import gzip
import os
import re
import subprocess
import sys
import zlib
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[2]
PIGLIT = ROOT / ".deps/piglit"
SKIPPED = 77
SAMPLE_ONE_IN = 8
NEEDS_A_DISPLAY = {"interop@egl_khr_cl_event2"}
# docs/applications.md says why each of these is the test's fault.
WRONG_TESTS = {
    "api@clgetcommandqueueinfo",
    "api@clgetdeviceinfo",
    "api@clgetextensionfunctionaddressforplatform",
    "program@build@include-directories",
}


def read_profile() -> dict[str, list[str]]:
    """Each test's command."""
    commands = {}
    for test in ElementTree.fromstring(gzip.decompress((PIGLIT / "tests/cl.xml.gz").read_bytes())):
        options = {option.attrib["name"]: ast.literal_eval(option.attrib["value"]) for option in test}
        program, *words = options.get("command") or ["cl-program-tester", str(PIGLIT / options["filename"])]
        commands[test.attrib["name"]] = [str(PIGLIT / "bin" / program), *words]
    return commands


def is_in_sample(name: str) -> bool:
    return name.startswith(("api@", "custom@")) or zlib.crc32(name.encode()) % SAMPLE_ONE_IN == 0


def run(build: Path, command: list[str]) -> tuple[str, str]:
    """Gives the verdict and the output."""
    done = subprocess.run(
        [build / "bin/sealevel", "exec", "--", *command],
        cwd=PIGLIT,
        env=os.environ
        | {"LD_LIBRARY_PATH": f"{PIGLIT}/lib", "PIGLIT_SOURCE_DIR": str(PIGLIT), "SEALEVEL_CACHE": "off"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    verdicts = re.findall(r'PIGLIT: {"result": "(\w+)"', done.stdout)
    return verdicts[-1] if verdicts and done.returncode >= 0 else "crash", done.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", type=re.compile, default="", help="only the tests whose name has it")
    parser.add_argument("--sample", action="store_true", help="the tests of the API, and an eighth of the rest")
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), default=ROOT / "build")
    options = parser.parse_args()
    if not PIGLIT.is_dir() or subprocess.run([options.build / "bin/sealevel", "devices"]).returncode:
        print("this needs a device, and `scripts/install-deps test`")
        return SKIPPED
    counts: Counter[str] = Counter()
    faults = 0
    for name, command in read_profile().items():
        if name in NEEDS_A_DISPLAY or not options.pattern.search(name) or (options.sample and not is_in_sample(name)):
            continue
        verdict, output = run(options.build, command)
        counts[verdict] += 1
        is_fault = verdict not in ("pass", "skip") and not (verdict == "fail" and name in WRONG_TESTS)
        faults += is_fault
        if verdict != "pass":
            print(f"{verdict}: {name}" + f"\n{output[-3000:]}" * is_fault, flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 1 if faults or not counts["pass"] else 0


if __name__ == "__main__":
    sys.exit(main())
