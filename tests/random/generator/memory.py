"""Statements that write to memory which items share: stores to elements of their own, and atomics."""

import math
from collections.abc import Callable

from .expressions import MAX_ELEMENTS, condition, index_below, value
from .model import Code, Counters, Owned, Scope
from .values import ALL_TYPES, INT, LONG, UINT, ULONG, VARYING, Type, Value, bitwise, cast, constant, divide, truth

MAX_OUTPUTS = 3
MAX_COUNTERS = 2
ATOMIC_OPERATIONS = ("add", "add", "sub", "min", "max", "and", "or", "xor", "ticket")


def linear(scope: Scope, coordinates: list[Value], padding: int = 0) -> Value:
    """A different number for each combination of the coordinates, with the first of them fastest."""
    total = coordinates[-1]
    for coordinate in reversed(coordinates[:-1]):
        pitch = coordinate.hi + 1 + padding
        total = total * scope.shared.known(pitch, total.type) + coordinate if total.hi else coordinate
    return total


def permuted(scope: Scope, index: Value) -> Value:
    """Maps different values of the index, which starts at zero, to different values."""
    count = index.hi + 1
    return scope.weighted(
        (
            (8, index),
            (2, constant(index.hi, index.type) - index),
            (1, index + scope.between(1, 5)),
            (1, bitwise("^", index, scope.pick((1, 3, 4, 17)))),
            (1, divide("%", index + scope.between(1, count), count)),
            (1, bitwise("&", index + scope.between(1, count), (1 << index.hi.bit_length()) - 1)),
            (0.5, divide("%", index * 7, count) if math.gcd(count, 7) == 1 else index),
        )
    )


def layout(scope: Scope, coordinates: list[Value], slots: int) -> tuple[Callable[[Value], Value], bool]:
    """Where an item's slots lie, and whether they lie side by side."""
    order = coordinates if scope.chance(0.85) else coordinates[::-1]
    item = permuted(scope, linear(scope, order, scope.pick((0, 0, 0, 1, 3))))
    if slots > 1 and scope.chance(0.35):
        return lambda slot: cast(slot, item.type) * (item.hi + 1) + item, False
    stride = slots if (item.hi + 1) * 40 > MAX_ELEMENTS or scope.chance(0.85) else scope.between(slots, 40)
    return lambda slot: item * stride + (slot if slot.hi else 0), True


def new_output(scope: Scope, type_: Type, slots: int, *, for_all: bool) -> Owned:
    """A buffer with elements for each item, or for one item of each row, column or group."""
    shared = scope.shared
    coordinates, tests = list(shared.position), []
    if not for_all:
        for dim in scope.pick(((0,), (1,), (0, 1), (0, 1, 2))):
            if shared.uses_groups and scope.chance(0.5):
                chosen = shared.local_position[dim]
                coordinates[dim] = divide("/", coordinates[dim], chosen.hi + 1)
            else:
                chosen, coordinates[dim] = coordinates[dim], constant(0, shared.index_type)
            tests.append(f"{chosen} == {scope.pick((0, scope.between(0, chosen.hi)))}")
    index, adjacent = layout(scope, coordinates, slots)
    name = shared.buffer("out", "global", type_, index(constant(slots - 1)).hi + 1)
    return Owned(name, type_, slots, index, adjacent, " && ".join(tests))


def some_output(scope: Scope) -> Owned:
    outputs = scope.shared.outputs
    if len(outputs) < MAX_OUTPUTS and (not outputs or scope.chance(0.5)):
        slots = scope.pick((1, 1, 1, 2, 3, 4, 8))
        outputs.append(new_output(scope, scope.pick(ALL_TYPES), slots, for_all=scope.chance(0.75)))
        return outputs[-1]
    return scope.pick(outputs)


def own_element(scope: Scope, output: Owned) -> str:
    return f"{output.name}[{output.index(index_below(scope, output.slots, scope.some_dims()))}]"


def store_to(scope: Scope, output: Owned) -> Code:
    target = own_element(scope, output)
    stored = value(scope, output.type, scope.some_dims(), 2)
    if output.type in (INT, UINT) and scope.chance(0.1):
        old = scope.pick((f"atomic_xchg(&{target}, {stored})", f"atomic_cmpxchg(&{target}, {target}, {stored})"))
        line = f"h += (uint){old};"
    elif scope.chance(0.1):
        line = f"*({condition(scope, VARYING)} ? &{target} : &{own_element(scope, output)}) = {stored};"
    else:
        line = f"{target} {scope.pick(('=', '=', '+=' if output.type.real else '^='))} {stored};"
    return Code(f"if ({truth(output.owners)}) {line}" if output.owners else line)


def store(scope: Scope) -> Code:
    return store_to(scope, scope.pick(scope.owned_tiles) if scope.owned_tiles else some_output(scope))


def count_in(scope: Scope, counters: Counters) -> Code:
    prefix = "atom" if counters.type.bits == ULONG.bits else "atomic"
    name, last = counters.name, counters.count - 1
    if counters.operation == "ticket" and last > 0:
        # Which item draws which ticket is open, but not which tickets are drawn, nor any sum over them.
        ticket = f"{prefix}_inc(&{name}[{index_below(scope, last, scope.some_dims())}])"
        return Code(f"{prefix}_add(&{name}[{last}], ({counters.type.name})scramble((uint){ticket}));")
    index = index_below(scope, counters.count, scope.some_dims())
    operation = "add" if counters.operation == "ticket" else counters.operation
    return Code(f"{prefix}_{operation}(&{name}[{index}], {value(scope, counters.type, scope.some_dims(), 1)});")


def atomic(scope: Scope) -> Code:
    shared = scope.shared
    if scope.counted_tiles:
        return count_in(scope, scope.pick(scope.counted_tiles))
    if len(shared.counters) < MAX_COUNTERS:
        type_, count = scope.pick((INT, INT, UINT, UINT, LONG, ULONG)), scope.pick((1, 2, 5, 16, 100))
        name = shared.buffer("sum", "global", type_, count)
        shared.counters.append(Counters(name, type_, count, scope.pick(ATOMIC_OPERATIONS)))
    return count_in(scope, scope.pick(shared.counters))
