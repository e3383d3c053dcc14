// On the first trip %i looks constant, so a fold may turn the comparison round in
// place. A trial fold must leave operands and predicate alone. %k is truly 6.
// RUN: pyir-opt %s --sccp | FileCheck %s

// CHECK-LABEL: func.func @count(
// CHECK-SAME:    %[[N:[^: ]+]]: i32)
// CHECK:         %[[SIX:[^ ]+]] = arith.constant 6 : i32
// CHECK:       ^{{[a-z0-9]+}}(%[[I:[^: ]+]]: i32
// CHECK:         arith.cmpi slt, %[[I]], %[[N]]
// CHECK:         return %[[I]], %[[SIX]]
func.func @count(%n: i32) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %six = arith.constant 6 : i32
  cf.br ^loop(%one, %six : i32, i32)
^loop(%i: i32, %k: i32):
  %more = arith.cmpi slt, %i, %n : i32
  %next = arith.addi %i, %one : i32
  %same = arith.muli %k, %one : i32
  cf.cond_br %more, ^loop(%next, %same : i32, i32), ^done
^done:
  return %i, %k : i32, i32
}
