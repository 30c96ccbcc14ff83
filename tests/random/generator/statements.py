"""Control flow, calls and barriers.

A loop, a switch, a web of gotos or a function settles first along which dimensions its items may part, and allows
only jumps that keep to that. So wherever `Scope.control` is empty, all items that have not returned come together.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from . import groups, memory, rows, variables
from .expressions import condition, element, index_below, value
from .model import Code, Counters, Function, Jump, Owned, Place, Scope, Shared
from .values import INT, INTEGER_TYPES, UINT, UNIFORM, VARYING, Dims, Value, arithmetic, cast, constant, unknown

MAX_DEPTH = 4
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def block(scope: Scope, count: int) -> list[Code]:
    """Up to `count` statements, and then a look at what they declared."""
    known_places = len(scope.places)
    codes = [statement(scope) for i in range(count) if i == 0 or scope.shared.budget > 0]
    declared = scope.places[known_places:]
    return codes + [variables.hashed(element(scope, p, scope.some_dims(), 0)) for p in declared if scope.chance(0.8)]


def body(scope: Scope) -> list[Code]:
    return block(scope.nested(), scope.between(1, 3))


def parting_dims(scope: Scope) -> Dims:
    keep_together = scope.shared.uses_barriers and not scope.control and scope.chance(0.5)
    return UNIFORM if keep_together else scope.some_dims()


def enter(scope: Scope, dims: Dims, trips: int = 1) -> Scope:
    """A scope under a condition. It is as deep as its parent, since `body` nests once more."""
    inner = scope.nested(dims, trips)
    inner.depth = scope.depth
    return inner


def branch(scope: Scope) -> Code:
    test = condition(scope, parting_dims(scope))
    inner = enter(scope, test.dims)
    code = Code(f"if ({test}) {{", *body(inner))
    if scope.chance(0.4):
        code.parts.append(Code("} else {", *body(inner)))
    code.parts.append("}")
    return code


def jump(scope: Scope) -> Code:
    allowed = [j for j in scope.jumps if scope.control <= j.dims]
    if not allowed:
        return variables.observe(scope)
    chosen = scope.weighted((0.25 if "return" in j.text else 1, j) for j in allowed)
    test = condition(scope, chosen.dims & scope.some_dims() if scope.chance(0.3) else chosen.dims)
    last_words = [variables.assign(scope.nested(test.dims))] if scope.chance(0.4) else []
    return Code(f"if ({test}) {{", *last_words, chosen.text, "}")


def catch(scope: Scope, *keywords: str) -> None:
    """Makes the scope the target of break, or of continue too."""
    scope.jumps = [j for j in scope.jumps if j.text not in keywords] + [Jump(k, scope.control) for k in keywords]


def some_trips(scope: Scope) -> int:
    return scope.between(2, max(2, min(9, scope.shared.max_trips // scope.trips)))


def loop_header(scope: Scope, counter: Value, start: Value, end: Value, step: int) -> tuple[list[str], str]:
    """The lines before and after the body of a loop that counts from start, or down to it, and stays below end."""
    declare = f"{counter.type.name} {counter}"
    forms = (
        ([f"for ({declare} = {start}; {counter} < {end}; {counter} += {step}) {{"], "}"),
        ([f"for ({declare} = {end}; {counter}-- > {start};) {{"], "}"),
        ([f"{declare} = {start};", "do {"], f"}} while (({counter} += {step}) < {end});"),
        ([f"{declare} = {start};", f"while ({counter}++ < {end}) {{"], "}"),
    )
    return scope.weighted(zip((5, step == 1, 1.5, step == 1), forms, strict=True))


def loop(scope: Scope) -> Code:
    """Its bounds may vary less than its exits do. A counter that is declared ahead of the loop lives on after it."""
    dims, trips, step = parting_dims(scope), some_trips(scope), scope.pick((1, 1, 1, 2, 16))
    type_ = scope.pick((INT, INT, UINT, scope.shared.index_type))
    start = cast(index_below(scope, 3 * step, dims, 0), type_) if scope.chance(0.3) else constant(0, type_)
    end = scope.shared.known(trips * step, type_)
    if scope.chance(0.6):
        end = cast(index_below(scope, trips * step + 1, dims if scope.chance(0.7) else UNIFORM, 0), type_)
    counter = Value(scope.shared.fresh("i"), type_, 0, max(start.hi, end.hi), start.dims | end.dims)
    opening, closing = loop_header(scope, counter, start, end, step)
    inner = enter(scope, dims, trips)
    inner.values.append(counter)
    catch(inner, "break;", "continue;")
    code = Code(*opening, *body(inner), closing)
    if len(opening) > 1:
        scope.values.append(replace(counter, hi=counter.hi + step, dims=inner.control))
    return code


def pointer_loop(scope: Scope) -> Code:
    array, dims = variables.some_array(scope), parting_dims(scope)
    trips = min(some_trips(scope), array.extents[0])
    step = scope.pick([s for s in (1, 1, 2, 3, 16) if s * trips <= array.extents[0]])
    start = index_below(scope, array.extents[0] - step * trips + 1, dims, 0)
    end = cast(start, INT) + cast(index_below(scope, trips + 1, dims, 0), INT) * step
    name = scope.shared.fresh("p")
    inner = enter(scope, dims, trips)
    cursor = replace(array, pattern=f"(*{name})", extents=(), pointer="", dims=array.dims | start.dims)
    inner.places += [cursor] * 2
    catch(inner, "break;", "continue;")
    declare = f"{variables.pointer_type(array)}{name} = {array.pointer} + {start}"
    test = f"{name} {scope.pick(('<', '!='))} {array.pointer} + {end}"
    return Code(
        f"for ({declare}; {test}; {name} += {step}) {{",
        variables.hashed(element(inner, cursor, dims)),
        *body(inner),
        "}",
    )


def switch(scope: Scope) -> Code:
    inner = enter(scope, parting_dims(scope))
    selector = cast(index_below(scope, scope.between(3, 8), inner.control), scope.pick(INTEGER_TYPES))
    catch(inner, "break;")
    labels = [f"case {n}" for n in scope.shared.rng.sample(range(6), scope.between(2, 4))]
    if scope.chance(0.6):
        labels.insert(scope.between(0, len(labels)), "default")
    endings = ([Code("break;")] if scope.chance(0.6) else [] for _ in labels)
    cases = (
        Code(f"{label}: {{", *block(inner.nested(), 1), *end, "}") for label, end in zip(labels, endings, strict=True)
    )
    return Code(f"switch ({selector}) {{", *cases, "}")


def goto_web(scope: Scope) -> Code:
    """Labelled blocks that jump forward freely and backward while fuel lasts. Most such cycles have two entries."""
    fuel, trips = scope.shared.fresh("fuel"), min(some_trips(scope), 4)
    labels = [scope.shared.fresh("L") for _ in range(scope.between(2, 3))]
    inner = enter(scope, parting_dims(scope), trips)
    entry = Code(f"if ({condition(inner, inner.control)}) goto {scope.pick(labels[1:])};")
    code = Code(f"int {fuel} = {trips - 1};", entry)
    for i, label in enumerate(labels):
        backward = [f"if ({fuel}-- > 0) goto {target};" for target in labels[: i + 1]]
        here = enter(inner, UNIFORM)
        here.jumps += [Jump(text, inner.control) for text in (*backward, *(f"goto {t};" for t in labels[i + 1 :]))]
        code.parts += [f"{label}: {{", *block(here.nested(), scope.between(1, 2)), "}"]
    code.parts.append(Code(f"if ({condition(inner, inner.control)} && {fuel}-- > 0) goto {labels[0]};"))
    return code


def mentioned(names: list[str], code: Code) -> list[str]:
    words = set(re.findall(r"\w+", "\n".join(code.lines())))
    return [name for name in names if name in words]


def with_ids(shared: Shared, code: Code) -> Code:
    """The code after the declarations of the ids that it uses."""
    return Code(*(Code(shared.id_lines[name]) for name in mentioned(list(shared.id_lines), code)), *code.parts)


def hand_over(scope: Scope, callee: Scope) -> dict[str, str]:
    """Gives a function some of the caller's private data. Returns parameters and their arguments."""
    passed = {}
    for array in [p for p in scope.places if p.writable and p.pointer and p.dims == VARYING][-2:]:
        callee.places.append(array)
        passed[variables.pointer_type(array) + array.pointer] = array.pointer
    for records in scope.records[-1:]:
        callee.records.append(records)
        callee.places += records.places()
        passed[f"{records.tag} *{records.name}"] = records.name
    return passed


def define_function(scope: Scope) -> Function:
    shared, dims = scope.shared, scope.control | parting_dims(scope)
    tiles = [p for p in scope.places if p.pointer in shared.tiles]
    callee = Scope(shared, dims, scope.depth + 1, scope.trips, places=tiles, jumps=[Jump("return h;", dims)])
    parameter = unknown(shared.fresh("c"), scope.pick(INTEGER_TYPES), scope.some_dims())
    callee.values.append(parameter)
    passed = hand_over(scope, callee)
    code = with_ids(shared, Code(*block(callee, scope.between(2, 4)), "return h;"))
    declarations = {
        name: variables.pointer_type(replace(tile, writable=True)) + name for name, tile in shared.tiles.items()
    }
    declarations |= {a.name: a.declaration.replace("restrict ", "") for a in shared.arguments}
    passed |= {declarations[name]: name for name in mentioned(list(declarations), code)}
    name = shared.fresh(shared.name + "_f")
    parameters = ", ".join(("uint h", f"{parameter.type.name} {parameter}", *passed))
    shared.definitions.append(Code(f"static uint {name}({parameters}) {{", *code.parts, "}"))

    def call(caller: Scope) -> str:
        return (
            f"h = {name}({', '.join(('h', value(caller, parameter.type, parameter.dims, 1).text, *passed.values()))});"
        )

    return Function(call, dims, scope.trips)


def call_function(scope: Scope) -> Code:
    callable_here = [f for f in scope.functions if scope.control <= f.dims and scope.trips <= 2 * f.trips]
    if callable_here and scope.chance(0.5):
        return Code(scope.pick(callable_here).call(scope))
    scope.functions.append(define_function(scope))
    return Code(scope.functions[-1].call(scope))


def writing_phase(scope: Scope, tile: Place) -> Scope:
    """A scope that nothing leaves early, and in which nothing reads the tile freely, under its own name or another."""
    inner = scope.nested()
    inner.places = [p for p in inner.places if p.space != "local" or (p.pointer in scope.shared.tiles and p != tile)]
    inner.jumps, inner.functions, inner.owned_tiles, inner.counted_tiles = [], [], [], []
    return inner


def exchange(scope: Scope, tile: Place) -> Code:
    """Between two barriers, items write their own elements of a tile, or count in it. Elsewhere they only read it."""
    inner = writing_phase(scope, tile)
    if tile.type in (INT, UINT) and scope.chance(0.4):
        inner.counted_tiles.append(
            Counters(tile.pointer, tile.type, tile.extents[0], scope.pick(memory.ATOMIC_OPERATIONS))
        )
        first = memory.atomic(inner)
    else:
        index, _ = memory.layout(scope, scope.shared.local_position, 1)
        own = index(constant(0))
        own = own if own.hi < tile.extents[0] else memory.linear(scope, scope.shared.local_position)
        inner.owned_tiles.append(Owned(tile.pointer, tile.type, 1, lambda _: own))
        first = memory.store(inner)
    rest = block(inner, scope.between(0, 2))
    return Code(BARRIER, first, *rest, BARRIER, variables.hashed(element(scope, tile, VARYING)))


def tree_reduction(scope: Scope, tile: Place) -> Code:
    item, count = memory.linear(scope, scope.shared.local_position), tile.extents[0]
    half = constant(1 << max(0, item.hi.bit_length() - 1), item.type)
    stride = half.named(scope.shared.fresh("i")).within(1, half.hi)
    mine, other = (unknown(tile.pattern.format(i), tile.type, VARYING) for i in (item, item + stride))
    total = f"{mine} + {other}" if tile.type.real else arithmetic("+", mine, other)
    header = f"for ({stride.type.name} {stride} = {half}; {stride} > 0; {stride} >>= 1) {{"
    step = Code(f"if ({item} < {stride} && {item + stride} < {count}) {mine} = {total};")
    return Code(BARRIER, header, step, BARRIER, "}", variables.hashed(element(scope, tile, UNIFORM)))


def synchronize(scope: Scope) -> Code:
    tiles = [p for p in scope.places if p.pointer in scope.shared.tiles]
    if not tiles or scope.chance(0.35):
        return Code(BARRIER)
    return (tree_reduction if scope.trips == 1 and scope.chance(0.2) else exchange)(scope, scope.pick(tiles))


def statement(scope: Scope) -> Code:
    shared = scope.shared
    shared.budget -= 1
    nests = scope.depth < MAX_DEPTH and shared.budget > 0
    repeats = nests and 2 * scope.trips <= shared.max_trips
    makers: tuple[tuple[float, Callable[[Scope], Code]], ...] = (
        (5, variables.assign),
        (2, variables.observe),
        (1.5, variables.declare_value),
        (1, variables.declare_scalar),
        (0.7, variables.declare_array),
        (0.3, variables.declare_records),
        (0.6 * bool(scope.records), variables.copy_record),
        (0.6, variables.declare_pointer),
        (1.5 if scope.vectors else 0.7, variables.vector_statement),
        (3.5, memory.store),
        (3 if scope.counted_tiles else 0.8, memory.atomic),
        (min(8, 2.5 * len(scope.jumps) - 1.5) * bool(scope.jumps), jump),
        (4 * nests, branch),
        (1.3 * nests, switch),
        (1.2 * nests, call_function),
        (4 * repeats, loop),
        (0.8 * repeats, pointer_loop),
        (1 * repeats, goto_web),
        (1, rows.copy_fields),
        (1 * (scope.trips == 1), rows.walk),
        (0.5 * (scope.trips == 1), rows.butterfly),
        ((6 + 4 * scope.depth) * (shared.uses_barriers and not scope.control), synchronize),
        ((8 + 4 * scope.depth) * (shared.sub_group_width > 0 and not scope.control), groups.collective),
    )
    return scope.weighted(makers)(scope)
