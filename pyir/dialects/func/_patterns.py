"""The canonicalization patterns of the func dialect."""

from __future__ import annotations

from pyir.dialects.func._ops import Call, CallIndirect, Constant
from pyir.rewrite import pattern
from pyir.rewrite.guards import defined_by


@pattern(when=defined_by("callee", Constant))
def call_known_function(op: CallIndirect) -> Call | None:
    """An indirect call of a constant is a direct call."""
    function = op.callee.defining_op
    if not isinstance(function, Constant):
        return None
    call = Call(function.value, op.arguments, [result.type for result in op.results])
    call.arg_attrs, call.res_attrs = op.arg_attrs, op.res_attrs
    return call
