"""Puts an `scf.for` under a test of its bounds, for loop-invariant code motion."""

from __future__ import annotations

from typing import Any

from pyir.dialects.scf._branches import If
from pyir.dialects.scf._terminators import Yield
from pyir.ir import GuardableLoop, InsertionPoint, at_location, i1
from pyir.scalars import Computation, Predicate, Scalar, build_scalar


class GuardedByIf(GuardableLoop):
    def put_under_test(self, op: Any) -> None:
        less = Computation(
            Scalar.COMPARE, predicate=Predicate.ULT if op.unsigned else Predicate.SLT
        )
        with at_location(op.location):
            with InsertionPoint.before(op):
                runs = build_scalar("arith", less, [op.lower_bound, op.upper_bound], [i1])
                if runs is None:
                    return
                guard = If(runs, [result.type for result in op.results])
            for old, new in zip(op.results, guard.results, strict=True):
                old.replace_all_uses_with(new)
            with InsertionPoint.at_end(guard.then_block):
                op.move_before(Yield(op.results))
            if guard.has_else:
                with InsertionPoint.at_end(guard.else_block):
                    Yield(op.init_args)
