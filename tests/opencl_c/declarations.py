"""Every built-in function that clang's header declares, for the features that the driver has, can be called."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

LANGUAGE = Path(__file__).resolve().parents[2] / "src/compiler/language.h"
ATTRIBUTE = re.compile(r"__attribute__\(\(\w+\)\)")
DECLARATION = re.compile(r"(\w+)\s*\(([^()]*)\)\s*;")
MISSING = re.compile("image|printf")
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


def call(name: str, parameters: list[str]) -> str:
    """A block that calls the function with a variable for each parameter."""
    arguments = []
    for parameter in parameters:
        words = re.findall(r"\w+|\*", parameter)
        plain = [word for word in words if word not in ("const", "volatile", "unsigned")]
        arguments.append(" ".join(words[:-1] if len(plain) > 1 and words[-1] != "*" else words))
    variables = "".join(f"{kind} a{i} = 0; " for i, kind in enumerate(arguments))
    return f"{{ {variables}{name}({', '.join(f'a{i}' for i in range(len(arguments)))}); }}\n"


def main() -> None:
    for standard in ("CL1.2", "CL3.0"):
        calls = [call(*declaration) for declaration in declarations(standard)]
        assert len(calls) > 8000, len(calls)
        source = '#pragma clang diagnostic ignored "-Weverything"\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n'
        source += "kernel void empty() {}\n"
        for first in range(0, len(calls), CALLS_IN_A_KERNEL):
            source += f"kernel void k{first}() {{\n{''.join(calls[first : first + CALLS_IN_A_KERNEL])}}}\n"
        with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
            file.write(source)
            file.flush()
            subprocess.run([sys.argv[1], "compile", file.name, "--std", standard, "-kempty", "-snone"], check=True)


if __name__ == "__main__":
    main()
