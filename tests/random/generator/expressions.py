"""Random expressions. Each function takes the dimensions along which its result may vary."""

from .model import Place, Scope
from .values import (
    ALL_TYPES,
    INDEX_TYPES,
    INT,
    INTEGER_TYPES,
    UCHAR,
    UINT,
    ULONG,
    UNIFORM,
    VARYING,
    Dims,
    Type,
    Value,
    arithmetic,
    bitwise,
    cast,
    choose,
    compare,
    constant,
    dims_of,
    divide,
    extreme,
    infix,
    promoted,
    shift,
    truth,
    unknown,
)

MAX_ELEMENTS = 1 << 15
MAX_INPUTS = 4
STRIDES = (1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 5, 8, 16, 33, 100)
COMPARISONS = ("<", "<", "<=", ">", ">=", "==", "!=")


def literal(scope: Scope, type_: Type) -> Value:
    if type_.real:
        number = scope.pick((0.0, 1.0, 0.5, 0.1, 3.0, 1e-3, 1e20, scope.between(1, 9999) / 37))
        return unknown(f"({scope.pick(('', '-'))}{number!r}{'f' if type_.bits == INT.bits else ''})", type_, UNIFORM)
    edge = scope.pick((type_.lo, type_.hi, -1, 1 << scope.between(0, type_.bits - 1)))
    return constant(scope.weighted(((6, scope.between(0, 17)), (1, edge), (2, scope.between(0, type_.hi)))), type_)


def named_integer(scope: Scope, dims: Dims) -> Value:
    """An id, a loop counter or another value of known range, by preference one that really varies."""
    choices = [v for v in (*scope.shared.ids, *scope.values, *scope.values[-2:]) if v.dims <= dims and not v.type.real]
    return scope.weighted(((4 if v.dims else 1) * (1 if v.lo < v.hi else 0.3), v) for v in choices)


def affine(scope: Scope, dims: Dims) -> Value:
    """A sum of small multiples of ids and counters."""
    type_ = scope.shared.index_type if scope.chance(0.7) else scope.pick(INDEX_TYPES)
    total = cast(named_integer(scope, dims), type_) * scope.pick(STRIDES)
    for _ in range(scope.pick((0, 0, 1, 1, 2))):
        term = cast(named_integer(scope, dims), type_)
        total += term * scope.shared.known(scope.between(2, 70), type_) if scope.chance(0.3) else term
    if scope.chance(0.15):
        return constant(total.hi, type_) - total
    return total + scope.between(1, 9) if scope.chance(0.3) else total


def position(scope: Scope, dims: Dims, depth: int) -> Value:
    """An index of any range: affine, nearly so, or taken from data."""
    if depth > 0 and scope.chance(0.15):
        return value(scope, scope.pick(INTEGER_TYPES), dims, depth - 1)
    base = affine(scope, dims)
    return scope.weighted(
        (
            (12, base),
            (2, base - scope.between(1, 9)),
            (1, bitwise("^", base, scope.pick((1, 2, 3, 8, 21)))),
            (1, divide("/", base, scope.pick((2, 3, 4, 16)))),
            (0.5, shift(">>", base, constant(scope.between(1, 3)))),
            (0.5, shift("<<", base, constant(scope.between(1, 3)))),
            (0.5, bitwise("|", base * 2, 1)),
            (1, cast(base + scope.between(200, 255), UCHAR)),
            (0.5, cast(base, UINT) - scope.between(1, 40)),
            (0.5, cast(cast(base, UINT) + (INT.hi - scope.between(0, 40)), INT)),
        )
    )


def fit(scope: Scope, index: Value, count: int) -> Value:
    """The index, clamped or wrapped into [0, count) unless it is there already."""
    index = promoted(index)
    if index.lo >= 0 and index.hi < count:
        return index
    if count == 1:
        return constant(0)
    if index.hi - index.lo < 4 * count + 64 and scope.chance(0.4):
        index = extreme("max", index, 0) if index.lo < 0 else index
        return extreme("min", index, count - 1)
    if scope.chance(0.4):
        return bitwise("&", index, (1 << (count.bit_length() - 1)) - 1)
    index = cast(index, UINT if index.type == INT else ULONG) if index.lo < 0 else index
    return divide("%", index, scope.shared.known(count, index.type) if scope.chance(0.3) else count)


def index_below(scope: Scope, count: int, dims: Dims, depth: int = 1) -> Value:
    if scope.chance(0.15):
        return constant(scope.between(0, count - 1))
    return fit(scope, position(scope, dims, depth), count)


def element(scope: Scope, place: Place, dims: Dims, depth: int = 1) -> Value:
    indices = [index_below(scope, count, dims, depth) for count in place.extents]
    return unknown(place.pattern.format(*indices), place.type, place.dims | dims_of(*indices))


def input_buffer(scope: Scope, type_: Type, count: int) -> Place:
    """A new read-only buffer of this type and size or, now and then, any earlier one."""
    shared = scope.shared
    if len(shared.inputs) >= MAX_INPUTS or (shared.inputs and scope.chance(0.3)):
        return scope.pick(shared.inputs)
    space = "constant" if count < 1000 and scope.chance(0.15) else "global"
    name = shared.buffer("in", f"{space} const", type_, count)
    shared.inputs.append(Place(name + "[{}]", type_, (count,), UNIFORM, space, pointer=name))
    return shared.inputs[-1]


def load(scope: Scope, type_: Type, dims: Dims, depth: int) -> Value:
    """A read of a buffer that ends at the last element read, or sooner if a test guards the read."""
    index = promoted(position(scope, dims, depth))
    count = index.hi + 1 if 0 <= index.hi < MAX_ELEMENTS else scope.between(20, 400)
    guarded = scope.chance(0.3)
    place = input_buffer(scope, type_, max(1, count - scope.between(0, 20)) if guarded else count)
    count = place.extents[0]
    if not guarded:
        return unknown(place.pattern.format(fit(scope, index, count)), place.type, index.dims)
    inside = compare("<", index, scope.shared.known(count, index.type))
    if index.lo < 0:
        inside = scope.pick((truth(f"{index} >= 0 && {inside}", index), compare("<", cast(index, ULONG), count)))
    return choose(inside, unknown(place.pattern.format(index), place.type, index.dims), literal(scope, place.type))


def leaf(scope: Scope, type_: Type, dims: Dims, depth: int) -> Value:
    places = [place for place in scope.places if place.dims <= dims]
    outputs = [o for o in (*scope.shared.outputs, *scope.owned_tiles) if not o.owners] if dims == VARYING else []
    reals = [v for v in scope.values if v.type.real and v.dims <= dims]
    kind = scope.weighted(
        (
            (8 * bool(places), "place"),
            (bool(outputs), "own"),
            (2 * bool(reals), "real"),
            (3, "load"),
            (4, "id"),
            (1, ""),
        )
    )
    if kind == "place":
        place = scope.weighted((1 + 2 * (p.type == type_) + 2 * (p.space == "local"), p) for p in places)
        return element(scope, place, dims, depth)
    if kind == "own":
        output = scope.pick(outputs)
        return unknown(
            f"{output.name}[{output.index(index_below(scope, output.slots, dims, 0))}]", output.type, VARYING
        )
    if kind == "real":
        return scope.pick(reals)
    if kind == "load":
        return load(scope, type_, dims, depth)
    if kind == "id":
        return affine(scope, dims) if scope.chance(0.4) else named_integer(scope, dims)
    return literal(scope, type_)


def call(name: str, type_: Type, *arguments: Value) -> Value:
    listed = ", ".join(f"({type_.name}){argument}" for argument in arguments)
    return unknown(f"{name}({listed})", type_, dims_of(*arguments))


def real_operation(scope: Scope, left: Value, right: Value) -> Value:
    """Only operations that IEEE 754 defines to the bit, and none that shows a NaN's sign or payload."""
    if scope.chance(0.75):
        return infix(scope.pick("++--**/"), left, right)
    if scope.chance(0.4):
        return call("fma", left.type, left, right, literal(scope, left.type))
    return infix("+", call(scope.pick(("fabs", "sqrt", "floor", "trunc")), left.type, left), right)


def integer_operation(scope: Scope, left: Value, right: Value) -> Value:
    kind = scope.weighted(((9, "+-*"), (4, "&|^^"), (2, "shift"), (1.2, "/%"), (1, "extreme"), (0.5, "call")))
    if kind == "+-*":
        return arithmetic(scope.pick(kind), left, right)
    if kind == "&|^^":
        return bitwise(scope.pick(kind), left, right)
    if kind == "shift":
        return shift(scope.pick(("<<", ">>")), left, right)
    if kind == "/%":
        return divide(scope.pick(kind), left, right)
    if kind == "extreme":
        return extreme(scope.pick(("min", "max")), left, right)
    name = scope.pick(("rotate", "mul_hi", "popcount", "clz"))
    return call(name, UINT, left, right) if name in ("rotate", "mul_hi") else call(name, UINT, left)


def value(scope: Scope, type_: Type, dims: Dims, depth: int) -> Value:
    if depth <= 0 or scope.chance(0.2):
        return cast(leaf(scope, type_, dims, depth), type_)
    left = value(scope, type_, dims, depth - 1)
    right = literal(scope, type_) if scope.chance(0.35) else value(scope, type_, dims & scope.some_dims(), depth - 1)
    if scope.chance(0.1):
        return cast(choose(condition(scope, dims, depth - 1), left, right), type_)
    return cast((real_operation if type_.real else integer_operation)(scope, left, right), type_)


def hidden_uniform(scope: Scope) -> Value:
    """A value that is the same for the whole group, though it is made of parts that are not."""
    dim = scope.pick((0, 0, 1))
    place, local = scope.shared.position[dim], scope.shared.local_position[dim]
    size = scope.shared.launch.group_size[dim]
    result = scope.pick((divide("/", place, scope.shared.known(size, place.type)), (place - local).within(0, place.hi)))
    return Value(result.text, result.type, result.lo, result.hi, UNIFORM)


def condition(scope: Scope, dims: Dims, depth: int = 1) -> Value:
    """A test that has a fair chance of going either way."""
    if depth > 0 and scope.chance(0.2):
        left, right = condition(scope, dims, depth - 1), condition(scope, dims & scope.some_dims(), depth - 1)
        return truth(f"{scope.pick(('', '', '!'))}{left} {scope.pick(('&&', '||'))} {right}", left, right)
    if not dims and scope.shared.uses_groups and scope.chance(0.15):
        tested = hidden_uniform(scope)
    elif scope.chance(0.5):
        tested = position(scope, dims, 0) if scope.chance(0.4) else named_integer(scope, dims)
    else:
        tested = value(scope, scope.pick(ALL_TYPES), dims, depth)
    if tested.type.real or scope.chance(0.15):
        return compare(scope.pick(COMPARISONS), tested, value(scope, tested.type, dims, 0))
    if tested.hi - tested.lo > MAX_ELEMENTS or scope.chance(0.2):
        tested = fit(scope, tested, scope.between(2, 8))
    return compare(
        scope.pick(COMPARISONS), tested, scope.shared.known(scope.between(tested.lo, tested.hi), tested.type)
    )
