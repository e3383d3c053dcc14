// RUN: pyir-opt %s --eliminate-tail-recursion | FileCheck %s

// The product is reassociated, so it loses its flag.
// CHECK-LABEL: @factorial(
// CHECK-NEXT:    %[[ONE:.*]] = arith.constant 1
// CHECK-NEXT:    cf.br ^bb1(%arg0, %[[ONE]] :
// CHECK-NEXT:  ^bb1(%[[N:.*]]: i32, %[[TOTAL:.*]]: i32)
// CHECK:         %[[NEXT:.*]] = arith.muli %[[TOTAL]], %[[N]] : i32
// CHECK-NEXT:    cf.br ^bb1(%{{.*}}, %[[NEXT]] :
// CHECK:         %[[ALL:.*]] = arith.muli %[[TOTAL]]
// CHECK-NEXT:    return %[[ALL]]
func.func @factorial(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %done = arith.cmpi sle, %n, %one : i32
  cf.cond_br %done, ^end(%one : i32), ^more
^more:
  %less = arith.subi %n, %one : i32
  %r = call @factorial(%less) : (i32) -> i32
  %product = arith.muli %n, %r overflow<nsw> : i32
  cf.br ^end(%product : i32)
^end(%result: i32):
  return %result : i32
}

// CHECK-LABEL: @not_associative(
// CHECK:         call @not_associative
func.func @not_associative(%n: i32) -> i32 {
  %r = call @not_associative(%n) : (i32) -> i32
  %d = arith.subi %n, %r : i32
  return %d : i32
}

// CHECK-LABEL: @swaps_results(
// CHECK:         call @swaps_results
func.func @swaps_results() -> (i32, i32) {
  %a, %b = call @swaps_results() : () -> (i32, i32)
  return %b, %a : i32, i32
}

// Each call needs a slot of its own.
// CHECK-LABEL: @lends_a_slot(
// CHECK:         call @lends_a_slot
func.func @lends_a_slot(%outer: memref<i32>) {
  %slot = memref.alloca() : memref<i32>
  call @lends_a_slot(%slot) : (memref<i32>) -> ()
  return
}

// CHECK-LABEL: @replaceable(
// CHECK:         llvm.call @replaceable
llvm.func weak @replaceable() {
  llvm.call @replaceable() : () -> ()
  llvm.return
}

// One accumulator cannot both add and multiply.
// CHECK-LABEL: @two_operations(
// CHECK:         call @two_operations
func.func @two_operations(%n: i32, %c: i1) -> i32 {
  cf.cond_br %c, ^add, ^multiply
^add:
  %a = call @two_operations(%n, %c) : (i32, i1) -> i32
  %sum = arith.addi %a, %n : i32
  return %sum : i32
^multiply:
  %b = call @two_operations(%n, %c) : (i32, i1) -> i32
  %product = arith.muli %b, %n : i32
  return %product : i32
}
