"""A whole kernel from a seed: its range, ids, local memory, bounds guard and body."""

import math
import random

from . import memory, variables
from .expressions import value
from .model import Argument, Code, Jump, Kernel, Launch, Place, Scope, Shared, Triple
from .statements import BARRIER, block, mentioned, with_ids
from .values import ALL_TYPES, INDEX_TYPES, INT, INTEGER_TYPES, UINT, ULONG, UNIFORM, VARYING, Value, cast, constant

AXES = "xyz"
MAX_GROUP_ITEMS = 1024
# The CPU device merges groups into larger gangs only if each of its workers gets over 512 items.
MERGED_ITEMS = 1100


def triple(numbers: list[int]) -> Triple:
    return numbers[0], numbers[1], numbers[2]


def some_group_size(rng: random.Random, rank: int) -> list[int]:
    widths = (1, 2, 3, 4, 5, 7, 8, 8, 13, 16, 16, 17, 24, 31, 32, 32, 33, 48, 64, 64, 65, 100)
    choices = [widths + ((128, 200, 256, 1024) if rank == 1 else ()), (1, 2, 2, 3, 4, 4, 5, 8, 9, 16), (1, 2, 3, 4)]
    while True:
        size = [rng.choice(choices[dim]) if dim < rank else 1 for dim in range(3)]
        if math.prod(size) <= (MAX_GROUP_ITEMS if rng.random() < 0.1 else 256):
            return size


def some_launch(rng: random.Random, *, large: bool) -> Launch:
    rank = rng.choice((1, 1, 2, 2, 2, 3))
    size = some_group_size(rng, rank)
    count = [rng.randint(1, 3) if dim < rank and math.prod(size) <= 128 else 1 for dim in range(3)]
    count[0] = max(count[0], rng.randint(1, 2))
    wanted = rng.choice(([64, 1, 1], [1, 16, 1], [64, 16, 1])) if large and rank > 1 else [1, 1, 1]
    wanted = rng.choice((wanted, [1, 1, 16])) if large and rank > 2 else wanted
    count = [max(c, -(-w // s)) for c, w, s in zip(count, wanted, size, strict=True)]
    while large and math.prod(size) * math.prod(count) < MERGED_ITEMS:
        count[rng.randrange(rank)] += 1
    # Ids that cross 2^31 or 2^32 in the middle of a gang.
    offsets = (0, 1, 5, 64, 1000, 2**31 - rng.randint(1, 40), 2**32 - rng.randint(1, 40))
    shifted = rng.random() < 0.3
    return Launch(
        triple(size), triple(count), triple([rng.choice(offsets) if shifted and d < rank else 0 for d in range(3)])
    )


def declare_id(shared: Shared, name: str, source: Value) -> Value:
    shared.id_lines[name] = f"const {source.type.name} {name} = {source};"
    return source.named(name)


def declare_ids(shared: Shared, dim: int) -> None:
    rng, launch, type_, axis = shared.rng, shared.launch, shared.index_type, AXES[dim]
    size, offset, along = launch.size(dim), launch.offset[dim], frozenset({dim})

    def query(name: str, lo: int, hi: int) -> Value:
        return Value(f"get_{name}({dim})", ULONG, lo, hi, along if name in ("global_id", "local_id") else UNIFORM)

    global_id = query("global_id", offset, offset + size - 1)
    local_id = cast(query("local_id", 0, launch.group_size[dim] - 1), type_)
    group_id = cast(query("group_id", 0, launch.group_count[dim] - 1), type_)
    group_size = cast(query("local_size", launch.group_size[dim], launch.group_size[dim]), type_)
    if rng.random() < 0.25:
        position = group_id * group_size + local_id
    else:
        position = cast(global_id - rng.choice((offset, offset, query("global_offset", offset, offset))), type_)
    shared.position.append(declare_id(shared, axis, position))
    shared.local_position.append(declare_id(shared, "l" + axis, local_id))
    if size > 1:
        shared.ids.append(declare_id(shared, "size_" + axis, cast(query("global_size", size, size), type_)))
    if offset:
        shared.ids.append(declare_id(shared, "g" + axis, cast(global_id, rng.choice(INDEX_TYPES))))
    if shared.uses_groups and size > 1:
        shared.ids += [shared.local_position[dim], declare_id(shared, "group_" + axis, group_id)]


def declare_tile(scope: Scope) -> list[str | Code]:
    """Local memory, which all items fill before any may leave."""
    shared = scope.shared
    name, type_ = shared.fresh("tile"), scope.pick((*ALL_TYPES, INT, UINT))
    item, items = cast(memory.linear(scope, shared.local_position), INT), math.prod(shared.launch.group_size)
    count = items * scope.pick((1, 1, 2)) + scope.pick((0, 0, 3))
    shared.tiles[name] = Place(name + "[{}]", type_, (count,), UNIFORM, "local", pointer=name)
    scope.places.append(shared.tiles[name])
    fill = f"for (int i = {item}; i < {count}; i += {items}) {name}[i] = ({type_.name})(i * 37 + 11);"
    if scope.chance(0.4):
        shared.arguments.append(Argument(name, "local", type_, count, f"local {type_.name} *{name}"))
        return [fill]
    return [f"LOCAL_VARIABLE {type_.name} {name}[{count}];", fill]


def bounds_guard(scope: Scope) -> str:
    """A test that the padding items fail, if there are any. From here on, positions are known to pass it."""
    shared, tests = scope.shared, []
    for dim, position in enumerate(shared.position):
        if dim == 0 or (position.hi > 0 and scope.chance(0.7)):
            bound = max(1, position.hi + 1 - scope.pick((0, 1, scope.between(0, shared.launch.group_size[dim]))))
            tests.append(f"{position} < {shared.known(bound, position.type)}")
            shared.position[dim] = position.within(0, bound - 1)
    return " && ".join(tests)


def kernel_body(scope: Scope) -> Code:
    shared = scope.shared
    tiles = [line for _ in range(scope.pick((0, 1, 1, 1, 2)) * shared.uses_barriers) for line in declare_tile(scope)]
    may_leave = not shared.sub_group_width
    guard = bounds_guard(scope) if may_leave and scope.chance(0.3 if shared.uses_barriers else 0.6) else ""
    shared.ids += [p for p in shared.position if p.hi > 0] * 2
    result = memory.new_output(scope, UINT, 1, for_all=True)
    finish = f"{result.name}[{result.index(constant(0))}] = h;"
    # An item that returns counts as arrived at later barriers. Most kernels with barriers do not rely on that.
    together = not may_leave or (shared.uses_barriers and scope.chance(0.55))
    scope.jumps.append(Jump(finish + " return;", UNIFORM if together else VARYING))
    start = [BARRIER] * bool(tiles) + [f"uint h = {value(Scope(shared), UINT, scope.some_dims(), 0)};"]
    declared = [variables.declare_scalar(scope) for _ in range(scope.between(1, 2))]
    scalars = [place for place in scope.places if place.writable]
    statements = block(scope, shared.budget)
    last_look = [variables.hashed(Value(p.pattern, p.type, 0, 0, p.dims)) for p in scalars]
    work: list[str | Code] = [*start, *declared, *statements, *last_look, Code(finish)]
    if guard and not shared.uses_barriers and scope.chance(0.4):
        return Code(f"if ({guard}) {{", *work, "}")
    return Code(*tiles, *([f"if (!({guard})) return;"] if guard else []), *work)


def generate(seed: int) -> Kernel:
    rng = random.Random(seed)
    style = rng.choices(("barriers", "groups", "merged"), (4, 2, 4))[0]
    launch = some_launch(rng, large=style == "merged" and rng.random() < 0.8)
    items = math.prod(launch.size(dim) for dim in range(3))
    budget = rng.choices((3, 6, 10, 16, 40), (3, 6, 5, 2, 0.3))[0]
    shared = Shared(
        rng,
        f"k{seed}",
        launch,
        rng.choice(INDEX_TYPES),
        style != "merged",
        style == "barriers",
        budget,
        max(8, min(64, 40000 // items)),
        rng.choice((4, 8, 16, 16, 32)) if style == "barriers" and rng.random() < 0.35 else 0,
    )
    for dim in range(3):
        declare_ids(shared, dim)
    shared.ids += [shared.passed(constant(rng.randint(0, 12), type_)) for type_ in (INT, rng.choice(INTEGER_TYPES))]
    body = with_ids(shared, kernel_body(Scope(shared)))
    used = mentioned([a.name for a in shared.arguments], body)
    arguments = [a for a in shared.arguments if a.name in used or f"{a.name}_too" in used]
    attribute = f"SUB_GROUPS_OF({shared.sub_group_width}) " * (shared.sub_group_width > 0)
    header = f"{attribute}kernel void {shared.name}({', '.join(a.declaration for a in arguments)}) {{"
    return Kernel(
        seed, shared.name, launch, arguments, shared.uses_barriers, Code(*shared.definitions, header, *body.parts, "}")
    )
