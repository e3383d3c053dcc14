"""A dialect with formats and constraints but no hooks, timed on a program that arith also has.

python profiling/toy_dialect.py arith|toy PASS FUNCTIONS    prints the JSON of stages.py
"""

import json
import random
import sys

from stages import time_pyir

from pyir.ir import (
    ConstantLike,
    IntegerAttr,
    IntegerType,
    Op,
    Value,
    i1,
    operand,
    result,
)
from pyir.scalars import Computes, Predicate, Scalar


class Constant(Op, name="toy.constant", traits=[ConstantLike]):
    value: IntegerAttr
    result = result(like="value")
    syntax = "attr-dict $value"


class Binary(Op):
    lhs: Value = operand(IntegerType)
    rhs: Value = operand(like="lhs")
    syntax = "$lhs `,` $rhs attr-dict `:` type($lhs)"


class Add(Binary, name="toy.addi", traits=[Computes(Scalar.ADD)]):
    result = result(like="lhs")


class Subtract(Binary, name="toy.subi", traits=[Computes(Scalar.SUB)]):
    result = result(like="lhs")


class Multiply(Binary, name="toy.muli", traits=[Computes(Scalar.MUL)]):
    result = result(like="lhs")


class Less(Binary, name="toy.less", traits=[Computes(Scalar.COMPARE, predicate=Predicate.SLT)]):
    result = result(i1)


class Select(Op, name="toy.select", traits=[Computes(Scalar.SELECT)]):
    condition: Value = operand(i1)
    lhs: Value = operand(IntegerType)
    rhs: Value = operand(like="lhs")
    result = result(like="lhs")
    syntax = "$condition `,` $lhs `,` $rhs attr-dict `:` type($lhs)"


def function(dialect: str, number: int) -> str:
    """Random arithmetic, with constants to fold, repeats to merge and identities to simplify."""
    chance = random.Random(number)
    less = "arith.cmpi slt," if dialect == "arith" else "toy.less"
    lines, values = [f"func.func @f{number}(%a: i32, %b: i32) -> i32 {{"], ["%a", "%b"]
    for index in range(50):
        pair = f"{values[-1]}, {chance.choice(values[-4:])} : i32"
        kind = chance.choice(["constant", "addi", "addi", "subi", "muli", "select"])
        if kind == "constant":
            lines.append(f"%c{index} = {dialect}.constant {chance.randrange(4)} : i32")
            kind, pair = chance.choice(["addi", "muli"]), f"{values[-1]}, %c{index} : i32"
        elif kind == "select":
            lines.append(f"%c{index} = {less} %a, {values[-1]} : i32")
            pair = f"%c{index}, {pair}"
        lines.append(f"%{index} = {dialect}.{kind} {pair}")
        values.append(f"%{index}")
    return "\n".join([*lines, f"return {values[-1]} : i32", "}\n"])


def main() -> None:
    match sys.argv[1:]:
        case ["arith" | "toy" as dialect, name, count]:
            text = "".join(function(dialect, number) for number in range(int(count)))
            print(json.dumps(time_pyir(name, text)))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
