"""What a generated kernel is made of, and what the generator knows at each point in it."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from .values import UNIFORM, VARYING, Dims, Type, Value, constant

T = TypeVar("T")
Triple = tuple[int, int, int]


class Code:
    """Lines that can be deleted as a whole: if the rest still compiles, it is still a defined, race-free kernel."""

    def __init__(self, *parts: "str | Code") -> None:
        self.parts = list(parts)

    def lines(self) -> Iterator[str]:
        for part in self.parts:
            yield from [part] if isinstance(part, str) else part.lines()

    def __str__(self) -> str:
        text, depth = "", 0
        for line in self.lines():
            depth -= line.startswith("}")
            text += "    " * depth + line + "\n"
            depth += line.endswith("{")
        return text


@dataclass(frozen=True)
class Argument:
    """A kernel argument. `kind` is "buffer" or "local", with `number` elements; "value", which is `number`; or
    "alias", which is the buffer before it once more."""

    name: str
    kind: str
    type: Type
    number: int
    declaration: str


@dataclass(frozen=True)
class Launch:
    group_size: Triple
    group_count: Triple
    offset: Triple

    def size(self, dim: int) -> int:
        return self.group_size[dim] * self.group_count[dim]


@dataclass
class Kernel:
    seed: int
    name: str
    launch: Launch
    arguments: list[Argument]
    uses_barriers: bool
    code: Code


@dataclass(frozen=True)
class Place:
    """A scalar or an array that may be read at any index. Its text is `pattern` with one index for each extent."""

    pattern: str
    type: Type
    extents: tuple[int, ...]
    dims: Dims
    space: str = "private"
    writable: bool = False
    pointer: str = ""  # To its first element, if it is a plain array.
    declared_under: Dims = UNIFORM


@dataclass(frozen=True)
class Owned:
    """An array in which each item has `slots` elements to itself."""

    name: str
    type: Type
    slots: int
    index: Callable[[Value], Value]
    adjacent: bool = False  # An item's slots lie side by side.
    owners: str = ""  # A condition, if only some items have any.


@dataclass(frozen=True)
class Counters:
    """An array that all items update with one atomic operation, so that their order does not matter."""

    name: str
    type: Type
    count: int
    operation: str


@dataclass(frozen=True)
class Vector:
    name: str
    type: Type
    lanes: int


@dataclass(frozen=True)
class Records:
    """A private array of structs."""

    name: str
    tag: str
    count: int
    fields: tuple[tuple[Type, tuple[int, ...]], ...]

    def places(self) -> list[Place]:
        return [
            Place(
                f"{self.name}[{{}}].m{i}" + "[{}]" * len(extents), type_, (self.count, *extents), VARYING, writable=True
            )
            for i, (type_, extents) in enumerate(self.fields)
        ]


@dataclass(frozen=True)
class Jump:
    """A statement that leaves for somewhere else. Only conditions that vary within `dims` may lead to it."""

    text: str
    dims: Dims


@dataclass
class Shared:
    """The state of one kernel's generation."""

    rng: random.Random
    name: str
    launch: Launch
    index_type: Type
    uses_groups: bool
    uses_barriers: bool
    budget: int  # Statements still to write.
    max_trips: int  # How often a statement may run in one item.
    sub_group_width: int = 0  # Zero unless the kernel may call group functions.
    id_lines: dict[str, str] = field(default_factory=dict)
    ids: list[Value] = field(default_factory=list)
    position: list[Value] = field(default_factory=list)  # Counted from zero, and below any bounds guard.
    local_position: list[Value] = field(default_factory=list)
    arguments: list[Argument] = field(default_factory=list)
    tiles: dict[str, Place] = field(default_factory=dict)
    inputs: list[Place] = field(default_factory=list)
    outputs: list[Owned] = field(default_factory=list)
    counters: list[Counters] = field(default_factory=list)
    definitions: list[Code] = field(default_factory=list)
    names: int = 0

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def known(self, number: int, type_: Type) -> Value:
        """A number, either written out or passed as an argument."""
        value = constant(number, type_)
        return value if self.rng.random() < 0.5 else self.passed(value)

    def passed(self, value: Value) -> Value:
        name = self.fresh("n")
        self.arguments.append(Argument(name, "value", value.type, value.lo, f"{value.type.name} {name}"))
        return value.named(name)

    def buffer(self, prefix: str, qualifiers: str, type_: Type, count: int) -> str:
        name = self.fresh(prefix)
        restrict = self.rng.choice(("", "restrict "))
        self.arguments.append(Argument(name, "buffer", type_, count, f"{qualifiers} {type_.name} *{restrict}{name}"))
        return name

    def alias(self, name: str) -> str:
        at = [argument.name for argument in self.arguments].index(name)
        buffer = replace(self.arguments[at], declaration=self.arguments[at].declaration.replace("restrict ", ""))
        twin = replace(buffer, name=f"{name}_too", kind="alias", declaration=f"{buffer.declaration}_too")
        self.arguments[at : at + 1] = [buffer, twin]
        return twin.name


@dataclass(frozen=True)
class Function:
    call: Callable[["Scope"], str]
    dims: Dims  # Of the conditions that it may be called under.
    trips: int


@dataclass
class Scope:
    """`control` holds the dimensions along which items may differ in reaching this point: none, for a barrier."""

    shared: Shared
    control: Dims = UNIFORM
    depth: int = 0
    trips: int = 1
    values: list[Value] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    vectors: list[Vector] = field(default_factory=list)
    records: list[Records] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    jumps: list[Jump] = field(default_factory=list)
    owned_tiles: list[Owned] = field(default_factory=list)
    counted_tiles: list[Counters] = field(default_factory=list)

    def nested(self, dims: Dims = UNIFORM, trips: int = 1) -> "Scope":
        inner = replace(self, control=self.control | dims, depth=self.depth + 1, trips=self.trips * trips)
        vars(inner).update({name: list(item) for name, item in vars(self).items() if isinstance(item, list)})
        return inner

    def chance(self, probability: float) -> bool:
        return self.shared.rng.random() < probability

    def between(self, lo: int, hi: int) -> int:
        return self.shared.rng.randint(lo, hi)

    def pick(self, choices: Sequence[T]) -> T:
        return self.shared.rng.choice(choices)

    def weighted(self, choices: Iterable[tuple[float, T]]) -> T:
        weights, items = zip(*choices, strict=True)
        chosen: T = self.shared.rng.choices(items, weights)[0]
        return chosen

    def some_dims(self) -> Dims:
        launch = self.shared.launch
        partial = ((2.5, frozenset({0})), (2.5, frozenset({1})), (0.5, frozenset({1, 2})))
        real = [(weight, dims) for weight, dims in partial if any(launch.size(dim) > 1 for dim in dims)]
        return self.weighted(((4, VARYING), (2, UNIFORM), *real))
