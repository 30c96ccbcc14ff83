"""The ways to run a kernel, and running cases in one of them."""

import itertools
import os
import random
import signal
import subprocess
from dataclasses import astuple, dataclass
from pathlib import Path

from prepare import Case, Tools

ISAS = ("sse2", "avx2", "avx512")
GANGS = (*(f"{lanes}x{rows}" for lanes in (4, 8, 16, 32, 64) for rows in (1, 2, 4, 8)), "8x1y", "16x2y", "16x2z")
GPU_GANGS = ("2x1", "4x1", "2x1y", "4x1y", "1x2", "2x2", "2x2y", "2x4y")
MEMORIES = ("allocated", "mapped")
RUNNER_SECONDS = 120
NO_DEVICE = 77


class NoDeviceError(Exception):
    pass


@dataclass(frozen=True)
class Configuration:
    device: str = "cpu"
    isa: str = "auto"
    gang: str = "auto"
    optimization: str = "opt"
    memory: str = "allocated"

    def __str__(self) -> str:
        return "/".join(astuple(self))

    def environment(self) -> dict[str, str]:
        # The number of workers decides whether groups are merged, so it is the same on every machine.
        settings = {"DEVICES": self.device, "CPU_ISA": self.isa, "GANG": self.gang, "THREADS": "2"}
        settings["TUNE"] = "eager" if self.optimization == "tuned" else "auto"
        return os.environ | {f"SEALEVEL_{name}": "" if value == "auto" else value for name, value in settings.items()}

    def build_flags(self) -> str:
        return "-ze-fp32-correctly-rounded-divide-sqrt" + " -ze-opt-disable" * (self.optimization == "noopt")


def parse_configuration(text: str) -> Configuration:
    return Configuration(*text.split("/"))


def usable_isas() -> tuple[str, ...]:
    flags = Path("/proc/cpuinfo").read_text().split()
    return ISAS[: 1 + ("avx2" in flags) + ("avx512vl" in flags)]


def all_configurations(device: str) -> list[Configuration]:
    if device != "cpu":
        shapes = itertools.product(("auto", *GPU_GANGS), ("opt", "tuned"))
        return [Configuration(device, optimization="noopt"), *(Configuration(device, "auto", *each) for each in shapes)]
    choices = itertools.product(usable_isas(), ("1x1", "auto", *GANGS), ("opt", "tuned", "noopt"), MEMORIES)
    return [Configuration(device, *choice) for choice in choices]


def some_configurations(device: str, rng: random.Random, others: int) -> list[Configuration]:
    """A gang of one, the default, and some others."""
    if device != "cpu":
        choices = all_configurations(device)
        return choices[:3] + rng.sample(choices[3:], min(others, len(choices) - 3))

    def with_gang(gang: str) -> Configuration:
        optimization = rng.choice(("opt", "tuned", "tuned", "noopt"))
        return Configuration(device, rng.choice(usable_isas()), gang, optimization, rng.choice(MEMORIES))

    # A shape's compile time grows with its size, so the large ones come up less often.
    weights = [1 / (int(lanes) * int(rows)) ** 0.5 for lanes, rows in (gang.rstrip("yz").split("x") for gang in GANGS)]
    gangs = rng.choices(("auto", *GANGS), (0.6, *weights), k=others)
    return [with_gang("1x1"), Configuration(device), *map(with_gang, gangs)]


def run_once(cases: list[Case], how: Configuration, folder: Path, tools: Tools, detail: str) -> tuple[list[str], str]:
    """The results of as many cases as the runner lived through, and how it ended if it did not end well."""
    command = [str(tools.programs / "random-runner"), how.build_flags(), how.memory, detail]
    lines = "".join(case.line for case in cases).encode()
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=how.environment(),
            input=lines,
            capture_output=True,
            timeout=RUNNER_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as timeout:
        return (timeout.stdout or b"").decode().splitlines(), "hang"
    if done.returncode == NO_DEVICE:
        raise NoDeviceError(how.device)
    ending = signal.Signals(-done.returncode).name if done.returncode < 0 else "error"
    said = " ".join(done.stderr.decode(errors="replace").split())[:400]
    return done.stdout.decode().splitlines(), f"{ending} {said}".strip() if done.returncode else ""


def failures(cases: list[Case], how: Configuration, folder: Path, tools: Tools) -> list[tuple[Case, str]]:
    """The cases that go wrong, each with its symptom. The runner starts again after one that ends it."""
    found = []
    while cases:
        results, ending = run_once(cases, how, folder, tools, "hashes")
        found += [
            (case, "wrong result") for case, result in zip(cases, results, strict=False) if result != case.expected
        ]
        if ending or len(results) < len(cases):
            found.append((cases[min(len(results), len(cases) - 1)], ending or "no result"))
        cases = cases[len(results) + 1 :]
    return found
