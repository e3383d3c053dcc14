"""What MLIR prints in custom syntax but cannot read back. Each is some ops' `fits_syntax`."""

from __future__ import annotations

from typing import Any

from pyir.ir import Operation, VectorType, self_contained


def is_readable_switch(op: Any) -> bool:
    """MLIR reads a case as a 64-bit number, and no `%0#1` among the default's operands."""
    if (numbers := op.case_values) is not None:
        if not isinstance(numbers.type, VectorType) or numbers.type.scalable_dims != (False,):
            return False
        if not -(1 << 63) <= min(numbers.values) <= max(numbers.values) < 1 << 63:
            return False
    sources = [value.defining_op for value in op.default_dest.operands]
    return all(source is None or len(source.results) == 1 for source in sources)


@self_contained
def has_no_attributes(op: Operation) -> bool:
    """MLIR reads no further attributes in this op's syntax."""
    return not op.attributes
