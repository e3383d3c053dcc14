"""A dataflow analysis of your own: is each integer even or odd?

python examples/parity.py program.mlir
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import pyir
from pyir.analysis import ForwardAnalysis
from pyir.scalars import Scalar, computation_of

EVEN, ODD, EITHER = "even", "odd", "either"


class Parity(ForwardAnalysis[str]):
    """It asks what each op computes, so it serves arith, llvm and any dialect of yours."""

    unknown = EITHER

    def transfer(self, op: pyir.Operation, operands: Sequence[str]) -> list[str] | None:
        if len(op.results) == 1 and isinstance(number := op.result.constant, int):
            return [ODD if number % 2 else EVEN]
        computation = computation_of(op)
        scalar = computation and computation.scalar
        if scalar in (Scalar.MUL, Scalar.AND) and EVEN in operands:
            return [EVEN]
        if EITHER in operands:
            return None
        if scalar in (Scalar.MUL, Scalar.AND):
            return [ODD]
        if scalar in (Scalar.ADD, Scalar.SUB, Scalar.XOR):
            return [EVEN if operands[0] == operands[1] else ODD]
        return None


if __name__ == "__main__":
    module = pyir.parse(Path(sys.argv[1]).read_text(encoding="utf-8"))
    for value, parity in Parity().run(module).items():
        if value.defining_op is not None and parity != EITHER:
            value.defining_op.attributes["parity"] = parity
    print(module)
