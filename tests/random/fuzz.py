#!/usr/bin/env python3
"""Runs random kernels through Level Zero and compares their bits with those of the same programs as plain C."""

import argparse
import json
import os
import random
import shutil
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from configuration import (
    NO_DEVICE,
    Configuration,
    NoDeviceError,
    all_configurations,
    failures,
    parse_configuration,
    some_configurations,
)
from generator.kernel import generate
from prepare import HERE, PRODUCERS, TRUSTED_PRODUCER, Case, SuiteError, Tools, prepare
from reduce import reduce

BATCH = 20
# Batches take producers in turn from this list.
ROTA = ("clang15-O0", "clang22-O2", "clang15-O0", "clang15-O2", "opencl-c", "clang22-O2", "opencl-c", "clang22-O0")


@dataclass
class Outcome:
    counts: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)


def tools_of(options: argparse.Namespace) -> Tools:
    return Tools(options.build.resolve() / "bin", options.cc, options.check_generator)


def producer_of(seed: int, options: argparse.Namespace) -> str:
    return str(options.producer or ROTA[seed // BATCH % len(ROTA)])


def configurations_of(seed: int, options: argparse.Namespace) -> list[Configuration]:
    if options.config:
        return list(options.config)
    if options.all:
        return all_configurations(options.device)
    return some_configurations(options.device, random.Random(seed // BATCH), options.others)


def cases_of(seeds: range, folder: Path, options: argparse.Namespace, counts: Counter[str]) -> list[Case]:
    stored = folder / "cases.json"
    if options.replay:
        return [Case(**case) for case in json.loads(stored.read_text())]
    cases = prepare(
        [generate(seed) for seed in seeds], producer_of(seeds[0], options), folder, tools_of(options), counts
    )
    stored.write_text(json.dumps([asdict(case) for case in cases]))
    return cases


def describe(case: Case, how: Configuration, symptom: str, folder: Path) -> str:
    return (
        f"FAILED seed {case.seed}, {case.producer}, {how}: {symptom}\n"
        f"    {(folder / case.line.split()[0]).with_suffix('')}.{{cl,spv}}\n"
        f"    {os.path.relpath(__file__)} --first {case.seed} --producer {case.producer} --config {how} --reduce"
    )


def run_batch(options: argparse.Namespace, seeds: range) -> Outcome:
    outcome, folder = Outcome(), options.folder / f"{seeds[0]}+{len(seeds)}"
    try:
        cases = cases_of(seeds, folder, options, outcome.counts)
    except SuiteError as error:
        return Outcome(failures=[f"FAILED to prepare {folder}: {error}"])
    outcome.counts.update(f"kernels from {case.producer}" for case in cases)
    for how in [] if options.prepare else configurations_of(seeds[0], options):
        outcome.counts["runs"] += len(cases)
        outcome.failures += [
            describe(case, how, why, folder) for case, why in failures(cases, how, folder, tools_of(options))
        ]
    if options.prepare:
        for leftover in (*folder.glob("*.bc"), *folder.glob("reference.*")):
            leftover.unlink()
    elif not outcome.failures and not options.replay:
        shutil.rmtree(folder)
    return outcome


def campaign(options: argparse.Namespace) -> int:
    end = options.first + options.count
    batches = [range(first, min(first + BATCH, end)) for first in range(options.first, end, BATCH)]
    counts: Counter[str] = Counter()
    failed = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for seeds, outcome in zip(batches, pool.map(partial(run_batch, options), batches), strict=True):
            counts += outcome.counts
            failed += len(outcome.failures)
            progress = [f"up to seed {seeds[-1]}: {failed} failures"] * (seeds.stop % 1000 < BATCH)
            for line in outcome.failures + progress:
                print(line, flush=True)
    for subject, count in sorted(counts.items()):
        print(f"{count:8} {subject}")
    print(f"{failed:8} failures")
    return int(failed > 0)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, help="the first seed (default 0)")
    add("--count", type=int, default=400, help="how many kernels (default 400)")
    add("--device", choices=("cpu", "cuda"), default="cpu")
    add(
        "--others", type=int, default=1, help="configurations to draw, beside a gang of one and the default (default 1)"
    )
    add("--all", action="store_true", help="run every configuration")
    add(
        "--config", type=parse_configuration, action="append", help="run only these, such as cpu/avx2/16x2/noopt/mapped"
    )
    add("--producer", choices=PRODUCERS, help="use only this source of SPIR-V")
    add("--reduce", action="store_true", help="shrink the first seed's kernel while it fails in --config")
    add("--check-generator", action="store_true", help="run the reference under UBSan, and in both orders of items")
    add("--prepare", action="store_true", help="only leave SPIR-V and expected results in --folder")
    add("--replay", action="store_true", help="run what --prepare left for the same seeds; needs no compiler")
    add("--build", type=Path, default=HERE.parents[1] / "build", help="the build tree")
    add("--folder", type=Path, help="for working files and failures (default BUILD/random)")
    add("--cc", default="gcc", help="the reference's C compiler (default gcc)")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    options.folder = options.folder or options.build / "random"
    return options


def main() -> int:
    options = parse_options()
    try:
        if not options.reduce:
            return campaign(options)
        how = options.config[0] if options.config else Configuration(options.device)
        folder = options.folder / f"reduced-{options.first}"
        reduce(generate(options.first), options.producer or TRUSTED_PRODUCER, how, folder, tools_of(options))
    except NoDeviceError as error:
        print(f"skipped: there is no {error} device")
        return NO_DEVICE
    return 0


if __name__ == "__main__":
    sys.exit(main())
