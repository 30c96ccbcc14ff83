"""Turns kernels into cases: SPIR-V from a real producer, and the results that the host's C compiler gives."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from generator.model import Argument, Kernel

HERE = Path(__file__).resolve().parent
TOOL_SECONDS = 120

OPENCL_C = f"-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt -w -I{HERE} -c {{0}}.cl"
CLANG_22 = "clang-22 --target=spirv64 -fno-crash-diagnostics"
TEXT = f"{CLANG_22} -S -emit-llvm {OPENCL_C} -o {{0}}.ll"
BACK_END = f"{CLANG_22} -Xclang -disable-llvm-passes -mllvm -disable-lsr -c {{0}}.ll -o {{0}}.spv"
BITCODE = f"clang-15 --target=spir64 -emit-llvm {OPENCL_C} -o {{0}}.bc"
TRANSLATE = (
    "llvm-spirv-15 {0}.bc -o {0}.spv --spirv-max-version=1.3 "
    "--spirv-ext=+SPV_KHR_no_integer_wrap_decoration,+SPV_INTEL_arbitrary_precision_integers"
)
PRODUCERS = {
    "clang15-O0": (f"{BITCODE} -O0", TRANSLATE),
    "clang15-O2": (f"{BITCODE} -O2", TRANSLATE),
    "opencl-c": (f"clang-22 --target=spir64 -emit-llvm -O2 -Xclang -disable-llvm-passes {OPENCL_C} -o {{0}}.spv",),
    "clang22-O0": (f"{TEXT} -O0", f"{BACK_END} -O0"),
    "clang22-O2": (f"{TEXT} -O2", f"{BACK_END} -O2"),
}
# It gives bitcode for the driver's own front door, and no SPIR-V.
DIRECT_PRODUCER = "opencl-c"
# It takes over the kernels on which another producer fails.
TRUSTED_PRODUCER = "clang15-O0"
# Breaches of the specification that real modules have, and that the driver accepts.
TOLERATED = re.compile("before its dominator|has not been defined")
# Clang 22's back end widens an integer such as i2 and forgets to wrap its arithmetic. The module is valid and wrong.
# Its strength reduction makes more such integers, out of sight, and so is turned off.
ODD_ARITHMETIC = re.compile(r"= (add|sub|mul|shl|xor)( nuw| nsw)* i(?!(1|8|16|32|64) )\d+ ")


class SuiteError(Exception):
    """The fault is in the generator or its tools, and not in the driver."""


@dataclass(frozen=True)
class Tools:
    programs: Path  # The folder of random-reference and random-runner.
    cc: str
    check_generator: bool


@dataclass(frozen=True)
class Case:
    seed: int
    producer: str
    line: str  # As case.h describes it.
    expected: str


def failure_of(command: list[str], folder: Path) -> str:
    """What a command said if it failed, and otherwise nothing."""
    try:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TOOL_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        return f"{command[0]}: timed out"
    return f"{command[0]}: {done.stderr.strip() or done.returncode}" if done.returncode else ""


def source_of(kernels: list[Kernel]) -> str:
    return '#include "dialect.h"\n' + "".join(f"\n{kernel.code}" for kernel in kernels)


def try_to_produce(kernels: list[Kernel], producer: str, folder: Path, stem: str) -> str:
    (folder / f"{stem}.cl").write_text(source_of(kernels))
    checks = () if producer == DIRECT_PRODUCER else ("spirv-val {0}.spv",)
    for step in (*PRODUCERS[producer], *checks):
        failure = failure_of([word.format(stem) for word in step.split()], folder)
        if failure and not TOLERATED.search(failure):
            return failure
        if step.startswith(TEXT) and ODD_ARITHMETIC.search((folder / f"{stem}.ll").read_text()):
            return "clang-22: arithmetic on an integer of odd width"
    return ""


def produce(kernels: list[Kernel], producer: str, folder: Path, faults: Counter[str]) -> list[tuple[str, str]]:
    """Each kernel's producer and module. A failing batch is halved until the kernels at fault stand alone."""
    stem = f"{kernels[0].name}+{len(kernels)}-{producer}"
    failure = try_to_produce(kernels, producer, folder, stem)
    if not failure:
        return [(producer, f"{stem}.spv")] * len(kernels)
    if len(kernels) > 1:
        half = len(kernels) // 2
        return produce(kernels[:half], producer, folder, faults) + produce(kernels[half:], producer, folder, faults)
    if producer == TRUSTED_PRODUCER:
        raise SuiteError(failure)
    kind = re.sub(r"\b\d+\b", "N", failure.splitlines()[0])[:100]
    faults[f"{producer} failed on the kernel: {kind}"] += 1
    return produce(kernels, TRUSTED_PRODUCER, folder, faults)


def argument_words(argument: Argument) -> str:
    kind = {"value": "v", "local": "l", "alias": "a", "buffer": "r" if argument.type.real else "i"}[argument.kind]
    return f"{kind} {argument.type.bits // 8} {argument.number % 2**64}"


def case_line(kernel: Kernel, module: str) -> str:
    launch = kernel.launch
    numbers = (kernel.seed, int(kernel.uses_barriers), *launch.group_size, *launch.group_count, *launch.offset)
    words = (module, kernel.name, *numbers, len(kernel.arguments), *map(argument_words, kernel.arguments))
    return " ".join(map(str, words)) + "\n"


def c_entry(kernel: Kernel) -> str:
    """The function that reference.c calls, with a word for each argument."""
    casts = (f"({a.type.name})(ulong)" if a.kind == "value" else "" for a in kernel.arguments)
    passed = ", ".join(f"{cast}words[{i}]" for i, cast in enumerate(casts))
    return f"void run_{kernel.name}(void *const *words) {{ {kernel.name}({passed}); }}\n"


def compile_reference(kernels: list[Kernel], folder: Path, tools: Tools) -> None:
    (folder / "reference.c").write_text(source_of(kernels) + "".join(map(c_entry, kernels)))
    # Without -frounding-math, gcc turns 0.0 - (double)n into a negation, which gives -0.0 for 0.
    flags = ["-O0", "-w", "-ffp-contract=off", "-frounding-math", "-fPIC", "-shared", f"-I{HERE}"]
    if tools.check_generator:
        flags += ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]
    if failure := failure_of([tools.cc, *flags, "reference.c", "-o", "reference.so", "-lm"], folder):
        raise SuiteError(failure)


def run_reference(lines: list[str], folder: Path, tools: Tools, order: str, detail: str) -> list[str]:
    command = [str(tools.programs / "random-reference"), "./reference.so", order, detail]
    done = subprocess.run(command, cwd=folder, input="".join(lines), capture_output=True, text=True, check=False)
    results = done.stdout.splitlines()
    if done.returncode:
        raise SuiteError(f"the reference gave {done.returncode} after {len(results)} kernels: {done.stderr}")
    return results


def prepare(kernels: list[Kernel], producer: str, folder: Path, tools: Tools, faults: Counter[str]) -> list[Case]:
    folder.mkdir(parents=True, exist_ok=True)
    compile_reference(kernels, folder, tools)
    built = produce(kernels, producer, folder, faults)
    lines = [case_line(kernel, module) for kernel, (_, module) in zip(kernels, built, strict=True)]
    results = run_reference(lines, folder, tools, "forward", "hashes")
    if tools.check_generator:
        racy = set(run_reference(lines, folder, tools, "backward", "hashes")) - set(results)
        if racy:
            raise SuiteError(f"results depend on the order of work-items: {sorted(racy)}")
    return [
        Case(k.seed, by, line, result) for k, (by, _), line, result in zip(kernels, built, lines, results, strict=True)
    ]
