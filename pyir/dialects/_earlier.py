"""What the first shipped dialects keep for programs that were written before ops stated facts."""

from __future__ import annotations

from typing import Any

from pyir import interpreter as running
from pyir import rewrite
from pyir.ir import Op
from pyir.rewrite import RewritePattern, canonicalization_patterns


class InterpretedOp(Op):
    """Has an `interpret` method, for direct calls and for subclasses to build on."""

    def interpret(self, interpreter: Any, *operands: Any) -> Any:
        """Do what the op's facts say."""
        return running.interpret_by_facts(self, interpreter, *operands)

    # The interpreter and the driver pass over a method with this mark, and read the facts in C.
    vars(interpret)["_restates_facts"] = interpret


class FoldedOp(InterpretedOp):
    """Has a `fold` method as well."""

    def fold(self) -> Any:
        """The constants, or the earlier value, that the op's facts give for its results."""
        return rewrite.fold_by_facts(self)

    vars(fold)["_restates_facts"] = fold


def moved_pattern(name: str) -> RewritePattern:
    """To be the `__getattr__` of a module that a pattern has left, since pickles name that."""
    for pattern in () if name.startswith("_") else canonicalization_patterns():
        if pattern.name == name:
            return pattern
    raise AttributeError(f"there is no pattern '{name}'")
