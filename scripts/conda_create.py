"""Installs a conda-forge package in a folder, on a machine with no conda client: conda_create.py FOLDER SPEC."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def create(folder: str, spec: str) -> None:
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(*sys.argv[1:]))
    # rattler's threads can crash the interpreter as it shuts down, which would look like a failed install.
    os._exit(0)
