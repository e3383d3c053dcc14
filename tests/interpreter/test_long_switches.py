"""A switch with many cases is looked up in a table, and goes where a short one would."""

import pytest

import pyir
from pyir.interpreter import Interpreter


@pytest.mark.parametrize("count", [3, 32, 33, 100])
def test_each_value_takes_its_first_case_or_the_default(count):
    numbers = [*range(-1, count - 2), 0]
    constants = "".join(f"%c{at} = arith.constant {at} : i32\n" for at in range(count + 1))
    cases = "".join(f", {number}: ^end(%c{at} : i32)" for at, number in enumerate(numbers, 1))
    module = pyir.parse(
        f"""func.func @f(%x: i8) -> i32 {{
          {constants}
          cf.switch %x : i8, [default: ^end(%c0 : i32){cases}]
        ^end(%taken: i32):
          return %taken : i32
        }}"""
    )
    interpreter = Interpreter(module)
    for value in range(-128, 128):
        expected = numbers.index(value) + 1 if value in numbers else 0
        assert interpreter.call("f", value) == expected
