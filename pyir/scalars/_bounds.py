"""What an op that states no computation can still say about its result."""

from __future__ import annotations

from pyir.errors import DefinitionError
from pyir.ir import Trait

_LARGEST = (1 << 63) - 1


class ResultRange(Trait):
    """The op's one result is an integer from `low` to `high`, inclusive, when read as signed.

    A size has `ResultRange(0)`. The analysis of integer ranges starts from this.
    """

    def __init__(self, low: int, high: int = _LARGEST) -> None:
        if (
            type(low) is not int
            or type(high) is not int
            or not ~_LARGEST <= low <= high <= _LARGEST
        ):
            raise DefinitionError(
                f"ResultRange takes two 64-bit integers in order, not {low!r} and {high!r}"
            )
        self._bounds = low, high
