"""For the passes that must see every use of a symbol, and so work on whole ops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from pyir._rewriter._pass import _checked_regions
from pyir._storage._handles import Operation, Region
from pyir.rewrite import Rewriter


def owners_of(rewriter: Rewriter, regions: Sequence[Region]) -> Iterator[Operation]:
    """The ops that own `regions`, each if it is still there when its turn comes."""
    listed = _checked_regions(rewriter, regions)
    owners = dict.fromkeys(region.parent_op for region in listed)
    if len(listed) != sum(len(owner.regions) for owner in owners):
        raise ValueError("this pass runs on all the regions of an op, or on none")
    return (owner for owner in owners if not owner.is_erased)
