"""Shrinks a failing kernel by deleting statements, and says where its results differ."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from configuration import Configuration, failures, run_once
from generator.model import Code, Kernel
from prepare import SuiteError, Tools, prepare, run_reference


def delete_what_can_go(code: Code, still_fails: Callable[[], bool]) -> bool:
    """Goes backward, so that a name's uses go before its declaration. Gives whether anything went."""
    progress = False
    for i, part in reversed(list(enumerate(code.parts))):
        if isinstance(part, Code):
            del code.parts[i]
            if still_fails():
                progress = True
            else:
                code.parts.insert(i, part)
                progress |= delete_what_can_go(part, still_fails)
    return progress


def differences(kernel: Kernel, producer: str, how: Configuration, folder: Path, tools: Tools) -> list[str]:
    cases = prepare([kernel], producer, folder, tools, Counter())
    results, ending = run_once(cases, how, folder, tools, "elements")
    if ending:
        return [ending]
    expected = run_reference([cases[0].line], folder, tools, "forward", "elements")
    buffers = [argument.name for argument in kernel.arguments if argument.kind == "buffer"]
    lines = []
    for name, right, got in zip(buffers, expected[0].split()[1:], results[0].split()[1:], strict=True):
        pairs = zip(right.split(",")[1:], got.split(",")[1:], strict=True)
        wrong = [f"[{i}] is 0x{b}, not 0x{a}" for i, (a, b) in enumerate(pairs) if a != b]
        if right != got:
            lines.append(f"{name}: {len(wrong)} wrong: {'; '.join(wrong[:6]) or 'written out of bounds'}")
    return lines


def reduce(kernel: Kernel, producer: str, how: Configuration, folder: Path, tools: Tools) -> None:
    def symptom() -> str:
        try:
            cases = prepare([kernel], producer, folder, tools, Counter())
        except SuiteError:
            return ""
        found = failures(cases, how, folder, tools) if cases[0].producer == producer else []
        return found[0][1].split()[0] if found else ""

    first = symptom()
    while first and delete_what_can_go(kernel.code, lambda: symptom() == first):
        pass
    print(kernel.code)
    print(kernel.launch, *(f"{a.name}={a.number}" for a in kernel.arguments if a.kind == "value"))
    print(*differences(kernel, producer, how, folder, tools) or ["no failure"], sep="\n")
    print(f"The source and its SPIR-V are in {folder}")
