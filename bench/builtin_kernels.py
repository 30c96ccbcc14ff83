"""A kernel for each built-in function and type. A work-item reads its operands, makes one call and stores the result.

An expression's operands are `x`, `y` and `z` of the kernel's type, and `n`, a small int. Integers are random bits.
Among floats, x lies between 0 and 1, y between -10 and 10, and z between 1 and 10.
"""

from collections.abc import Iterator
from dataclasses import dataclass

ITEMS = 1 << 18
GROUP = 256
REALS = {"half": "f2", "float": "f4", "double": "f8"}
INTEGERS = {
    sign + name: kind + size
    for name, size in (("char", "1"), ("short", "2"), ("int", "4"), ("long", "8"))
    for sign, kind in (("", "i"), ("u", "u"))
}
TYPES = REALS | INTEGERS
PRELUDE = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
"""


@dataclass
class Case:
    call: str
    type: str  # Of the operands' components.
    result: str = ""  # Of the result's components, if that differs.
    width: int = 1
    result_width: int = 0  # If it differs.
    body: str = ""  # In place of storing the call's value.
    needs: str = ""  # An extension's macro.
    comparable: bool = True  # Every driver must give about the same result.

    @property
    def label(self) -> str:
        return f"{vector(self.type, self.width)} {self.call}"

    def source(self, name: str) -> str:
        items, operand = ITEMS // self.width, vector(self.type, self.width)
        result = vector(self.result or self.type, self.result_width or self.width)
        return f"""#if {f"defined({self.needs})" if self.needs else 1}
kernel void {name}(global {result} *out, global const {operand} *in, global const {vector("int", self.width)} *small) {{
    size_t i = get_global_id(0), l = get_local_id(0);
    {operand} x = in[i], y = in[i + {items}], z = in[i + {2 * items}], t = 0;
    {vector("int", self.width)} n = small[i], m = 0;
    {self.body or f"out[i] = {self.call};"}
}}
#endif
"""


def vector(name: str, width: int) -> str:
    return f"{name}{width}" if width > 1 else name


def calls(**by_operands: str) -> list[str]:
    """Turns xy="hypot pow" into hypot(x, y) and pow(x, y)."""
    return [f"{name}({', '.join(operands)})" for operands, names in by_operands.items() for name in names.split()]


def maths(width: int) -> Iterator[Case]:
    plain = calls(
        x="acos acospi asin asinpi atanh",
        y="asinh atan atanpi cbrt ceil cos cosh cospi erf erfc exp exp2 expm1 fabs floor logb rint round sin sinh "
        "sinpi tan tanh tanpi trunc",
        z="acosh exp10 lgamma log log2 log10 log1p rsqrt sqrt tgamma",
        yz="atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter remainder",
        zx="pow powr",
        zn="ldexp pown rootn",
        xyz="fma mad",
    )
    for real in REALS:
        yield from (Case(call, real, width=width) for call in [*plain, "y / z"])
        yield Case("ilogb(y)", real, "int", width)
        for call in "fract(y, &t)", "modf(y, &t)", "sincos(y, &t)":
            yield Case(call, real, width=width, body=f"out[i] = {call} * x; out[i] += t;")
        for call in "frexp(y, &m)", "lgamma_r(z, &m)", "remquo(y, z, &m)":
            body = f"out[i] = {call} + convert_{vector(real, width)}(m);"
            yield Case(call, real, width=width, body=body)


def native(width: int) -> Iterator[Case]:
    for call in calls(y="cos sin exp exp2 exp10", x="tan", z="log log2 log10 recip rsqrt sqrt", zx="divide powr"):
        yield from (Case(prefix + call, "float", width=width) for prefix in ("native_", "half_"))


def common(width: int) -> Iterator[Case]:
    functions = calls(y="degrees radians sign", yz="max min step", yxz="clamp", yzx="mix", xzy="smoothstep")
    return (Case(call, real, width=width) for real in REALS for call in functions)


def geometric(_: int) -> Iterator[Case]:
    for real in REALS:
        for width in 2, 4:
            for call in calls(y="length", yz="distance dot") + calls(y="fast_length", yz="fast_distance") * (
                real == "float"
            ):
                yield Case(call, real, width=width, result_width=1)
            yield Case("normalize(y)", real, width=width)
        yield Case("cross(y, z)", real, width=4)
    yield Case("fast_normalize(y)", "float", width=4)


def integer(width: int) -> Iterator[Case]:
    functions = calls(
        x="clz ctz popcount", xy="add_sat hadd max min mul_hi rhadd rotate sub_sat", xyz="mad_hi mad_sat bitselect"
    )
    for name in INTEGERS:
        unsigned, operand = "u" + name.removeprefix("u"), vector(name, width)
        others = ["clamp(x, min(y, z), max(y, z))", f"x / (y | ({operand})1)"]
        yield from (Case(call, name, width=width, comparable="/" not in call) for call in functions + others)
        yield from (Case(call, name, unsigned, width) for call in calls(x="abs", xy="abs_diff"))
    for name, wider in zip(INTEGERS, list(INTEGERS)[2:], strict=False):
        yield Case(f"upsample(x, as_{vector('u' + name.removeprefix('u'), width)}(y))", name, wider, width)
    for name in "int", "uint":
        yield from (Case(call, name, width=width) for call in ("mul24(x >> 9, y >> 9)", "mad24(x >> 9, y >> 9, z)"))


def relational(width: int) -> Iterator[Case]:
    tests = calls(
        y="isfinite isinf isnan isnormal signbit",
        yz="isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered isunordered",
    )
    for real, mask in zip(REALS, ("short", "int", "long"), strict=True):
        yield from (Case(call, real, mask if width > 1 else "int", width) for call in tests)
        yield Case(f"select(x, y, convert_{vector(mask, width)}(n))", real, width=width)
        yield Case("bitselect(x, y, z)", real, width=width)
        yield from (Case(call, mask, "int", 4, 1) for call in calls(x="any all"))


def conversions(width: int) -> Iterator[Case]:
    for source in TYPES:
        for target in TYPES:
            if target in REALS:
                is_exact = int(TYPES[source][1]) < int(TYPES[target][1])
                modes = [""] if is_exact else ["", "_rtz", "_rtp", "_rtn"]
            else:
                roundings = ["", "_rte", "_rtp", "_rtn"] if source in REALS else [""]
                modes = [saturation + rounding for saturation in ("", "_sat") for rounding in roundings]
            operand = "z" if source in REALS else "x"
            for mode in modes * (source != target):
                yield Case(f"convert_{vector(target, width)}{mode}({operand})", source, target, width)


def vectors(_: int) -> Iterator[Case]:
    for width in 1, 2, 4, 8:
        suffix = vector("", width)
        yield Case(
            f"vload_half{suffix}", "half", "float", width, body=f"out[i] = vload_half{suffix}(i, (global half *)in);"
        )
        for real in "float", "double":
            for mode in "", "_rtz", "_rtp", "_rtn":
                name = f"vstore_half{suffix}{mode}"
                yield Case(name, real, "half", width, body=f"{name}(y, i, (global half *)out);")
    for name in "uchar", "float", "double":
        for count in 2, 3, 4, 8, 16:
            body = f"vstore{count}(vload{count}(i, (global {name} *)in) + ({name})1, i, (global {name} *)out);"
            yield Case(f"vload{count}, vstore{count}", name, width=count + (count == 3), body=body)
    for name, mask in ("uchar", "uchar"), ("float", "uint"), ("double", "ulong"):
        for width in 4, 16:
            picks = f"convert_{mask}{width}(n)"
            yield from (Case(call, name, width=width) for call in (f"shuffle(x, {picks})", f"shuffle2(x, y, {picks})"))


def atomics(_: int) -> Iterator[Case]:
    """Each on one address for the whole group, and on an address that depends on data."""
    updates = [f"atomic_{name}(P, x)" for name in ("add", "sub", "min", "max", "and", "or", "xor", "xchg")]
    updates += ["atomic_inc(P)", "atomic_cmpxchg(P, 0, x)"]
    for name, prefix in ("int", "atomic_"), ("long", "atom_"):
        for update in (text.replace("atomic_", prefix) for text in updates):
            for index in "0", "n + 8":
                call = update.replace("P", f"&out[get_group_id(0) * 32 + {index}]")
                label = update.replace("P", f"&global[{index}]")
                yield Case(label, name, body=call + ";", comparable="xchg" not in call)
                call = update.replace("P", f"&local[{index}]")
                body = f"local {name} bins[{GROUP}]; bins[l] = 0; barrier(CLK_LOCAL_MEM_FENCE);"
                body += f"{call.replace('local', 'bins')}; barrier(CLK_LOCAL_MEM_FENCE); out[i] = bins[l];"
                yield Case(call, name, body=body, comparable="xchg" not in call)


def copies(_: int) -> Iterator[Case]:
    for name, width in ("uchar", 1), ("float", 1), ("float", 4), ("double", 1):
        for function, stride in ("async_work_group_copy", ""), ("async_work_group_strided_copy", "2, "):
            body = f"""local {vector(name, width)} tile[{GROUP}];
    event_t done = {function}(tile, in + i - l, {GROUP}, {stride}0);
    wait_group_events(1, &done);
    tile[l] += y;
    barrier(CLK_LOCAL_MEM_FENCE);
    done = async_work_group_copy(out + i - l, tile, {GROUP}, 0);
    wait_group_events(1, &done);"""
            yield Case(function, name, width=width, body=body)


def groups(_: int) -> Iterator[Case]:
    """Drivers choose different sizes of sub-group, so those results cannot be compared."""
    folds = [f"{kind}_{op}(x)" for kind in ("reduce", "scan_inclusive", "scan_exclusive") for op in ("add", "max")]
    for name in "int", "long", "float", "double":
        for call in [*folds, "broadcast(x, 3)", *["any(n > 7)", "all(n < 8)"] * (name == "int")]:
            yield Case(f"work_group_{call}", name, needs="__opencl_c_work_group_collective_functions")
            yield Case(f"sub_group_{call}", name, needs="__opencl_c_subgroups", comparable=False)
        extended = {
            "shuffle": ["shuffle(x, n & 3)", "shuffle_xor(x, 1)"],
            "shuffle_relative": ["shuffle_up(x, 1)", "shuffle_down(x, 1)"],
            "ballot": ["ballot(n > 0).x", "broadcast_first(x)"],
            "non_uniform_arithmetic": ["non_uniform_reduce_add(x)", "non_uniform_scan_inclusive_add(x)"],
            "clustered_reduce": ["clustered_reduce_add(x, 4)"],
        }
        for extension, functions in extended.items():
            for call in functions:
                yield Case(f"sub_group_{call}", name, needs=f"cl_khr_subgroup_{extension}", comparable=False)


FAMILIES = {
    family.__name__: family
    for family in (maths, native, common, geometric, integer, relational, conversions, vectors, atomics, copies, groups)
}
