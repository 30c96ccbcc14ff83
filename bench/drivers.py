"""The drivers that a benchmark compares: how they are named on a command line, and how a process gets just one."""

import argparse
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PEERS = HERE.parent / ".deps/peers"
USUAL_PEERS = {
    "cpu": [f"intel={PEERS}/intel/lib/intel-ocl-cpu/libintelocl.so", f"pocl={PEERS}/pocl/lib/libpocl.so.2"],
    "gpu": ["nvidia=libnvidia-opencl.so.1"],
}


@dataclass
class Driver:
    name: str
    api: str
    library: str
    is_ours: bool = False
    device: str = "no run succeeded"

    def environment(self, device: str, folder: Path) -> dict[str, str]:
        """Makes this driver the only one that its loader sees, with its caches in the folder."""
        (folder / "driver.icd").write_text(self.library + "\n")
        inherited = {name: value for name, value in os.environ.items() if name != "OCL_ICD_FILENAMES"}
        return inherited | {
            "OCL_ICD_VENDORS": f"{folder}/",
            "ZE_ENABLE_ALT_DRIVERS": self.library,
            "SEALEVEL_DEVICES": "cuda" if device == "gpu" else "cpu",
            "XDG_CACHE_HOME": str(folder),
            "POCL_CACHE_DIR": str(folder / "pocl"),
            "CUDA_CACHE_PATH": str(folder),
        }


def parse_driver(text: str) -> Driver:
    parts = re.fullmatch(r"([\w.-]+)=(?:(ze|cl):)?(.+)", text)
    if not parts:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=LIBRARY or NAME=ze:LIBRARY")
    name, api, library = parts.groups("cl")
    return Driver(name, api, str(Path(library).absolute()) if "/" in library else library)


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number")
    return int(text)


def new_parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the options that every benchmark has."""
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add(
        "drivers",
        nargs="*",
        type=parse_driver,
        metavar="NAME=[ze:]LIBRARY",
        help="ours first, then the peers; OpenCL unless marked ze: (default: this build and the usual peers)",
    )
    add("--without", action="append", default=[], metavar="NAME", help="leave this driver out")
    add("--device", choices=["cpu", "gpu"], default="cpu")
    add("--build", type=Path, default=HERE.parent / "build", help="the folder with the runners and the SPIR-V")
    add("--json", type=Path, metavar="FILE", help="save the figures, for bench/report")
    return parser


def chosen_drivers(options: argparse.Namespace, apis: list[str]) -> list[Driver]:
    """Those named, or this build through each API and the usual peers. Ours are all with the first one's library."""
    usual = [f"sealevel-{api}={api}:{options.build}/lib/libsealevel.so" for api in apis] + USUAL_PEERS[options.device]
    drivers: list[Driver] = options.drivers or [parse_driver(text) for text in usual]
    names = {driver.name for driver in drivers}
    if len(names) < len(drivers):
        sys.exit("each driver needs a name of its own")
    if not names > set(options.without):
        sys.exit(f"--without takes some of {', '.join(sorted(names))}")
    for driver in drivers:
        driver.is_ours = driver.library == drivers[0].library
    return [driver for driver in drivers if driver.name not in options.without]
