"""Statements on neighbouring elements of a row that each item picks for itself, and on strides that double."""

from dataclasses import replace

from . import memory, variables
from .expressions import index_below, input_buffer
from .model import Code, Owned, Place, Scope
from .values import ALL_TYPES, INT, VARYING, Value, bitwise, cast, constant, unknown


def some_row(scope: Scope, length: int) -> tuple[Place, Value, int]:
    """A buffer, where the item's row starts in it, and the row's length, which may be less than was asked for."""
    pitch = length + scope.pick((0, 0, 1, 24))
    table = input_buffer(scope, scope.pick(ALL_TYPES), pitch * scope.between(20, 300) + length)
    length = min(length, table.extents[0])
    row = cast(index_below(scope, (table.extents[0] - length) // pitch + 1, scope.some_dims()), INT)
    return table, row * scope.shared.known(pitch, INT), length


def read(table: Place, index: Value) -> Value:
    return unknown(table.pattern.format(index), table.type, VARYING)


def output_like(scope: Scope, table: Place, slots: int) -> Owned:
    output = memory.new_output(scope, table.type, slots, for_all=True)
    scope.shared.outputs.append(output)
    return output


def copy_fields(scope: Scope) -> Code:
    """Reads some fields of a record, in any order, and then writes them to one of its own."""
    table, start, length = some_row(scope, scope.pick((2, 3, 4, 4, 7, 16)))
    fields = [i for i in range(length) if scope.chance(0.9)] + [0] * scope.chance(0.2)
    if scope.chance(0.3):
        scope.shared.rng.shuffle(fields)
    names = [scope.shared.fresh("f") for _ in fields]
    loads = [f"{table.type.name} {name} = {read(table, start + i)};" for name, i in zip(names, fields, strict=True)]
    if len(scope.shared.outputs) > memory.MAX_OUTPUTS or length > 8:
        return Code("{", *loads, *(variables.hashed(unknown(name, table.type, VARYING)) for name in names), "}")
    output = output_like(scope, table, length)
    stores = (f"{output.name}[{output.index(constant(i))}] = {name};" for name, i in zip(names, fields, strict=True))
    return Code("{", *loads, *map(Code, stores), "}")


def walk(scope: Scope) -> Code:
    """It may add up in memory, which an output that aliases that one then reads."""
    table, start, length = some_row(scope, scope.between(5, 40))
    end = scope.shared.known(length, INT)
    if scope.chance(0.5):
        end = cast(index_below(scope, length + 1, scope.some_dims()), INT)
    i = Value(scope.shared.fresh("i"), INT, 0, length - 1, end.dims)
    header = f"for (int {i} = 0; {i} < {end}; {i}++) {{"
    if scope.chance(0.25):
        header = f"for (int {i} = {end} - 1; {i} >= 0; {i}--) {{"
    element = read(table, start + i)
    if len(scope.shared.outputs) > memory.MAX_OUTPUTS or scope.chance(0.5):
        return Code(header, variables.hashed(element), "}")
    output = output_like(scope, table, 1)
    other = replace(output, name=scope.shared.alias(output.name))
    scope.shared.outputs.append(other)
    own, again = (f"{buffer.name}[{buffer.index(constant(0))}]" for buffer in (output, other))
    seen = [variables.hashed(unknown(again, table.type, VARYING))] * scope.chance(0.7)
    return Code(header, Code(f"{own} {'+=' if table.type.real else '^='} {element};"), *seen, "}")


def butterfly(scope: Scope) -> Code:
    table = input_buffer(scope, scope.pick(ALL_TYPES), 256)
    half = 1 << table.extents[0].bit_length() >> 2
    if half < 2:
        return variables.observe(scope)
    item = bitwise("&", cast(scope.pick(scope.shared.position), INT), half - 1)
    span = scope.shared.fresh("i")
    header = scope.pick((f"{span} = 1; {span} <= {half}; {span} <<= 1", f"{span} = {half}; {span} > 0; {span} >>= 1"))
    low = f"2 * {item} - ({item} & ({span} - 1))"
    indices = scope.pick(((low, f"{low} + {span}"), (f"{item} ^ {span}",)))
    return Code(
        f"for (int {header}) {{", *(variables.hashed(read(table, unknown(i, INT, VARYING))) for i in indices), "}"
    )
