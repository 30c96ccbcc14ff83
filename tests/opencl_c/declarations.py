"""Every built-in function that clang's header declares, for the features that the driver has, can be called."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

LANGUAGE = Path(__file__).resolve().parents[2] / "src/compiler/language.h"
ATTRIBUTE = re.compile(r"__attribute__\(\(\w+\)\)")
DECLARATION = re.compile(r"(\w+)\s*\(([^()]*)\)\s*;")
MISSING = re.compile("printf")
# Such values can only come in as a kernel's arguments.
OPAQUE = re.compile(r"(?:read_only|write_only|read_write) image\w+_t|sampler_t")
CALLS_IN_A_KERNEL = 500


def declarations(standard: str) -> list[tuple[str, list[str]]]:
    features = ",+".join(re.findall(r"X\((\w{2,})\)", LANGUAGE.read_text()))
    command = ["clang-22", "--target=spir64", f"-cl-std={standard}", "-Xclang", f"-cl-ext=-all,+{features}"]
    command += ["-E", "-P", "-xcl", "-"]
    text = subprocess.run(command, input="#include <opencl-c.h>", capture_output=True, text=True, check=True).stdout
    found = DECLARATION.findall(ATTRIBUTE.sub("", text))
    return [
        (name, [] if parameters.strip() in ("", "void") else parameters.split(","))
        for name, parameters in found
        if not MISSING.search(name + parameters)
    ]


def argument_name(kind: str) -> str:
    return "the_" + kind.replace(" ", "_")


def call(name: str, parameters: list[str]) -> str:
    """A block that calls the function with a variable for each parameter."""
    variables, arguments = "", []
    for i, parameter in enumerate(parameters):
        words = re.findall(r"\w+|\*", parameter)
        plain = [word for word in words if word not in ("const", "volatile", "unsigned")]
        kind = " ".join(words[:-1] if len(plain) > 1 and words[-1] != "*" else words)
        opaque = OPAQUE.search(parameter)
        variables += "" if opaque else f"{kind} a{i} = 0; "
        arguments.append(argument_name(opaque[0]) if opaque else f"a{i}")
    return f"{{ {variables}{name}({', '.join(arguments)}); }}\n"


def main() -> None:
    for standard in ("CL1.2", "CL3.0"):
        found = declarations(standard)
        calls = [call(*declaration) for declaration in found]
        kinds = sorted({kind for _, parameters in found for kind in OPAQUE.findall(",".join(parameters))})
        signature = ", ".join(f"{kind} {argument_name(kind)}" for kind in kinds)
        assert len(calls) > 8000, len(calls)
        source = '#pragma clang diagnostic ignored "-Weverything"\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n'
        source += "kernel void empty() {}\n"
        for first in range(0, len(calls), CALLS_IN_A_KERNEL):
            source += f"kernel void k{first}({signature}) {{\n{''.join(calls[first : first + CALLS_IN_A_KERNEL])}}}\n"
        with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
            file.write(source)
            file.flush()
            subprocess.run([sys.argv[1], "compile", file.name, "--std", standard, "-kempty", "-snone"], check=True)


if __name__ == "__main__":
    main()
