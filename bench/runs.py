"""Starts the runner, one process for each driver and kernel, and compares the results that it saves."""

import filecmp
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from drivers import HERE, Driver
from figures import Row

TYPES = {"f32": "<f4", "f64": "<f8", "u32": "<u4", "u16": "<u2", "u8": "u1"}
Figures = dict[str, float]  # One process's, by the runner's names for them.
Results = dict[str, Figures]  # By driver, without those that failed.


@dataclass
class Job:
    kernel: Path
    mode: str | None = None  # The runner's option. With none, it times launches and saves the outputs.
    is_spirv: bool = False  # OpenCL too gets the SPIR-V.
    settings: dict[str, str] = field(default_factory=dict)
    cores: list[int] = field(default_factory=list)
    timeout: float | None = None


@dataclass
class Runner:
    drivers: list[Driver]
    device: str
    rounds: int
    build: Path
    work: Path

    def code(self, driver: Driver, job: Job) -> Path:
        """The source, or the build's SPIR-V, or for a kernel from elsewhere the SPIR-V beside it."""
        takes_spirv = driver.is_ours or self.device == "cpu"  # NVIDIA's OpenCL takes none.
        if driver.api == "cl" and not (job.is_spirv and takes_spirv):
            return job.kernel
        is_built = job.kernel.is_relative_to(HERE)
        return self.build / f"bench/{job.kernel.stem}.spv" if is_built else job.kernel.with_suffix(".spv")

    def new_cache(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.work))

    def run(self, driver: Driver, job: Job, cache: Path) -> Figures:
        """Gives no figures if the runner fails."""
        program = self.build / f"bin/bench-{driver.api}"
        if not program.exists():
            sys.exit(f"there is no {program}: run `make bench`")
        command: list[str | Path] = ["taskset", "-c", ",".join(map(str, job.cores))] if job.cores else []
        command += [program, self.device, self.code(driver, job), job.kernel, job.mode or self.work / driver.name]
        environment = driver.environment(self.device, cache) | job.settings
        try:
            done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=job.timeout)
        except subprocess.TimeoutExpired:
            print(f"{driver.name} took more than {job.timeout} s on {job.kernel.stem}", file=sys.stderr)
            return {}
        if done.returncode:
            print(
                f"{driver.name} failed on {job.kernel.stem} ({done.returncode}): {done.stderr[-600:]}", file=sys.stderr
            )
            return {}
        driver.device = re.findall(r"^device (.*)$", done.stdout, re.M)[0]
        return {key: float(value) for key, value in re.findall(r"^(\w+_(?:ms|us|MiB)) (\S+)$", done.stdout, re.M)}

    def best(self, job: Job, rounds: int, drivers: list[Driver] | None = None) -> Results:
        """Takes the drivers in turn, round after round, and keeps each one's lowest figures.

        A driver's caches are empty in the first round, and stay for the others."""
        drivers = self.drivers if drivers is None else drivers
        caches = {driver.name: self.new_cache() for driver in drivers}
        best: Results = {}
        for turn in range(rounds):
            for driver in (driver for driver in drivers if not turn or driver.name in best):
                if figures := self.run(driver, job, caches[driver.name]):
                    lowest = best.get(driver.name, figures)
                    best[driver.name] = {key: min(value, lowest[key]) for key, value in figures.items()}
                elif driver.is_ours:
                    best.pop(driver.name, None)
        return best

    def row(self, label: str, results: Results, key: str, drivers: list[Driver] | None = None) -> Row:
        values = {name: figures[key] for name, figures in results.items()}
        failed = [d.name for d in (self.drivers if drivers is None else drivers) if d.is_ours and d.name not in values]
        return Row(label, key.rpartition("_")[2], values, wrong=failed)

    def checked_row(self, label: str, job: Job, key: str) -> Row:
        """Times a kernel. Each of ours must agree with one of the peers that ran."""
        row = self.row(label, self.best(job, self.rounds), key)
        ran = [driver for driver in self.drivers if driver.name in row.values]
        peers = [driver for driver in ran if not driver.is_ours]
        for driver in ran:
            if driver.is_ours and peers and not any(self.agree(job.kernel, driver, peer) for peer in peers):
                row.wrong.append(driver.name)
        return row

    def agree(self, kernel: Path, ours: Driver, peer: Driver) -> bool:
        """Integers must match exactly; floats by relative norm. A tolerance line overrides either."""
        source = kernel.read_text()
        stated = re.search(r"^//! tolerance (\S+)", source, re.M)
        for index, kind in enumerate(re.findall(r"^//! out (\w+)", source, re.M)):
            found, wanted = (self.work / f"{driver.name}.{index}" for driver in (ours, peer))
            tolerance = float(stated[1]) if stated else 1e-4 if kind[0] == "f" else 0.0
            if not (are_close(found, wanted, kind, tolerance) if tolerance else filecmp.cmp(found, wanted, False)):
                return False
        return True


def are_close(found: Path, wanted: Path, kind: str, tolerance: float) -> bool:
    import numpy as np  # Here, so that the tests of everything else need no numpy.

    ours, theirs = (np.fromfile(path, TYPES[kind]).astype(np.float64) for path in (found, wanted))
    # numpy's own norm would wake BLAS threads, which go on spinning while the next driver is timed.
    return bool(np.square(ours - theirs).sum() <= tolerance**2 * np.square(theirs).sum())
