"""Functions of a sub-group or a work-group, for kernels whose items all return together."""

from . import variables
from .expressions import value
from .model import Code, Scope
from .values import UINT, VARYING, unknown


def some_operand(scope: Scope) -> str:
    return "h" if scope.chance(0.3) else value(scope, UINT, scope.some_dims(), 1).text


def collective(scope: Scope) -> Code:
    width, operand = scope.shared.sub_group_width, some_operand(scope)
    function = f"{scope.pick(('reduce', 'scan_inclusive', 'scan_exclusive'))}, {scope.pick(('add', 'max'))}"
    calls = (
        (3, f"SUB_GROUP_FOLD({width}, {function}, {operand})"),
        (1, f"WORK_GROUP_FOLD({function}, {operand})"),
        (3, f"SUB_GROUP_SHUFFLE({width}, {operand}, {some_operand(scope)})"),
    )
    return variables.hashed(unknown(scope.weighted(calls), UINT, VARYING))
