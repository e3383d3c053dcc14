"""A type of your own that is lowered to two values: `python examples/rationals.py`.

A `!rat.number` becomes a numerator and a denominator. The dialect says that, and what its own ops
do. Functions, calls, loops and selects of such numbers need nothing more.
"""

import pyir
from pyir import Op, Value
from pyir.dialects import arith, scf
from pyir.ir import InsertionPoint, ParametrizedType, Pure, Type, i64, operand, result
from pyir.native import JIT, lowering, type_lowering
from pyir.rewrite import Operands, conversion


class Rational(ParametrizedType, name="rat.number"):
    """A fraction in its lowest terms, with a positive denominator."""


class Make(Op, name="rat.make", traits=[Pure]):
    numerator: Value = operand(i64)
    denominator: Value = operand(i64)
    result = result(Rational())
    syntax = "$numerator `,` $denominator attr-dict"


class Add(Op, name="rat.add", traits=[Pure]):
    lhs: Value = operand(Rational())
    rhs: Value = operand(Rational())
    result = result(Rational())
    syntax = "$lhs `,` $rhs attr-dict"


@type_lowering
def two_integers(type: Rational) -> list[Type]:
    return [i64, i64]


@lowering
@conversion
def lower_add(op: Add, operands: Operands) -> Make:
    (a, b), (c, d) = operands.lhs, operands.rhs
    return Make(arith.AddI(arith.MulI(a, d), arith.MulI(c, b)), arith.MulI(b, d))


@lowering
@conversion
def lower_make(op: Make, operands: Operands) -> list[arith.DivSI]:
    """Divide both parts by their greatest common divisor, given the sign of the denominator."""
    zero, parts = arith.Constant(0, i64), [operands.numerator, operands.denominator]
    euclid = scf.While(parts, [i64, i64])
    with InsertionPoint(euclid.before_block):
        a, b = euclid.before_block.arguments
        scf.Condition(arith.CmpI(arith.CmpIPredicate.NE, b, zero), [a, b])
    with InsertionPoint(euclid.after_block):
        a, b = euclid.after_block.arguments
        scf.Yield([b, arith.RemSI(a, b)])
    divisor = euclid.results[0]
    differs = arith.CmpI(arith.CmpIPredicate.SLT, arith.XOrI(divisor, parts[1]), zero)
    signed = arith.Select(differs, arith.SubI(zero, divisor), divisor)
    return [arith.DivSI(part, signed) for part in parts]


PROGRAM = """
// start + 1/1 + 1/2 + ... + 1/n
func.func @harmonic(%start: !rat.number, %n: i64) -> !rat.number {
  %one = arith.constant 1 : i64
  %end = arith.addi %n, %one : i64
  %sum = scf.for %i = %one to %end step %one iter_args(%total = %start) -> !rat.number : i64 {
    %term = rat.make %one, %i
    %next = rat.add %total, %term
    scf.yield %next : !rat.number
  }
  return %sum : !rat.number
}
"""

if __name__ == "__main__":
    print(*JIT(pyir.parse(PROGRAM)).call("harmonic", (-1, 2), 10), sep="/")
