"""The `py` dialect: what Python's integers do that arith has no one op for."""

from pyir import Op, Value
from pyir.dialects import arith, cf
from pyir.interpreter import Interpreter, InterpreterError
from pyir.ir import IntegerAttr, NoEffects, Pure, i64, operand, result
from pyir.rewrite import pattern


class Square(Op, name="py.square", traits=[Pure]):
    x: Value = operand(i64)
    result = result(i64)
    syntax = "$x attr-dict"

    def fold(self) -> int | None:
        return None if (x := self.x.constant) is None else x * x

    def interpret(self, interpreter: Interpreter, x: int) -> int:
        return IntegerAttr.wrapping(x * x, i64).value


class Modulo(Op, name="py.mod", traits=[NoEffects]):
    """The remainder that has the sign of the divisor."""

    lhs: Value = operand(i64)
    rhs: Value = operand(i64)
    result = result(i64)
    syntax = "$lhs `,` $rhs attr-dict"

    def interpret(self, interpreter: Interpreter, lhs: int, rhs: int) -> int:
        if not rhs:
            raise InterpreterError("modulo by zero")
        return lhs % rhs


@pattern
def square_of_negation(op: Square) -> Square | None:
    match op.x.defining_op:
        case arith.SubI(Value(constant=0), x):
            return Square(x)
    return None


@pattern
def modulo_power_of_two(op: Modulo) -> arith.AndI | None:
    divisor = op.rhs.constant
    if divisor is None or divisor <= 0 or divisor.bit_count() != 1:
        return None
    return arith.AndI(op.lhs, arith.Constant(divisor - 1, i64))


@pattern
def lower_square(op: Square) -> arith.MulI:
    return arith.MulI(op.x, op.x)


@pattern
def lower_modulo(op: Modulo) -> arith.SubI:
    zero, one, minus_one = (arith.Constant(number, i64) for number in (0, 1, -1))
    cf.Assert(arith.CmpI(arith.CmpIPredicate.NE, op.rhs, zero), "modulo by zero")
    # To divide by -1 can overflow, and 1 leaves the same remainder.
    divisor = arith.Select(arith.CmpI(arith.CmpIPredicate.EQ, op.rhs, minus_one), one, op.rhs)
    return arith.SubI(op.lhs, arith.MulI(arith.FloorDivSI(op.lhs, divisor), divisor))


OPTIMISATIONS = [square_of_negation, modulo_power_of_two]
LOWERINGS = [lower_square, lower_modulo]
