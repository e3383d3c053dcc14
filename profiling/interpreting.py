"""Time the interpreter on integer loops, beside the same loops in plain Python."""

import argparse
import sys
from collections.abc import Callable
from functools import partial

from measuring import cpu_seconds, number, print_machine, print_table, times

import pyir
from pyir.interpreter import Interpreter

PROGRAM = """
func.func @counted(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %mask = arith.constant 65535 : i64
  %r = scf.for %i = %zero to %n step %one iter_args(%total = %zero) -> i64 : i64 {
    %square = arith.muli %i, %i : i64
    %sum = arith.addi %total, %square : i64
    %next = arith.andi %sum, %mask : i64
    scf.yield %next : i64
  }
  return %r : i64
}
func.func @branching(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  cf.br ^test(%zero, %zero : i64, i64)
^test(%i: i64, %total: i64):
  %more = arith.cmpi slt, %i, %n : i64
  cf.cond_br %more, ^body, ^end
^body:
  %sum = arith.addi %total, %i : i64
  %next = arith.addi %i, %one : i64
  cf.br ^test(%next, %sum : i64, i64)
^end:
  return %total : i64
}
"""


def counted(n: int) -> int:
    total = 0
    for i in range(n):
        total = total + i * i & 65535
    return total


def branching(n: int) -> int:
    i = total = 0
    while i < n:
        total += i
        i += 1
    return total


def row(loop: Callable[[int], int], trips: int, repeat: int) -> list[str]:
    interpreter = Interpreter(pyir.parse(PROGRAM), step_limit=None)
    sides = partial(interpreter.call, loop.__name__, trips), partial(loop, trips)
    if sides[0]() != sides[1]():
        sys.exit(f"the results of {loop.__name__} differ")
    runs = [[cpu_seconds(side) for side in sides] for _ in range(repeat)]
    ours, theirs = (min(column) * 1e9 / trips for column in zip(*runs, strict=True))
    return [loop.__name__, number(ours), number(theirs), times(theirs / ours)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trips", type=int, default=2_000_000, help="default: 2000000")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each (default: 5)")
    options = parser.parse_args()
    rows = [row(loop, options.trips, options.repeat) for loop in (counted, branching)]
    print_machine()
    print_table("Nanoseconds a trip", ["loop", "pyir", "Python", "ratio"], rows)


if __name__ == "__main__":
    main()
