// (i + n) - n folds to %i, which is not an operand. When %i stops being 5 the
// result must too, though neither operand's state changes. %k is truly 6.
// MLIR 22 gets this wrong.
// RUN: pyir-opt %s --sccp | FileCheck %s

func.func private @show(i32, i32) -> i1

// CHECK-LABEL: func.func @there_and_back(
// CHECK:         %[[SIX:[^ ]+]] = arith.constant 6 : i32
// CHECK:       ^{{[a-z0-9]+}}(%[[I:[^: ]+]]: i32
// CHECK:         %[[BACK:[^ ]+]] = arith.subi
// CHECK:         call @show(%[[BACK]], %[[SIX]])
func.func @there_and_back(%n: i32) {
  %five = arith.constant 5 : i32
  %six = arith.constant 6 : i32
  cf.br ^loop(%five, %six : i32, i32)
^loop(%i: i32, %k: i32):
  %there = arith.addi %i, %n : i32
  %back = arith.subi %there, %n : i32
  %more = call @show(%back, %k) : (i32, i32) -> i1
  cf.cond_br %more, ^loop(%there, %k : i32, i32), ^done
^done:
  return
}
