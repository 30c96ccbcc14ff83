#!/usr/bin/env python3
"""Prints the table of docs/limits.md: what the compiler takes for a large program, and for one ten times that size."""

import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

SEALEVEL = Path(__file__).resolve().parents[2] / "build/bin/sealevel"
STEP = "x = x * 5 + p[x & 63]; if (x & 8) x ^= x >> 7;"


def kernel(body: str, name: str = "k") -> str:
    return f"kernel void {name}(global uint *p) {{ uint x = p[get_global_id(0)]; {body} p[get_global_id(0)] = x; }}\n"


def kernels(count: int) -> str:
    return "".join(kernel(STEP * 10, f"k{i or ''}") for i in range(count))


def types(depth: int) -> str:
    nest = "".join(f"typedef struct {{ uint a; t{i} in; }} t{i + 1};" for i in range(depth))
    return f"typedef uint t0; {nest}" + kernel(f"t{depth} t = ((global t{depth} *)p)[x]; x = t{'.in' * depth};")


def calls(depth: int) -> str:
    chain = "".join(f"uint f{i + 1}(global uint *p, uint x) {{ {STEP} return f{i}(p, x); }}" for i in range(depth))
    return f"uint f0(global uint *p, uint x) {{ return x; }} {chain}" + kernel(f"x = f{depth}(p, x);")


def inlined(count: int) -> str:
    return f"uint f(global uint *p, uint x) {{ {STEP * 5} return x; }}" + kernel("x = f(p, x);" * count)


def private(kib: int) -> str:
    fill = f"uint own[{kib * 256}]; for (int i = 0; i < {kib * 256}; i++) own[i] = x + i;"
    return kernel(f"{fill} barrier(CLK_GLOBAL_MEM_FENCE); x = own[p[0]];")


CASES: list[tuple[str, Callable[[int], str], int]] = [
    ("kernels in a module", kernels, 200),
    ("types nested", types, 20),
    ("calls nested", calls, 20),
    ("calls of a function with five branches", inlined, 100),
    ("KiB of private memory", private, 64),
]


def measure(source: str, module: Path) -> str:
    flags = ["--target=spir64", "-O2", "-Xclang", "-disable-llvm-passes", "-c", "-emit-llvm", "-xcl", "-", "-o-"]
    bitcode = subprocess.run(["clang-15", *flags], input=source.encode(), stdout=subprocess.PIPE, check=True).stdout
    subprocess.run(["llvm-spirv-15", "-o", module], input=bitcode, check=True)
    command = [str(SEALEVEL), "compile", "--kernel=k", "--local=64", "--show=none", str(module)]
    _, status, usage = os.wait4(os.posix_spawn(SEALEVEL, command, os.environ), 0)
    if status:
        sys.exit("the module does not compile")
    [bound] = struct.unpack_from("I", module.read_bytes(), 12)
    seconds = usage.ru_utime + usage.ru_stime
    return f"{module.stat().st_size >> 10:,} KiB | {bound:,} | {seconds:.2f} s | {usage.ru_maxrss >> 10} MiB"


def main() -> None:
    print("| program | SPIR-V | id bound | CPU time | memory |\n| --- | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder:
        for name, make, usual in CASES:
            for size in usual, 10 * usual:
                print(f"| {size:,} {name} | {measure(make(size), Path(folder, 'module.spv'))} |", flush=True)


if __name__ == "__main__":
    main()
