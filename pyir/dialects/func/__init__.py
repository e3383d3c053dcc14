"""The func dialect: functions, calls and returns."""

from pyir.dialects.func._ops import Call, CallIndirect, Constant, Func, Return
from pyir.ir import Dialect

__all__ = ["Call", "CallIndirect", "Constant", "Func", "Return"]


def _patterns_module() -> list[object]:
    from pyir.dialects.func import _patterns

    return [_patterns]


Dialect("func", patterns=_patterns_module, closed=True)
