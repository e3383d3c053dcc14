"""A base for ops whose constructor refuses all that the verifier would."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyir.errors import VerificationError
from pyir.ir import Op


class CheckedOp(Op):
    """For an op whose rules concern only its own operands, results and attributes."""

    if not TYPE_CHECKING:  # Type checkers derive each op's signature from its fields.

        def __init__(self, *arguments, **keywords):
            super().__init__(*arguments, **keywords)
            try:
                self.verify_op()
            except VerificationError as error:
                self.erase()
                raise TypeError(f"{type(self).__name__}(): {error}") from None
