"""Statements on private data: scalars, arrays, structs, vectors and pointers.

Whatever an item computes reaches the output through `h`, a running hash that every function has.
"""

from dataclasses import replace

from .expressions import condition, element, index_below, input_buffer, literal, position, value
from .memory import some_output
from .model import Code, Place, Records, Scope, Vector
from .values import ALL_TYPES, DOUBLE, FLOAT, UCHAR, UINT, ULONG, USHORT, VARYING, Type, Value, constant, dims_of


def hashed(term: Value) -> Code:
    bits = f"{term.type.name}_bits({term})" if term.type.real else f"(ulong){term}"
    if term.type.bits == ULONG.bits:
        return Code(f"h = h * 31u + fold({bits});")
    return Code(f"h = h * 31u + (uint){bits if term.type.real else term};")


def observe(scope: Scope) -> Code:
    return hashed(value(scope, scope.pick(ALL_TYPES), scope.some_dims(), 2))


def declare_value(scope: Scope) -> Code:
    dims = scope.some_dims()
    result = position(scope, dims, 1) if scope.chance(0.6) else value(scope, scope.pick(ALL_TYPES), dims, 2)
    scope.values.append(result.named(scope.shared.fresh("c")))
    return Code(f"const {result.type.name} {scope.values[-1]} = {result};")


def declare_scalar(scope: Scope) -> Code:
    name, type_, dims = scope.shared.fresh("v"), scope.pick(ALL_TYPES), scope.some_dims()
    code = Code(f"{type_.name} {name} = {value(scope, type_, dims & scope.some_dims(), 1)};")
    scope.places.append(Place(name, type_, (), dims, writable=True, declared_under=scope.control))
    return code


def declare_array(scope: Scope) -> Code:
    name, type_ = scope.shared.fresh("a"), scope.pick(ALL_TYPES)
    count = scope.pick((2, 3, 4, 5, 8, 8, 19 if scope.trips == 1 else 6))
    dims = VARYING if scope.chance(0.7) else scope.some_dims()
    if scope.chance(0.5):
        first = [
            value(scope, type_, dims, 0) if scope.chance(0.4) else literal(scope, type_) for _ in range(min(count, 4))
        ]
        code = Code(f"{type_.name} {name}[{count}] = {{{', '.join(map(str, first))}}};")
    else:
        inner, counter = scope.nested(), scope.shared.fresh("i")
        inner.values.append(constant(0).named(counter).within(0, count - 1))
        fill = f"for (int {counter} = 0; {counter} < {count}; {counter}++) {name}[{counter}]"
        code = Code(f"{type_.name} {name}[{count}];", f"{fill} = {value(inner, type_, dims, 1)};")
    scope.places.append(Place(name + "[{}]", type_, (count,), dims, "private", True, name, scope.control))
    return code


def declare_records(scope: Scope) -> Code:
    shared = scope.shared
    fields = tuple((scope.pick(ALL_TYPES), scope.pick(((), (), (2,), (3,)))) for _ in range(scope.between(2, 4)))
    records = Records(shared.fresh("s"), f"struct {shared.fresh(shared.name + '_s')}", scope.between(1, 3), fields)
    members = (f"{t.name} m{i}{''.join(f'[{n}]' for n in extents)};" for i, (t, extents) in enumerate(fields))
    shared.definitions.append(Code(f"{records.tag} {{", *members, "};"))
    first = ", ".join(("{%s}" if extents else "%s") % value(scope, t, scope.some_dims(), 0) for t, extents in fields)
    scope.records.append(records)
    scope.places += records.places()
    return Code(f"{records.tag} {records.name}[{records.count}] = {{{{{first}}}}};")


def copy_record(scope: Scope) -> Code:
    if not scope.records:
        return declare_records(scope)
    records = scope.pick(scope.records)
    one, other = (f"{records.name}[{index_below(scope, records.count, scope.some_dims(), 0)}]" for _ in range(2))
    copy = replace(records, name=scope.shared.fresh("s"), count=1)
    scope.records.append(copy)
    scope.places += copy.places()
    start = f"{records.tag} {copy.name}[1] = {{0}};", Code(f"{copy.name}[0] = {one};")
    return Code(*start, assign_to(scope, scope.pick(copy.places())), Code(f"{other} = {copy.name}[0];"))


def assign_to(scope: Scope, place: Place) -> Code:
    target = element(scope, place, place.dims & scope.some_dims())
    inner = scope.nested()
    if not place.extents:
        inner.places += [place] * 3  # Favours recurrences.
    return Code(f"{target} = {value(inner, place.type, place.dims, 2)};")


def assign(scope: Scope) -> Code:
    places = [p for p in scope.places if p.writable and scope.control <= p.dims | p.declared_under]
    return assign_to(scope, scope.pick(places)) if places else observe(scope)


def some_array(scope: Scope) -> Place:
    """An array to point into. A private one may be written through the pointer under any condition."""
    arrays = [p for p in scope.places if p.pointer and (not p.writable or p.dims == VARYING)]
    if arrays and scope.chance(0.6):
        return scope.pick(arrays)
    return input_buffer(scope, scope.pick(ALL_TYPES), scope.between(30, 600))


def pointer_type(array: Place) -> str:
    return f"{array.space} {'' if array.writable else 'const '}{array.type.name} *"


def declare_pointer(scope: Scope) -> Code:
    """A pointer that is chosen at run time, from two arrays if there are two of a kind."""
    one = some_array(scope)
    alike = [p for p in (*scope.places, *scope.shared.inputs) if p.pointer and pointer_type(p) == pointer_type(one)]
    other = scope.pick([p for p in alike if p.dims == one.dims])
    count = scope.between(1, min(one.extents[0], other.extents[0], 12))
    test = condition(scope, scope.some_dims())
    starts = [index_below(scope, p.extents[0] - count + 1, scope.some_dims()) for p in (one, other)]
    name = scope.shared.fresh("p")
    dims = one.dims | dims_of(test, *starts)
    scope.places.append(replace(one, pattern=name + "[{}]", pointer=name, extents=(count,), dims=dims))
    return Code(f"{pointer_type(one)}{name} = {test} ? {one.pointer} + {starts[0]} : {other.pointer} + {starts[1]};")


def vector_value(scope: Scope, type_: Type, lanes: int, depth: int) -> str:
    """Its type is unsigned or floating, so that nothing can overflow."""
    name = f"{type_.name}{lanes}"
    same_width = [v for v in scope.vectors if v.lanes == lanes and (type_.real or not v.type.real)]
    if depth > 0:
        left, right = vector_value(scope, type_, lanes, depth - 1), vector_value(scope, type_, lanes, 0)
        if scope.chance(0.2):
            return f"VECTOR_MIN({name}, {left}, {right})"
        if lanes != 3 and scope.chance(0.25):
            order = ", ".join(str(scope.between(0, 2 * lanes - 1)) for _ in range(lanes))
            return f"__builtin_shufflevector({left}, {right}, {order})"
        return f"({left} {scope.pick('+-*' if type_.real else '+-*^|')} {right})"
    if same_width and scope.chance(0.6):
        other = scope.pick(same_width)
        return other.name if other.type == type_ else f"VECTOR_CONVERT({name}, {other.name})"
    source = input_buffer(scope, type_, scope.between(lanes, 900))
    if source.type == type_ and source.extents[0] >= lanes:
        index = index_below(scope, source.extents[0] // lanes, scope.some_dims())
        return f"VECTOR_LOAD({type_.name}, {lanes}, {index}, {source.pointer} + {source.extents[0] % lanes})"
    parts = [
        value(scope, type_, scope.some_dims(), 0) if scope.chance(2 / lanes) else literal(scope, type_)
        for _ in range(lanes)
    ]
    return f"(({name}){{{', '.join(map(str, parts))}}})"


def vector_statement(scope: Scope) -> Code:
    if scope.vectors and scope.chance(0.5):
        vector = scope.pick(scope.vectors)
        return Code(f"{vector.name} = {vector_value(scope, vector.type, vector.lanes, 1)};")
    output = some_output(scope)
    widths = [lanes for lanes in (2, 3, 4, 8) if lanes <= output.slots]
    if widths and output.adjacent and not output.owners and not output.type.signed:
        lanes = scope.pick(widths)
        stored = vector_value(scope, output.type, lanes, 1)
        return Code(
            f"VECTOR_STORE({output.type.name}, {lanes}, {stored}, {output.name} + {output.index(constant(0))});"
        )
    type_ = scope.pick((FLOAT, FLOAT, UINT, UINT, UCHAR, USHORT, ULONG, DOUBLE))
    vector = Vector(scope.shared.fresh("w"), type_, scope.weighted(((3, 2), (3, 3), (6, 4), (1, 8), (0.3, 16))))
    code = Code(f"{type_.name}{vector.lanes} {vector.name} = {vector_value(scope, type_, vector.lanes, 1)};")
    scope.vectors.append(vector)
    scope.places.append(Place(vector.name + "[{}]", type_, (vector.lanes,), VARYING, writable=True))
    return code
