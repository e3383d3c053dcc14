"""The interface through which a loop op is put under a test of its bounds."""

from __future__ import annotations

from pyir._storage._handles import Operation
from pyir.ir.traits import Interface


class GuardableLoop(Interface):
    """A `LoopLike` op with bounds that can be put inside an `if`, where it is known to run."""

    def put_under_test(self, op: Operation) -> None:
        """Move the op into the first region of a new op that chooses by `lower < upper`.

        The new op needs `BranchOn` and `RegionFlow`, and its results take the place of the loop's.
        """
        raise NotImplementedError(f"the GuardableLoop of '{op.name}' must override put_under_test")
