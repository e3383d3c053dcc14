"""The flags and enumerations of the arith dialect."""

from enum import Enum

from pyir.ir import FlagsAttr


class FastMath(
    FlagsAttr,
    name="arith.fastmath",
    flags=("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"),
    all_flags="fast",
    separator=",",
):
    """What a float op may assume: `FastMath("nnan", "ninf")`, `FastMath("fast")`."""


class Overflow(FlagsAttr, name="arith.overflow", flags=("nsw", "nuw")):
    """The promise that an op does not wrap as signed (`"nsw"`) or unsigned (`"nuw"`) numbers."""


class CmpIPredicate(Enum):
    """How `CmpI` compares: `S` reads the operands as signed and `U` as unsigned."""

    EQ, NE, SLT, SLE, SGT, SGE, ULT, ULE, UGT, UGE = range(10)


class CmpFPredicate(Enum):
    """How `CmpF` compares: if an operand is NaN, those with `O` are false and with `U` true."""

    FALSE, OEQ, OGT, OGE, OLT, OLE, ONE, ORD, UEQ, UGT, UGE, ULT, ULE, UNE, UNO, TRUE = range(16)
