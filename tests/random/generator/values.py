"""Expressions that know their type, the range of their values and the dimensions along which they vary.

The ranges are what keeps kernels defined: signed arithmetic is written plainly where it cannot overflow, as real
kernels write it and as the compiler's no-wrap reasoning needs it, and goes through unsigned types elsewhere.
"""

import operator
from dataclasses import dataclass, replace

Dims = frozenset[int]
UNIFORM: Dims = frozenset()
VARYING: Dims = frozenset({0, 1, 2})


@dataclass(frozen=True)
class Type:
    name: str
    bits: int
    signed: bool = False
    real: bool = False

    @property
    def lo(self) -> int:
        return -(1 << (self.bits - 1)) if self.signed else 0

    @property
    def hi(self) -> int:
        return self.lo + (1 << self.bits) - 1

    def holds(self, lo: int, hi: int) -> bool:
        return self.lo <= lo and hi <= self.hi


CHAR, UCHAR = Type("char", 8, signed=True), Type("uchar", 8)
SHORT, USHORT = Type("short", 16, signed=True), Type("ushort", 16)
INT, UINT = Type("int", 32, signed=True), Type("uint", 32)
LONG, ULONG = Type("long", 64, signed=True), Type("ulong", 64)
FLOAT, DOUBLE = Type("float", 32, real=True), Type("double", 64, real=True)

# Repeats are weights.
INDEX_TYPES = (INT, INT, INT, INT, UINT, UINT, ULONG, ULONG, LONG)
INTEGER_TYPES = (INT, INT, INT, UINT, UINT, UINT, CHAR, UCHAR, SHORT, USHORT, LONG, ULONG)
ALL_TYPES = (*INTEGER_TYPES, FLOAT, FLOAT, FLOAT, DOUBLE)


@dataclass(frozen=True)
class Value:
    """An expression without side effects. If `dims` is empty, it is the same for all items of a group."""

    text: str
    type: Type
    lo: int
    hi: int
    dims: Dims

    def __str__(self) -> str:
        return self.text

    def named(self, name: str) -> "Value":
        return replace(self, text=name)

    def within(self, lo: int, hi: int) -> "Value":
        return replace(self, lo=lo, hi=hi)

    def __add__(self, other: "Value | int") -> "Value":
        return self if other == 0 else arithmetic("+", self, other)

    def __sub__(self, other: "Value | int") -> "Value":
        return self if other == 0 else arithmetic("-", self, other)

    def __mul__(self, other: "Value | int") -> "Value":
        return self if other == 1 else arithmetic("*", self, other)


def dims_of(*values: Value) -> Dims:
    return UNIFORM.union(*(value.dims for value in values))


def unknown(text: str, type_: Type, dims: Dims) -> Value:
    return Value(text, type_, type_.lo, type_.hi, dims)


def truth(text: str, *operands: Value) -> Value:
    return Value(f"({text})", INT, 0, 1, dims_of(*operands))


def constant(number: int, type_: Type = INT) -> Value:
    """The number, wrapped into the type."""
    number = (number - type_.lo) % (1 << type_.bits) + type_.lo
    suffix = {UINT: "u", LONG: "L", ULONG: "UL"}.get(type_, "")
    text = f"{number + 1}{suffix} - 1" if number == type_.lo < 0 else f"{number}{suffix}"
    text = f"({text})" if number < 0 else text
    return Value(f"({type_.name}){text}" if type_.bits < INT.bits else text, type_, number, number, UNIFORM)


def cast(value: Value, type_: Type) -> Value:
    if value.type == type_:
        return value
    if value.type.real and not type_.real:
        return cast(Value(f"{value.type.name}_to_int({value})", INT, -(10**6), 10**6, value.dims), type_)
    text = f"({type_.name}){value}"
    if type_.real or not type_.holds(value.lo, value.hi):
        return unknown(text, type_, value.dims)
    return replace(value, text=text, type=type_)


def promoted(value: Value) -> Value:
    """The value as C's integer promotions see it."""
    return replace(value, type=INT) if value.type.bits < INT.bits else value


def operands(left: Value, right: Value | int) -> tuple[Value, Value]:
    left = promoted(left)
    return left, constant(right, left.type) if isinstance(right, int) else cast(promoted(right), left.type)


def infix(symbol: str, left: Value, right: Value) -> Value:
    return unknown(f"({left} {symbol} {right})", left.type, dims_of(left, right))


def arithmetic(symbol: str, first: Value, second: Value | int) -> Value:
    """Integer +, - or *, which wraps if it must."""
    left, right = operands(first, second)
    apply = {"+": operator.add, "-": operator.sub, "*": operator.mul}[symbol]
    corners = [apply(a, b) for a in (left.lo, left.hi) for b in (right.lo, right.hi)]
    if left.type.holds(min(corners), max(corners)):
        return infix(symbol, left, right).within(min(corners), max(corners))
    unsigned = UINT if left.type.bits == UINT.bits else ULONG
    return cast(infix(symbol, cast(left, unsigned), cast(right, unsigned)), left.type)


def bitwise(symbol: str, first: Value, second: Value | int) -> Value:
    left, right = operands(first, second)
    result = infix(symbol, left, right)
    if symbol == "&" and right.lo >= 0:
        return result.within(0, min(left.hi, right.hi) if left.lo >= 0 else right.hi)
    if left.lo < 0 or right.lo < 0:
        return result
    small, large = sorted((left.hi, right.hi))
    return result.within(0, large | ((1 << small.bit_length()) - 1))


def shift(symbol: str, value: Value, count: Value) -> Value:
    value = promoted(value)
    if count.lo < 0 or count.hi >= value.type.bits:
        count = bitwise("&", count, value.type.bits - 1)
    if symbol == ">>":
        corners = [a >> b for a in (value.lo, value.hi) for b in (count.lo, count.hi)]
        return infix(symbol, value, count).within(min(corners), max(corners))
    if value.lo >= 0 and value.hi << count.hi <= value.type.hi:
        return infix(symbol, value, count).within(value.lo << count.lo, value.hi << count.hi)
    return cast(infix(symbol, cast(value, UINT if value.type.bits == UINT.bits else ULONG), count), value.type)


def divide(symbol: str, first: Value, second: Value | int) -> Value:
    """Integer / or %. A divisor that could trap is tested first, so it stays in the lanes that are switched off."""
    left, right = operands(first, second)
    result = infix(symbol, left, right)
    if right.lo <= 0:
        safe = f"{right} != 0 && {right} != -1" if right.type.signed else f"{right} != 0"
        return unknown(f"({safe} ? {result} : {left})", left.type, result.dims)
    if symbol == "%":
        return result.within(min(0, max(left.lo, 1 - right.hi)), max(0, min(left.hi, right.hi - 1)))
    return result.within(min(left.lo // right.lo, left.lo // right.hi), max(0, left.hi // right.lo))


def extreme(name: str, first: Value, second: Value | int) -> Value:
    """Integer min or max."""
    left, right = operands(first, second)
    pick = min if name == "min" else max
    lo, hi = pick(left.lo, right.lo), pick(left.hi, right.hi)
    return Value(
        f"{name}(({left.type.name}){left}, ({left.type.name}){right})", left.type, lo, hi, dims_of(left, right)
    )


def choose(condition: Value, yes: Value, no: Value) -> Value:
    yes, no = operands(yes, no)
    lo, hi = min(yes.lo, no.lo), max(yes.hi, no.hi)
    return Value(f"({condition} ? {yes} : {no})", yes.type, lo, hi, dims_of(condition, yes, no))


def compare(symbol: str, first: Value, second: Value | int) -> Value:
    left, right = operands(first, second)
    return truth(f"{left} {symbol} {right}", left, right)
